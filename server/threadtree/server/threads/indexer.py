"""Fills the word index behind the commits, and catches it up before a query."""

from contextlib import suppress

import anyio

from threadtree.server.errors import Refusal
from threadtree.server.store import indexing
from threadtree.server.store.database import Database

_QUIET_SECONDS = 1


async def keep_indexed(store: Database) -> None:
    """Works only while nothing else is writing, so that it slows no append."""
    while True:
        await store.written.wait()
        store.written = anyio.Event()
        await anyio.sleep(_QUIET_SECONDS)
        with suppress(Refusal):  # A search says so if the index is behind.
            while not store.written.is_set() and await _index_some(store, None):
                pass


async def catch_up(store: Database, tree_id: int | None) -> str | None:
    """Says why, if it could not."""
    try:
        while await _index_some(store, tree_id):
            pass
    except Refusal as refusal:
        if refusal.kind != "storeReadOnly":
            raise
        return "the newest items are not searched, because the database is read-only"
    return None


async def _index_some(store: Database, tree_id: int | None) -> bool:
    async with store.search() as tx:
        if not await indexing.is_behind(tx, tree_id):
            return False
    async with store.write(quietly=True) as tx:
        return await indexing.index_some(tx, tree_id)
