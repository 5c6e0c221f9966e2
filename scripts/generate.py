"""Writes every generated file of the repository under the folder given. `make generate` runs it."""

import sys
from pathlib import Path

from threadtree.server.codegen.files import schema_files, write_files
from threadtree.server.codegen.python import python_files
from threadtree.server.codegen.reference import protocol_reference


def generate(root: Path) -> None:
    write_files(root / "schema", schema_files())
    write_files(root / "clients/python/threadtree/client/generated", python_files())
    write_files(root / "docs", {"protocol.md": protocol_reference()})


if __name__ == "__main__":
    generate(Path(sys.argv[1]))
