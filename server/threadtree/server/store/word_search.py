"""Finds passages by their words. Its cost is bounded, however many passages have a common one."""

from dataclasses import dataclass
from typing import NamedTuple

from threadtree.server.context.passages import UNSPACED, Field, Source
from threadtree.server.context.queries import Query, Term
from threadtree.server.store.segments import PATH_CTE, Position
from threadtree.server.store.transaction import Tx, slots

_MOST_RANKED = 4_000
"""How many passages one query scores. Where more match, the rarer words decide, and then the newer passages."""
_LEAST_RANKED = 1_000
"""Enough where all the words are common, since those tell passages apart so little."""
_MOST_COMMON_SCORED = 4
"""Scoring a word reads its whole list of passages, to count them."""


@dataclass(frozen=True, slots=True)
class Scope:
    tree_id: int | None = None
    leaf: Position | None = None
    """Narrows the tree to the path to here."""
    sources: tuple[Source, ...] = ("history", "note", "file")

    def sql(self) -> tuple[str, list[object], str, list[object]]:
        """What goes before a query on `passages p` and its arguments, then a condition and its arguments."""
        condition, args = f"p.source IN ({slots(len(self.sources))})", list[object](self.sources)
        if self.tree_id is not None:
            condition, args = f"{condition} AND p.tree_id = ?", [*args, self.tree_id]
        if self.leaf is None:
            return "", [], condition, args
        on_path = "EXISTS (SELECT 1 FROM path WHERE path.segment = p.segment AND p.depth <= path.last_depth)"
        return PATH_CTE, [self.leaf.depth, self.tree_id, self.leaf.segment], f"{condition} AND {on_path}", args


class Match(NamedTuple):
    tree_id: int
    segment: int
    depth: int
    field: Field
    start: int
    length: int
    score: float


async def matches(tx: Tx, query: Query, scope: Scope, wanted: int) -> list[Match]:
    """Best first. There may be many more than `wanted`, and several in one item."""
    required, optional = list(map(_phrase, query.required)), list(map(_phrase, query.optional))
    if required:
        either = f" AND ({' OR '.join([required[0], *optional])})" if optional else ""
        return await _ranked(tx, " AND ".join(required) + either, scope)
    if not optional:
        return []
    counting = f"(SELECT count(*) FROM (SELECT 1 FROM words WHERE words MATCH ? LIMIT {_MOST_RANKED + 1}))"
    [counts] = await tx.rows(f"SELECT {', '.join([counting] * len(optional))}", *optional)
    rare, common, total = [], [], 0
    for count, phrase in sorted(zip(counts, optional, strict=True)):
        if (total := total + count) <= _MOST_RANKED:
            rare.append(phrase)
        else:
            common.append(phrase)
    # The second half is true wherever the first is. It is there to let common words add to the score.
    also = f" AND ({' OR '.join([*rare, *common[:_MOST_COMMON_SCORED]])})" if common else ""
    found = await _ranked(tx, f"({' OR '.join(rare)}){also}", scope) if rare else []
    # Each further try is a weaker kind of match, so it ranks under those before it.
    for joint in (" AND ", " OR ")[: len(common)]:
        if len({match[:3] for match in found}) < wanted:
            more = await _ranked(tx, joint.join(common), scope, min(_LEAST_RANKED + wanted * 4, _MOST_RANKED))
            scale = min(found[-1].score / more[0].score / 2, 1) if found and more else 1
            found += [match._replace(score=match.score * scale) for match in more]
    return found


async def matches_of_every_branch(tx: Tx, query: Query, wanted: int) -> list[Match]:
    """`matches`, and then the newest match of each branch, unscored, so that a long thread hides no other.

    This alone reads all the passages that match.
    """
    expression = " AND ".join(map(_phrase, query.required)) or " OR ".join(map(_phrase, query.optional))
    if not expression:
        return []
    rows = await tx.rows(
        """SELECT p.tree_id, p.segment, p.depth, p.field, p.start, p.length, max(p.id) AS newest
           FROM words CROSS JOIN passages p WHERE words MATCH ? AND p.id = words.rowid
           GROUP BY p.tree_id, p.segment ORDER BY newest DESC""",
        expression,
    )
    return [*await matches(tx, query, Scope(), wanted), *(Match._make((*row[:-1], 0.0)) for row in rows)]


async def _ranked(tx: Tx, expression: str, scope: Scope, most: int = _MOST_RANKED) -> list[Match]:
    before, before_args, condition, args = scope.sql()
    rows = await tx.rows(
        f"""{before} SELECT p.tree_id, p.segment, p.depth, p.field, p.start, p.length, -bm25(words)
            FROM words CROSS JOIN passages p WHERE words MATCH ? AND p.id = words.rowid AND {condition}
            ORDER BY words.rowid DESC LIMIT {most}""",
        *before_args,
        expression,
        *args,
    )
    return sorted(map(Match._make, rows), key=lambda match: -match.score)


def _phrase(term: Term) -> str:
    """A term holds only letters and digits, so quoting it is enough. One character is the start of any pair."""
    return f'"{" ".join(term)}"' + (" *" if len(term[-1]) == 1 and UNSPACED.match(term[-1]) else "")
