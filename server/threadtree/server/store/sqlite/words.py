"""The word index as shards: FTS5 tables of bounded size that keep no copy of the text.

FTS5 erases a word only by rewriting its whole table, so a delete rewrites just the shards that held its passages. A
query reads just the shards that hold its scope's trees. Which shard a new passage joins is no part of the format.
"""

import json
import sqlite3
import zlib
from collections.abc import Sequence
from contextlib import closing
from typing import ClassVar, NamedTuple

from threadtree.server.store.sql import ALWAYS, Sql
from threadtree.server.store.transaction import Row, Tx
from threadtree.server.store.word_index import MATCH_COLUMNS, Counted, Document, Filter, Match, Phrase, Phrases

SHARD_WORDS, SHARD_PASSAGES = 1_000_000, 30_000
"""A shard that has reached either takes no further batch."""
WHOLE_RANGE = f"0 AS first_id, {2**62} AS last_id"
_TOKENIZER = "tokenize = 'porter ascii'"
"""The words come folded and parted by spaces, so it only stems them."""
_K1, _B = 1.2, 0.75
"""The constants of FTS5's `bm25`."""
_STRUCTURE_ID = 10
"""The row of a table's `_data` that lists its levels, in at least two bytes each."""
_MAX_STRUCTURE_BYTES = 3_000
"""Past this a shard is built anew. In an older SQLite, such as 3.40, each `optimize` adds two levels for good, and a
table with over 2,000 cannot be opened."""


class _Shard(NamedTuple):
    """A shard, and the range of passage numbers in it that a scope can reach."""

    table: str
    mean_words: float
    first: int
    last: int

    def matching(self, written: str) -> Sql:
        """A condition on its table."""
        table = self.table
        return Sql(f"{table} MATCH ? AND {table}.rowid BETWEEN ? AND ?", (written, self.first, self.last))


