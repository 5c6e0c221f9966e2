"""`threadtree import`: brings in transcripts, and says what was new."""

from __future__ import annotations

import argparse
from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING

from threadtree.server.cli.history.command import (
    Commands,
    Exit,
    Failure,
    add_command,
    counted,
)

if TYPE_CHECKING:
    from threadtree.client import Client
    from threadtree.server.cli.history.import_batch import Outcome
    from threadtree.server.cli.history.terminal import Terminal

_WARNINGS_SHOWN = 3


def register(commands: Commands) -> None:
    summary = "bring in sessions of Pi, Claude Code and Codex, and Threadtree's exports"
    parser = add_command(commands, "import", summary, run, creates_db=True)
    add = parser.add_argument
    add("paths", nargs="*", type=Path, metavar="PATH", help="files or folders (default: those tools' usual folders)")
    add("-v", "--verbose", action="store_true", help="name every file, and print every warning")


async def run(args: argparse.Namespace, client: Client, terminal: Terminal) -> Exit:
    from threadtree.server.cli.history.import_batch import import_all
    from threadtree.server.cli.history.prefixes import Catalog
    from threadtree.server.cli.history.sources import find_sources, usual_folders

    sources = find_sources(args.paths or [folder for folder in usual_folders() if folder.exists()])
    known = (await Catalog.read(client)).threads.keys()
    outcomes = await import_all(client, terminal, sources)
    new_ids = sorted({thread_id for outcome in outcomes for thread_id in outcome.thread_ids} - known)
    added = sum(outcome.added_items for outcome in outcomes)
    counts = Counter(outcome.status for outcome in outcomes)
    if args.json:
        terminal.json({"newThreadIds": new_ids, "addedItems": added, "files": list(map(_as_json, outcomes))})
    else:
        for outcome in outcomes:
            _report(terminal, outcome, args.verbose)
        tally = ", ".join(f"{counts[status]:,} {status}" for status in ("imported", "unchanged", "skipped", "failed"))
        terminal.line(f"{counted(len(new_ids), 'new thread')}, {counted(added, 'new item')}. Files: {tally}.")

    if counts["imported"] or counts["unchanged"]:
        return Exit.PARTIAL if counts["failed"] else Exit.OK
    if not counts["failed"]:
        raise Failure(Exit.NO_MATCH, "found no transcript in:", *map(str, args.paths or usual_folders()))
    missing = all(isinstance(source.error, FileNotFoundError) for source in sources)
    return Exit.NOT_FOUND if missing else Exit.FAILED


def _report(terminal: Terminal, outcome: Outcome, verbose: bool) -> None:
    path = outcome.source.path
    if outcome.status == "failed":
        terminal.complain(f"{path}: {outcome.cause}")
    elif verbose:
        terminal.line(outcome.status, str(path))
    # A repeated import would otherwise repeat every old warning.
    if outcome.warnings and (verbose or outcome.status == "imported"):
        shown = outcome.warnings if verbose else outcome.warnings[:_WARNINGS_SHOWN]
        more = ["--verbose prints the rest"] if len(shown) < len(outcome.warnings) else []
        terminal.complain(f"{path}: {counted(len(outcome.warnings), 'warning')}", *shown, *more)


def _as_json(outcome: Outcome) -> dict[str, object]:
    return {
        "path": str(outcome.source.path),
        "status": outcome.status,
        "cause": outcome.cause,
        "threadIds": outcome.thread_ids,
        "addedItems": outcome.added_items,
        "warnings": outcome.warnings,
    }
