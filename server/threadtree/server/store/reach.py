"""What of a tree a thread reaches: the ancestors of its leaf, of its heads, and of what its summaries came from."""

from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from threadtree.server.store import segments
from threadtree.server.store.segments import Position, Segment
from threadtree.server.store.transaction import Tx

Reach = dict[int, int]
"""The deepest depth reached on each segment."""


class Shape(NamedTuple):
    """A tree without its items."""

    segments: dict[int, Segment]
    summaries: dict[int, list[tuple[int, Position]]]
    """By segment: each branch summary's depth, and the leaf that it came from."""

    def reach(self, starts: Iterable[Position]) -> Reach:
        reached: Reach = {}
        pending = list(starts)
        while pending:
            number, depth = pending.pop()
            segment = self.segments[number]
            known = reached.get(number, -1)
            if depth > known:
                reached[number] = depth
                pending += [source for at, source in self.summaries.get(number, ()) if known < at <= depth]
                if known < 0 and segment.parent is not None:
                    pending.append(Position(segment.parent, segment.first_depth - 1))
        return reached

    def size(self, reach: Reach) -> int:
        return sum(depth - self.segments[number].first_depth + 1 for number, depth in reach.items())


async def shape_of(tx: Tx, tree_id: int) -> Shape:
    summaries = defaultdict(list)
    for segment, depth, *source in await tx.rows(
        "SELECT m.segment, m.depth, i.segment, i.depth FROM marks m CROSS JOIN items i"
        " WHERE m.tree_id = ? AND m.reaches_id IS NOT NULL AND i.tree_id = m.tree_id AND i.id = m.reaches_id",
        tree_id,
    ):
        summaries[segment].append((depth, Position(*source)))
    return Shape({segment.segment: segment for segment in await segments.after(tx, tree_id)}, summaries)