class Fts5Words:
    """The common `WordTable` of one SQLite transaction. New passages join the newest shard, whoever's they are."""

    suffix: ClassVar[str] = ""
    """What ends the names of its tables."""
    _tokenizer: ClassVar[str] = _TOKENIZER

    def __init__(self, tx: Tx) -> None:
        self._tx = tx
        self._sizes, self._passages, self._trees = (
            name + self.suffix for name in ("shards", "shard_passages", "shard_trees")
        )
        self._shards_of: dict[Sql, list[_Shard]] = {}
        self._changed_trees, self._stale_shards = set[int](), set[int]()
        self._refills: dict[int, int] = {}
        """By number, the shard that each passage of an emptied one goes back to, so that shards keep their order."""

    async def new_numbers(self, count: int) -> Sequence[int]:
        [(last,)] = await self._tx.rows("SELECT coalesce(max(seq), 0) FROM sqlite_sequence WHERE name = 'passages'")
        return range(last + 1, last + 1 + count)

    async def number_after(self, last: int) -> None:
        """Does nothing: AUTOINCREMENT has noted the numbers."""

    async def add(self, documents: Sequence[Document]) -> None:
        by_shard: dict[int | None, list[Document]] = {}
        for each in await self._absent(documents):
            by_shard.setdefault(self._refills.pop(each.number, None), []).append(each)
        for shard, some in by_shard.items():
            await (self._place(some) if shard is None else self._insert(shard, some))

    async def _absent(self, documents: Sequence[Document]) -> list[Document]:
        """What one table lost in a sweep is given to both again."""
        sql = f"SELECT passage_id FROM {self._passages} WHERE passage_id IN"
        present = {number for (number,) in await self._tx.rows_among(sql, (), (each.number for each in documents))}
        return [each for each in documents if each.number not in present]

    async def _place(self, documents: Sequence[Document]) -> None:
        newest = await self._tx.row(f"SELECT shard, passages, words FROM {self._sizes} ORDER BY shard DESC LIMIT 1")
        has_room = newest and newest[1] < SHARD_PASSAGES and newest[2] < SHARD_WORDS
        await self._insert(newest[0] if newest and has_room else await self._new_shard(), documents)

    async def _insert(self, shard: int, documents: Sequence[Document]) -> None:
        rows = sorted(map(_row, documents))
        await self._tx.run_many(
            f"INSERT INTO {shard_table(shard, self.suffix)} (rowid, other, speech) VALUES (?, ?, ?)", rows
        )
        sizes = {each.number: len(each.words) for each in documents}
        await self._tx.run_many(
            f"INSERT INTO {self._passages} VALUES (?, ?, ?, ?)",
            ((row[0], shard, sizes[row[0]], _checksum(row)) for row in rows),
        )
        await self._resize(shard, len(sizes), sum(sizes.values()))
        by_tree: dict[int, list[int]] = {}
        for each in documents:
            by_tree.setdefault(each.tree_id, []).append(each.number)
        await self._tx.run_many(
            f"INSERT INTO {self._trees} VALUES (?, ?, ?, ?) ON CONFLICT (tree_id, shard) DO UPDATE"
            " SET first_id = min(first_id, excluded.first_id), last_id = max(last_id, excluded.last_id)",
            ((tree_id, shard, min(numbers), max(numbers)) for tree_id, numbers in by_tree.items()),
        )

    async def remove_by_number(self, numbers: Sequence[int]) -> list[int]:
        """A shard that holds nothing else is dropped whole."""
        others = list[int]()
        for shard, passages, listed in await self._tx.rows(
            f"""SELECT shard, passages, json_group_array(passage_id) FROM json_each(?) CROSS JOIN {self._passages}
                ON passage_id = value LEFT JOIN {self._sizes} USING (shard) GROUP BY shard""",
            json.dumps(numbers),
        ):
            if len(held := json.loads(listed)) == passages:
                sql = f"DELETE FROM {self._passages} WHERE passage_id IN (SELECT value FROM json_each(?))"
                await self._tx.run(sql, listed)
                self._stale_shards.add(shard)
            else:
                others += held
        return others

    async def remove(self, documents: Sequence[Document]) -> None:
        """FTS5 needs the very words that it was given. A damaged item or a newer Unicode may give others."""
        rows = {each.number: _row(each) for each in documents}
        sql = f"SELECT passage_id, shard, words, checksum FROM {self._passages} WHERE passage_id IN"
        known: dict[int, list[tuple[int, int]]] = {}
        for number, shard, words, checksum in sorted(await self._tx.rows_among(sql, (), rows)):
            if checksum == _checksum(rows[number]):
                known.setdefault(shard, []).append((number, words))
            else:
                self._stale_shards.add(shard)
        for shard, passages in known.items():
            table = shard_table(shard, self.suffix)
            await self._tx.run_many(
                f"INSERT INTO {table} ({table}, rowid, other, speech) VALUES ('delete', ?, ?, ?)",
                (rows[number] for number, _ in passages),
            )
            await self._resize(shard, -len(passages), -sum(words for _, words in passages))
        await self._tx.run_many(f"DELETE FROM {self._passages} WHERE passage_id = ?", ((number,) for number in rows))
        await self._tx.run_many(f"UPDATE {self._sizes} SET needs_sweep = 1 WHERE shard = ?", zip(known))
        self._changed_trees.update(each.tree_id for each in documents)

    async def sweep(self, *, may_put_off: bool) -> list[int]:
        if may_put_off and not self._stale_shards:
            return []
        tx, lost = self._tx, list[int]()
        changed = {shard for (shard,) in await tx.rows(f"SELECT shard FROM {self._sizes} WHERE needs_sweep")}
        for shard in sorted(changed | self._stale_shards):
            table = shard_table(shard, self.suffix)
            if shard in self._stale_shards:
                held = await tx.rows(f"SELECT passage_id FROM {self._passages} WHERE shard = ?", shard)
                lost += [number for (number,) in held]
                for name in (self._passages, self._trees):
                    await tx.run(f"DELETE FROM {name} WHERE shard = ?", shard)
            elif await tx.row(f"SELECT 1 FROM {self._sizes} WHERE shard = ? AND passages > 0", shard):
                # Until its parts are merged, a shard only notes a deletion, and still holds the words.
                await tx.run(f"INSERT INTO {table} ({table}) VALUES ('optimize')")
                lost += await self._empty_if_worn(shard)
                await tx.run(f"UPDATE {self._sizes} SET needs_sweep = 0 WHERE shard = ?", shard)
                continue
            await tx.run(f"DROP TABLE {table}")
            await tx.run(f"DELETE FROM {self._sizes} WHERE shard = ?", shard)
        for tree_id in self._changed_trees:
            await tx.run(f"DELETE FROM {self._trees} WHERE tree_id = ?", tree_id)
            await tx.run(
                f"INSERT INTO {self._trees} SELECT tree_id, shard, min(id), max(id) FROM passages"
                f" CROSS JOIN {self._passages} ON passage_id = id WHERE tree_id = ? GROUP BY shard",
                tree_id,
            )
        self._changed_trees, self._stale_shards = set(), set()
        return lost

    async def _empty_if_worn(self, shard: int) -> list[int]:
        """Gives the passages that must be added again."""
        tx, table = self._tx, shard_table(shard, self.suffix)
        sql = f"SELECT 1 FROM {table}_data WHERE id = ? AND length(block) > ?"
        if not await tx.row(sql, _STRUCTURE_ID, _MAX_STRUCTURE_BYTES):
            return []
        held = [
            number for (number,) in await tx.rows(f"SELECT passage_id FROM {self._passages} WHERE shard = ?", shard)
        ]
        await tx.run(f"INSERT INTO {table} ({table}) VALUES ('delete-all')")
        await tx.run(f"DELETE FROM {self._passages} WHERE shard = ?", shard)
        await tx.run(f"UPDATE {self._sizes} SET passages = 0, words = 0 WHERE shard = ?", shard)
        self._refills |= dict.fromkeys(held, shard)
        return held

    async def stems(self, words: Sequence[str]) -> dict[str, str]:
        """The stemmer can be reached only by indexing the words, which a scratch database in memory does."""
        with closing(sqlite3.connect(":memory:")) as scratch:
            scratch.execute(f"CREATE VIRTUAL TABLE text USING fts5 (words, content = '', {_TOKENIZER})")
            scratch.execute("CREATE VIRTUAL TABLE stems USING fts5vocab (text, instance)")
            scratch.execute("INSERT INTO text (rowid, words) VALUES (1, ?)", (" ".join(words),))
            # It may cut a suffix off in the middle of a character.
            found = scratch.execute("SELECT offset, hex(term) FROM stems")
            return {words[at]: bytes.fromhex(stem).decode("latin-1") for at, stem in found}

    async def counts(self, terms: Sequence[Phrase], scope: Filter, limit: int) -> Sequence[int]:
        counts, prefix, condition = [0] * len(terms), scope.prefix(), scope.condition()
        for shard in await self._shards(scope):
            if not (wanting := [at for at, count in enumerate(counts) if count < limit]):
                break
            columns, args = list[str](), list(prefix.args)
            for at in wanting:
                written = _written([[terms[at]]], scope)
                if condition == ALWAYS:
                    source = shard.matching(written).inside(f"FROM {shard.table} WHERE {{}}")
                else:
                    source = _passages(shard, written, condition)
                columns.append(f"(SELECT count(*) FROM (SELECT 1 {source.text} LIMIT ?))")
                args += [*source.args, limit - counts[at]]
            [found] = await self._tx.rows(f"{prefix.text} SELECT {', '.join(columns)}", *args)
            for at, count in zip(wanting, found, strict=True):
                counts[at] += count
        return counts

    async def newest(self, expression: Phrases, terms: Sequence[Phrase], scope: Filter, limit: int) -> list[Counted]:
        found, prefix = list[Counted](), scope.prefix()
        for shard in await self._shards(scope):
            source = _passages(shard, _written(expression, scope), scope.condition())
            rows = await self._tx.rows(
                f"{prefix.text} SELECT p.id, {MATCH_COLUMNS} {source.text} ORDER BY {shard.table}.rowid DESC LIMIT ?",
                *(*prefix.args, *source.args, limit - len(found)),
            )
            if rows:
                occurrences = await self._occurrences(shard, [row[0] for row in rows], terms)
                found += [Counted(Match(*row[1:]), occurrences[row[0]]) for row in rows]
            if len(found) == limit:
                break
        return found

    async def newest_by_branch(self, expression: Phrases, scope: Filter) -> list[Match]:
        found, prefix = dict[Row, Match](), scope.prefix()
        for shard in await self._shards(scope):
            source = _passages(shard, _written(expression, scope), scope.condition())
            for row in await self._tx.rows(
                f"{prefix.text} SELECT {MATCH_COLUMNS}, max(p.id) AS newest {source.text}"
                " GROUP BY p.tree_id, p.segment ORDER BY newest DESC",
                *(*prefix.args, *source.args),
            ):
                found.setdefault(row[:2], Match(*row[:-1]))
        return list(found.values())

    async def _occurrences(self, shard: _Shard, numbers: list[int], terms: Sequence[Phrase]) -> dict[int, list[int]]:
        """How often each passage has each term. `numbers` fall.

        SQL is told that only inside `bm25`. For one term, its share of what an infinite weight would score is
        `times / (times + damping)`, in which the shard's rarity of the term has cancelled out.
        """
        table, within = shard.table, shard._replace(first=numbers[-1], last=numbers[0])
        conditions = [within.matching(_phrase(term)) for term in terms]
        selects = (
            f"SELECT {at}, passage_id, words, bm25({table}) / bm25({table}, 1e15, 1e15)"
            f" FROM {table} CROSS JOIN {self._passages}"
            f" WHERE {condition.text} AND +{table}.rowid IN wanted AND passage_id = {table}.rowid"
            for at, condition in enumerate(conditions)
        )
        found = {number: [0] * len(terms) for number in numbers}
        for at, number, words, share in await self._tx.rows(
            f"WITH wanted AS (SELECT value FROM json_each(?)) {' UNION ALL '.join(selects)}",
            json.dumps(numbers),
            *(arg for condition in conditions for arg in condition.args),
        ):
            damping = _K1 * (1 - _B + _B * words / shard.mean_words)
            found[number][at] = round(damping * share / (1 - share))
        return found

    async def _shards(self, scope: Filter) -> list[_Shard]:
        """The shards that hold the scope's trees, newest first."""
        if (ranges := self._ranges(scope)) not in self._shards_of:
            rows = await self._tx.rows(
                f"""SELECT shard, 1.0 * words / passages, first_id, last_id
                    FROM ({ranges.text}) AS ranges CROSS JOIN {self._sizes} USING (shard) ORDER BY place DESC""",
                *ranges.args,
            )
            self._shards_of[ranges] = [_Shard(shard_table(row[0], self.suffix), *row[1:]) for row in rows]
        return self._shards_of[ranges]

    def _ranges(self, scope: Filter) -> Sql:
        """A query for those shards: each one's range of numbers, and its `place`, which is higher in a newer one."""
        if (trees := scope.trees()) == ALWAYS:
            return Sql(f"SELECT shard, {WHOLE_RANGE}, shard AS place FROM {self._sizes}")
        columns = "shard, min(first_id) AS first_id, max(last_id) AS last_id, max(last_id) AS place"
        return trees.inside(f"SELECT {columns} FROM {self._trees} WHERE {{}} GROUP BY shard")

    async def _new_shard(self) -> int:
        [(shard,)] = await self._tx.rows(f"SELECT coalesce(max(shard), 0) + 1 FROM {self._sizes}")
        await self._tx.run(f"INSERT INTO {self._sizes} VALUES (?, 0, 0, 0)", shard)
        table = shard_table(shard, self.suffix)
        await self._tx.run(f"CREATE VIRTUAL TABLE {table} USING fts5 (other, speech, content = '', {self._tokenizer})")
        return int(shard)

    async def _resize(self, shard: int, passages: int, words: int) -> None:
        sql = f"UPDATE {self._sizes} SET passages = passages + ?, words = words + ? WHERE shard = ?"
        await self._tx.run(sql, passages, words, shard)


