"""`threadtree schema`: writes the protocol's JSON Schema and OpenRPC document."""

import argparse
from pathlib import Path

from threadtree.server.cli.generate import write_out


def register(commands: "argparse._SubParsersAction[argparse.ArgumentParser]") -> None:
    summary = "write threadtree.schema.json (all types) and openrpc.json"
    parser = commands.add_parser("schema", help=summary, description=summary)
    parser.add_argument("--out", type=Path, required=True, metavar="DIR", help="the folder to write, made if missing")
    parser.set_defaults(run=run)


def run(args: argparse.Namespace) -> int:
    from threadtree.server.codegen.files import schema_files

    write_out(args.out, schema_files())
    return 0
