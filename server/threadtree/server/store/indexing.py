"""Keeps the word index in step with the items: filled behind each commit, and emptied by a delete."""

from collections.abc import Iterable

from threadtree.protocol import limits
from threadtree.server.context.passages import as_words, passages_of, source_of
from threadtree.server.store import items
from threadtree.server.store.segments import Position
from threadtree.server.store.transaction import Tx, chunks

_BATCH_ITEMS = 200
_BATCH_BYTES = limits.MIB // 2
"""A batch holds the write lock, so it is kept short."""
_UNAWAITED_SHARE = 10
"""In the background it is this many times shorter still, since a turn that starts then has to wait for it."""


async def is_behind(tx: Tx, tree_id: int | None = None) -> bool:
    condition, args = ("", ()) if tree_id is None else ("WHERE tree_id = ?", (tree_id,))
    return bool(await tx.row(f"SELECT 1 FROM unindexed {condition} LIMIT 1", *args))


async def index_some(tx: Tx, tree_id: int | None, *, is_awaited: bool) -> None:
    """Indexes one batch, of that tree or of any. It may span many short threads, since a commit each would be slow."""
    share = 1 if is_awaited else _UNAWAITED_SHARE
    condition, args = ("", ()) if tree_id is None else ("WHERE tree_id = ?", (tree_id,))
    sql = f"SELECT DISTINCT tree_id FROM (SELECT tree_id FROM unindexed {condition} ORDER BY tree_id LIMIT ?) AS first"
    count, room = _BATCH_ITEMS // share, _BATCH_BYTES // share
    # Trees are held in order, so that two servers never wait for each other.
    for (tree,) in sorted(await tx.rows(sql, *args, count)):
        await tx.hold(tree)
        waiting = await tx.rows(
            "SELECT u.segment, u.depth, i.size FROM unindexed u LEFT JOIN items i USING (tree_id, segment, depth)"
            " WHERE u.tree_id = ? ORDER BY u.segment, u.depth LIMIT ?",
            tree,
            count,
        )
        depths: dict[int, list[int]] = {}
        for segment, depth, size in waiting:
            if room > 0:
                depths.setdefault(segment, []).append(depth)
                count, room = count - 1, room - (size or 0)
        for segment, run in depths.items():
            await _index(tx, tree, segment, run)
        if count <= 0 or room <= 0:
            return


async def _index(tx: Tx, tree_id: int, segment: int, depths: list[int]) -> None:
    entries = await items.at(tx, tree_id, (Position(segment, depth) for depth in depths), items.Form.WHOLE)
    found = [(entry, passage) for entry in entries for passage in passages_of(entry.item)]
    numbered = list(zip(await tx.words.new_numbers(len(found)), found, strict=True))
    await tx.run_many(
        "INSERT INTO passages VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
        ((n, tree_id, segment, e.depth, source_of(e.item), p.field, p.start, len(p.text)) for n, (e, p) in numbered),
    )
    await tx.words.add(tree_id, ((n, as_words(p.text)) for n, (_, p) in numbered))
    await tx.run("DELETE FROM unindexed WHERE tree_id = ? AND segment = ? AND depth <= ?", tree_id, segment, depths[-1])


async def forget(tx: Tx, tree_id: int, cuts: Iterable[tuple[int, int]]) -> None:
    """Takes out all that is deeper than each cut on its segment. Call it while the items are still there."""
    forgotten = False
    for segment, kept in cuts:
        where, args = "tree_id = ? AND segment = ? AND depth > ?", (tree_id, segment, kept)
        rows = await tx.rows(f"SELECT depth, field, start, id FROM passages WHERE {where}", *args)
        numbers = {(depth, field, start): number for depth, field, start, number in rows}
        for depths in chunks(sorted({row[0] for row in rows}), _BATCH_ITEMS):
            entries = await items.at(tx, tree_id, (Position(segment, depth) for depth in depths), items.Form.WHOLE)
            await tx.words.remove(
                tree_id,
                ((numbers[e.depth, p.field, p.start], as_words(p.text)) for e in entries for p in passages_of(e.item)),
            )
        await tx.run(f"DELETE FROM vectors WHERE passage_id IN (SELECT id FROM passages WHERE {where})", *args)
        for table in ("passages", "unindexed"):
            await tx.run(f"DELETE FROM {table} WHERE {where}", *args)
        forgotten |= bool(rows)
    if forgotten:
        await tx.words.sweep()
