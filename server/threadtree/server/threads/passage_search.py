"""Search within attached files, where one item may answer with several passages."""

from collections.abc import Collection
from typing import NamedTuple

from threadtree.server.context import queries
from threadtree.server.store import items, word_search
from threadtree.server.store.segments import Position
from threadtree.server.store.words import Scope
from threadtree.server.threads import hybrid, indexer
from threadtree.server.threads.core import Core


class FilePassage(NamedTuple):
    item_id: str
    start: int
    end: int


class FoundPassages(NamedTuple):
    passages: list[FilePassage]
    note: str | None


async def search(
    core: Core, text: str, scope: Scope, thread_id: str, file_ids: Collection[str], limit: int
) -> FoundPassages:
    """The path also holds the files that were removed or replaced, so only `file_ids` count."""
    assert scope.tree_id is not None
    store = core.store_of(thread_id)
    behind = await indexer.catch_up(store, scope.tree_id)
    meaning, notes = await hybrid.prepare(core.embedder, text, [store], scope)
    async with store.search() as tx:
        ids = {at: item_id for item_id, at in (await items.positions_of(tx, scope.tree_id, list(file_ids))).items()}
        matches = await word_search.matches(tx, queries.parse(text), scope, limit)
        if meaning:
            matches = await hybrid.matches(tx, store, meaning, text, scope, matches, limit)
    best = dict.fromkeys(
        FilePassage(ids[at], match.start, match.start + match.length)
        for match in matches
        if (at := Position(match.segment, match.depth)) in ids
    )
    return FoundPassages(list(best)[:limit], "; ".join(filter(None, [*notes, behind])) or None)
