"""Questions about a whole tree's soundness, for writes that did not come through the rules of conversation."""

from threadtree.server.store.segments import Position
from threadtree.server.store.transaction import Tx

_STANDS = """WITH stands (segment, depth, thread_id) AS (
    SELECT leaf_segment, leaf_depth, id FROM threads WHERE tree_id = ?1
    UNION ALL SELECT segment, depth, '' FROM heads WHERE tree_id = ?1
    UNION ALL SELECT parent, first_depth - 1, '' FROM segments WHERE tree_id = ?1 AND parent IS NOT NULL
)"""
"""Every leaf, head and fork point."""

_FAULTS = {
    "it would have two roots": "SELECT 1 FROM segments WHERE tree_id = ?1 AND parent IS NULL LIMIT 1 OFFSET 1",
    "a branch would start inside a step": """SELECT 1 FROM segments s CROSS JOIN items i WHERE s.tree_id = ?1
        AND i.tree_id = ?1 AND i.segment = s.segment AND i.depth = s.first_depth AND i.step_depth != i.depth""",
    "a thread or a fork would be inside a step": f"""{_STANDS} SELECT 1 FROM stands s CROSS JOIN items i
        WHERE i.tree_id = ?1 AND i.segment = s.segment AND i.depth = s.depth + 1 AND i.step_depth != i.depth""",
    "something would follow a step that is not settled": f"""{_STANDS} SELECT 1 FROM threads t CROSS JOIN stands s
        WHERE t.tree_id = ?1 AND s.segment = t.leaf_segment AND s.depth >= t.open_depth AND s.thread_id != t.id""",
    "two threads would share an open turn": """SELECT 1 FROM threads WHERE tree_id = ?1 AND open_turn_id IS NOT NULL
        GROUP BY open_turn_id HAVING count(*) > 1""",
}


async def fault_in(tx: Tx, tree_id: int) -> str | None:
    for fault, sql in _FAULTS.items():
        if await tx.row(sql, tree_id):
            return fault
    return None


async def stranded(tx: Tx, tree_id: int) -> list[Position]:
    """The open items that are in no thread's unsettled step, and so could never be settled."""
    rows = await tx.rows(
        """SELECT segment, depth FROM items i WHERE tree_id = ? AND completed_at_ms IS NULL AND NOT EXISTS (
               SELECT 1 FROM threads t
               WHERE t.tree_id = i.tree_id AND t.leaf_segment = i.segment AND t.open_depth = i.step_depth)""",
        tree_id,
    )
    return list(map(Position._make, rows))
