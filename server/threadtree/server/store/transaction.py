"""One open transaction: all that the query modules know of a database."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, TypeVar

import aiosqlite

Row = tuple[Any, ...]
T = TypeVar("T")
_MOST_VARIABLES = 500


class Tx:
    def __init__(self, connection: aiosqlite.Connection) -> None:
        self._connection = connection
        self.after_commit: list[Callable[[], None]] = []
        """Run once the commit is durable and before the next write begins, so they see commits in order."""

    async def rows(self, sql: str, *args: object) -> list[Row]:
        return await self._connection.execute_fetchall(sql, args)  # type: ignore[return-value]

    async def row(self, sql: str, *args: object) -> Row | None:
        return next(iter(await self.rows(sql, *args)), None)

    async def run(self, sql: str, *args: object) -> None:
        await self.rows(sql, *args)

    async def run_many(self, sql: str, rows: Iterable[Sequence[object]]) -> None:
        if batch := list(rows):
            await self._connection.executemany(sql, batch)

    async def rows_among(self, sql: str, args: Sequence[object], values: Iterable[object]) -> list[Row]:
        """Runs a query that ends in `IN` for any number of values."""
        found: list[Row] = []
        for chunk in chunks(list(values), _MOST_VARIABLES):
            found += await self.rows(f"{sql} ({slots(len(chunk))})", *args, *chunk)
        return found


def slots(count: int) -> str:
    return ", ".join("?" * count)


def chunks(values: list[T], size: int) -> Iterator[list[T]]:
    return (values[start : start + size] for start in range(0, len(values), size))
