"""`threadtree db`: the commands that work on a database as a whole. They run no server."""

import argparse

from threadtree.server.cli.db import check, copy


def register(commands: "argparse._SubParsersAction[argparse.ArgumentParser]") -> None:
    summary = "work on a database as a whole"
    parser = commands.add_parser("db", help=summary, description=summary)
    subcommands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    check.register(subcommands)
    copy.register(subcommands)
