"""The word index as a column of lexemes under a GIN index."""

import math
import re
import unicodedata
from collections.abc import Iterable, Sequence

from threadtree.server.context.queries import Term
from threadtree.server.store.transaction import Tx
from threadtree.server.store.words import MATCH_COLUMNS, Expression, Match, Scope, is_prefix

_MATCHING = (
    "FROM words w JOIN passages p ON p.tree_id = w.tree_id AND p.id = w.passage_id"
    " WHERE w.lexemes @@ to_tsquery('stems', ?)"
)
_WORD = re.compile(r"[^\W_]+")
_ACCENT = re.compile("[\u0300-\u036f]")
_MOST_COUNTED = 20_000
_SATURATION, _LENGTH_SHARE = 1.2, 0.75
"""BM25's usual k1 and b, as SQLite has them."""


class TsvectorWords:
    def __init__(self, tx: Tx) -> None:
        self._tx = tx

    async def new_numbers(self, count: int) -> Sequence[int]:
        rows = await self._tx.rows(
            "SELECT nextval('passage_numbers') FROM generate_series(1, CAST(? AS BIGINT))", count
        )
        return [number for (number,) in rows]

    async def number_after(self, last: int) -> None:
        await self._tx.run("SELECT setval('passage_numbers', greatest(last_value, ?)) FROM passage_numbers", last)

    async def add(self, tree_id: int, texts: Iterable[tuple[int, str]]) -> None:
        rows = ((tree_id, number, _plain(text)) for number, text in texts)
        await self._tx.run_many("INSERT INTO words VALUES (?, ?, to_tsvector('stems', ?))", rows)

    async def remove(self, tree_id: int, texts: Iterable[tuple[int, str]]) -> None:
        """A passage takes its words with it."""

    async def sweep(self) -> None:
        """Vacuum does it."""

    async def counts(self, terms: Sequence[Term], most: int) -> Sequence[int]:
        found = f"SELECT 1 FROM words WHERE lexemes @@ to_tsquery('stems', ?) LIMIT {most}"
        counting = [f"(SELECT count(*) FROM ({found}) AS found)"] * len(terms)
        [counts] = await self._tx.rows(f"SELECT {', '.join(counting)}", *map(_phrase, terms))
        return counts

    async def scored(self, expression: Expression, scope: Scope, most: int) -> list[Match]:
        """PostgreSQL's own ranking knows nothing of how rare a word is, so this is BM25 with each term counted once."""
        terms = list(dict.fromkeys(term for group in expression for term in group))
        before, before_args, condition, args = scope.sql()
        has = ", ".join(["w.lexemes @@ to_tsquery('stems', ?)"] * len(terms))
        rows = await self._tx.rows(
            f"{before} SELECT {MATCH_COLUMNS}, {has} {_MATCHING} AND {condition} ORDER BY p.id DESC LIMIT {most}",
            *before_args,
            *map(_phrase, terms),
            _written(expression),
            *args,
        )
        if not rows:
            return []
        [(total,)] = await self._tx.rows("SELECT last_value FROM passage_numbers")
        counts = await self.counts(terms, _MOST_COUNTED)
        rarity = [math.log(1 + (total - count + 0.5) / (count + 0.5)) for count in counts]
        mean_length = sum(row[5] for row in rows) / len(rows)

        def score(length: int, found: Sequence[bool]) -> float:
            damping = 1 + _SATURATION * (1 - _LENGTH_SHARE + _LENGTH_SHARE * length / mean_length)
            return sum(weight for weight, has in zip(rarity, found, strict=True) if has) * (_SATURATION + 1) / damping

        return [Match._make((*row[:6], score(row[5], row[6:]))) for row in rows]

    async def newest_by_branch(self, expression: Expression) -> list[Match]:
        rows = await self._tx.rows(
            f"""SELECT * FROM (SELECT DISTINCT ON (p.tree_id, p.segment) {MATCH_COLUMNS}, p.id {_MATCHING}
                ORDER BY p.tree_id, p.segment, p.id DESC) AS newest ORDER BY id DESC""",
            _written(expression),
        )
        return [Match._make((*row[:-1], 0.0)) for row in rows]


def _plain(text: str) -> str:
    """Bare words, since PostgreSQL's parser would keep a path or an address whole, and its parts could not be found."""
    if not text.isascii():
        text = unicodedata.normalize("NFC", _ACCENT.sub("", unicodedata.normalize("NFD", text)))
    return " ".join(_WORD.findall(text.lower()))


def _written(expression: Expression) -> str:
    return " & ".join(f"({' | '.join(map(_phrase, group))})" for group in expression)


def _phrase(term: Term) -> str:
    """`_plain` leaves only letters and digits, so quoting them is enough."""
    return "(" + " <-> ".join(f"'{_plain(word)}'" for word in term) + (":*)" if is_prefix(term) else ")")
