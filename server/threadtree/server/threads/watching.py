"""Notices what other processes do to the threads that are subscribed to here."""

from contextlib import suppress

import anyio

from threadtree.protocol import methods
from threadtree.protocol.notifications import ThreadDeletedNotification
from threadtree.server.errors import Refusal
from threadtree.server.store import threads
from threadtree.server.threads.core import Core
from threadtree.server.threads.events import notice

_POLL_SECONDS = 0.25


async def watch_other_processes(core: Core) -> None:
    while True:
        await anyio.sleep(_POLL_SECONDS)
        watched = [
            each for each, live in core.hub.loaded.items() if live.subscribers and each not in core.ephemeral_ids
        ]
        if watched:
            with suppress(Refusal):  # Whoever calls next is told that the store is failing.
                async with core.disk.read() as tx:
                    progress = await threads.progress_of(tx, watched)
                for thread_id in watched:
                    if thread_id not in progress:
                        announce_deleted(core, thread_id, only_if_loaded=True)
                        continue
                    revision, is_leased = progress[thread_id]
                    core.hub.advance(thread_id, revision)
                    if is_leased and not core.hub.running(thread_id):
                        # Reading a thread ends its turn if the server that ran it has died.
                        async with core.reading(thread_id):
                            pass


def announce_deleted(core: Core, thread_id: str, *, only_if_loaded: bool = False) -> None:
    if thread_id in core.hub.loaded or not only_if_loaded:
        core.ephemeral_ids.discard(thread_id)
        core.windows.forget(thread_id)
        core.mcp.release(thread_id)
        core.hub.forget(thread_id)
        core.hub.broadcast(notice(methods.THREAD_DELETED, ThreadDeletedNotification(thread_id=thread_id)))
