"""`threadtree search`: the items that match, in every thread or in one thread's tree."""

from __future__ import annotations

import argparse
from typing import TYPE_CHECKING

from threadtree.server.cli.history.command import (
    Commands,
    Exit,
    add_command,
    positive,
)

if TYPE_CHECKING:
    from threadtree.client import Client
    from threadtree.server.cli.history.terminal import Terminal


def register(commands: Commands) -> None:
    parser = add_command(commands, "search", "search what was said and done", run)
    add = parser.add_argument
    add("words", nargs="+", metavar="WORD", help="any word may match; a phrase in double quotes must")
    add("--thread", metavar="THREAD", help="search only this thread's tree")
    add("-n", "--limit", type=positive, default=10, metavar="N", help="how many hits (default: 10; at most 200)")


async def run(args: argparse.Namespace, client: Client, terminal: Terminal) -> Exit:
    from threadtree.protocol.limits import SEARCH_HITS
    from threadtree.server.cli.history.prefixes import Catalog, title

    catalog = await Catalog.read(client)
    found = await client.item_search(
        query=" ".join(args.words),
        thread_id=None if args.thread is None else catalog.find(args.thread).id,
        scope="all" if args.thread is None else "tree",
        limit=min(args.limit, SEARCH_HITS),
    )
    if args.json:
        terminal.json(found)
    elif not found.data:
        terminal.note("Nothing matches.")
    else:
        for hit in found.data:
            thread = catalog.threads.get(hit.thread_id)
            terminal.line((catalog.short(hit.thread_id), "yellow"), (title(thread)[:70] if thread else "", "bold"))
            terminal.block(f"{hit.type} {hit.item_id}", "dim")
            terminal.block(" ".join(hit.snippet.split()))
            terminal.line()
        terminal.note("To read up to a hit: threadtree show THREAD --at ITEM")
    if found.note and not args.json:
        terminal.note(f"Note: {found.note}")
    return Exit.OK if found.data else Exit.NO_MATCH
