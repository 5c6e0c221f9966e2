"""The protocol's TypeScript types. `make generate` writes them beside this module, so a user needs no Node."""

from importlib.resources import files

_NAME = "protocol.ts"


def typescript_files() -> dict[str, str]:
    return {_NAME: files("threadtree.server.codegen").joinpath(_NAME).read_text(encoding="utf-8")}
