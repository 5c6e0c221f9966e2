"""Imports files one after another, with a progress bar. A file's failure is its own."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from functools import partial
from typing import Literal

from rich.progress import BarColumn, DownloadColumn, Progress, TextColumn, TimeRemainingColumn

from threadtree.client import Client, ClientError, NotificationStream, RequestError, types
from threadtree.client.background import running
from threadtree.server.cli.history.sources import Source
from threadtree.server.cli.history.terminal import Terminal


@dataclass(frozen=True)
class Outcome:
    source: Source
    status: Literal["imported", "unchanged", "skipped", "failed"]
    cause: str | None = None
    thread_ids: list[str] = field(default_factory=list)
    added_items: int = 0
    warnings: list[str] = field(default_factory=list)


async def import_all(client: Client, terminal: Terminal, sources: list[Source]) -> list[Outcome]:
    outcomes: list[Outcome] = []
    done = 0
    with _progress_bar(terminal, sources) as show:

        async def follow(stream: NotificationStream, source: Source) -> None:
            # The call itself reports a lost server.
            with suppress(ClientError):
                async for notification in stream:
                    if isinstance(notification.params, types.ThreadImportProgressNotification):
                        show(len(outcomes), done + min(notification.params.bytes_read, source.size))

        for source in sources:
            try:
                with client.notifications() as stream:
                    async with running(partial(follow, stream, source)):
                        outcomes.append(await _import(client, source))
            except ClientError as error:
                # The server or its database is gone, so every other file would fail the same way.
                left = len(sources) - len(outcomes) - 1
                cause = f"{error} (the import stopped here; files not tried: {left:,})"
                outcomes.append(Outcome(source, "failed", cause))
                break
            done += source.size
            show(len(outcomes), done)
    return outcomes


async def _import(client: Client, source: Source) -> Outcome:
    no_transcript: Literal["failed", "skipped"] = "failed" if source.named else "skipped"
    if source.error:
        return Outcome(source, "failed", source.error.strerror)
    if source.unfit:
        return Outcome(source, no_transcript, source.unfit)
    path = str(source.path)
    if path.encode(errors="replace").decode() != path:
        return Outcome(source, "failed", "its name is not valid Unicode; rename it")
    try:
        result = await client.thread_import(path=path)
    except RequestError as error:
        if error.kind in ("storeReadOnly", "storeTooNew", "storeUnavailable"):
            raise
        return Outcome(source, no_transcript if error.data.get("notTranscript") else "failed", error.message)
    thread_ids = [thread.id for thread in result.threads]
    status: Literal["imported", "unchanged"] = "imported" if result.added_items else "unchanged"
    return Outcome(source, status, None, thread_ids, result.added_items, result.warnings)


@contextmanager
def _progress_bar(terminal: Terminal, sources: list[Source]) -> Iterator[Callable[[int, int], None]]:
    """Gives a function of the files and the bytes that are done."""
    columns = TextColumn("{task.description}"), BarColumn(), DownloadColumn(), TimeRemainingColumn()
    if not terminal.err.file.isatty():
        yield lambda files, size: None
        return
    with Progress(*columns, console=terminal.err, transient=True, redirect_stdout=False) as bar:
        task = bar.add_task("Importing", total=sum(source.size for source in sources))
        yield lambda files, size: bar.update(task, description=f"{files:,} of {len(sources):,} files", completed=size)