def shard_table(shard: int, suffix: str) -> str:
    return f"words{suffix}_{shard:d}"


async def can_be_opened(tx: Tx, table: str) -> bool:
    try:
        await tx.rows(f"SELECT 1 FROM {table} WHERE 0")
    except sqlite3.DatabaseError as error:
        if error.sqlite_errorcode != sqlite3.SQLITE_CORRUPT_VTAB:
            raise
        return False
    return True


async def make_droppable(tx: Tx, table: str) -> None:
    """SQLite drops only a table that it can open, so one that it cannot is given the structure of an empty one."""
    if not await can_be_opened(tx, table):
        await tx.run(f"REPLACE INTO {table}_data VALUES (?, zeroblob(7))", _STRUCTURE_ID)


def _row(document: Document) -> tuple[int, str, str]:
    text = " ".join(document.words)
    return (document.number, "", text) if document.is_speech else (document.number, text, "")


def _checksum(row: tuple[int, str, str]) -> int:
    return zlib.crc32(f"{row[1]}\n{row[2]}".encode())


def _passages(shard: _Shard, written: str, condition: Sql) -> Sql:
    """The FROM and WHERE of a query for the shard's matches, as `passages p`."""
    table, matching = shard.table, shard.matching(written)
    where = f"{matching.text} AND p.id = {table}.rowid AND {condition.text}"
    return Sql(f"FROM {table} CROSS JOIN passages p WHERE {where}", (*matching.args, *condition.args))


def _written(expression: Phrases, scope: Filter) -> str:
    written = " AND ".join(f"({' OR '.join(map(_phrase, group))})" for group in expression)
    return f"speech : ({written})" if scope.speech_only else written


def _phrase(term: Phrase) -> str:
    """A term as a query. It holds only letters, marks and digits, so quoting it is enough."""
    return f'"{" ".join(term.words)}"' + (" *" if term.is_prefix else "")
