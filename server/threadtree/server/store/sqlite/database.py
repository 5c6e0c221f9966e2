"""A SQLite database, on disk or in memory: its connections, its transactions, and its failures in our terms."""

import logging
import math
import os
import sqlite3
import tempfile
import time
from collections.abc import AsyncIterator, Iterator, Sequence
from contextlib import aclosing, asynccontextmanager, contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

import aiosqlite
import anyio

from threadtree.server.errors import Refusal
from threadtree.server.store.database import BUSY_SECONDS, Changes, Database, Sweep
from threadtree.server.store.sqlite import migrations, staging
from threadtree.server.store.sqlite.open_files import OpenFiles
from threadtree.server.store.sqlite.rescue import Rescue
from threadtree.server.store.sqlite.transaction import SqliteTx
from threadtree.server.store.transaction import Statement, Tx

_POLL_SECONDS = 0.25
_READERS = 8
_LONG_WAIT_SECONDS = 0.2
_STAND_IN_NAME = "upgraded.db"
_PURGE_WAIT_MS, _PURGE_TRIES, _PURGE_AGAIN_SECONDS = 100, 5, 2
_MAX_VACUUMED_BYTES = 32 * 1024 * 1024
"""A vacuum holds the whole file in memory, and every writer waits for it."""
_WAL_BYTES_KEPT = 16 * 1024 * 1024
_WRITER_CACHE_KIB = 12 * 1024
"""Holds the pages of one batch of an import, which would otherwise be written to the log more than once."""
_SEARCHER_CACHE_KIB = 12 * 1024
"""Holds the pages of one search. An owner's rows lie scattered among the others', often one to a page."""


class _Lane:
    """A connection and its queue of users. It is opened at first use."""

    def __init__(self, cache_kib: int = 2_000) -> None:
        self.cache_kib = cache_kib
        self.lock = anyio.Lock(fast_acquire=True)
        self.connection: aiosqlite.Connection | None = None

    async def aclose(self) -> None:
        with anyio.CancelScope(shield=True):
            async with self.lock:
                if self.connection:
                    await self.connection.close()
                    self.connection = None


class _Watch(NamedTuple):
    """What is kept open to notice the loss of a database's files, and to rescue their content."""

    files: OpenFiles
    keeper: aiosqlite.Connection
    """Read-only, and idle until the file is lost. A rescue then reads through it, and it is closed last.

    The last connection to close checkpoints into the file and unlinks the log by name, unless it is read-only.
    """


class SqliteDatabase(Database):
    """A `Database` in a SQLite file, or in memory."""

    def __init__(self, path: Path | None, scripts: Sequence[Path] = migrations.SCRIPTS) -> None:
        super().__init__(str(path) if path else None, path)
        self._name = str(path or "the in-memory store")
        self._scripts = scripts
        self._data_version: int | None = None
        self._purge_due = anyio.Event()
        self._is_vacuum_due = self._vacuums_at_any_size = False
        self._writer = _Lane(_WRITER_CACHE_KIB)
        # Reads have connections of their own, so that they wait neither for a write nor for a long read.
        self._readers = [_Lane() for _ in range(_READERS)] if path else [self._writer]
        self._free_readers = anyio.Semaphore(len(self._readers), fast_acquire=True)
        self._searcher = _Lane(_SEARCHER_CACHE_KIB) if path else self._writer
        self._checkpointer, self._checkpoint_by = _Lane(), math.inf
        self._opening, self._staging = anyio.Lock(), anyio.Lock()
        self._watch: _Watch | None = None
        self._rescue: Rescue | None = None
        self._stand_in: tempfile.TemporaryDirectory[str] | None = None

    @asynccontextmanager
    async def read(self, *, one_query: bool = False) -> AsyncIterator[Tx]:
        async with self._free_readers:
            lane = next((each for each in self._readers if not each.lock.locked()), self._readers[0])
            if one_query:
                async with self._connection(lane) as connection:
                    yield SqliteTx(connection)
            else:
                async with self._transaction(lane) as tx:
                    yield tx

    @asynccontextmanager
    async def search(self) -> AsyncIterator[Tx]:
        async with self._transaction(self._searcher) as tx:
            yield tx

    @asynccontextmanager
    async def snapshot(self) -> AsyncIterator[Tx]:
        """A long read, on a connection of its own or on a copy of the in-memory database."""
        async with aclosing(_Lane()) as lane:
            if self.path is None:
                async with self._connection(self._writer) as source, self._connection(lane) as copy:
                    await source.backup(copy)
            async with self._transaction(lane) as tx:
                yield tx

    @asynccontextmanager
    async def write(self, thread_id: str | None = None, *, quietly: bool = False) -> AsyncIterator[Tx]:
        if not quietly:
            self.written.set()
        async with self._transaction(self._writer, write=True) as tx:
            yield tx

    @asynccontextmanager
    async def staged(self, statements: Sequence[Statement]) -> AsyncIterator[None]:
        if not (inserts := staging.worth_staging(statements)):
            yield
            return
        async with self._staging:
            async with self._connection(self._writer) as connection:
                await connection.execute_fetchall(staging.ATTACH)
            try:
                await staging.stage(inserts, lambda: self._transaction(self._writer))
                yield
            finally:
                with anyio.CancelScope(shield=True), suppress(Refusal):  # A lost file takes no further write.
                    async with self._connection(self._writer) as connection:
                        await connection.execute_fetchall(staging.DETACH)

    async def formats(self) -> tuple[int, int]:
        if self.path is None or not self.path.exists():
            return 0, len(self._scripts)
        if not self.path.is_file() or not os.access(self.path, os.R_OK):
            raise Refusal("storeUnavailable", f"cannot read {self._name}: check that it is a file, and its permissions")
        with self._translated_errors():
            async with aiosqlite.connect(self._uri(), uri=True, timeout=BUSY_SECONDS) as connection:
                return await migrations.format_of(SqliteTx(connection), self._name, self._scripts), len(self._scripts)

    def keep_format(self, number: int) -> None:
        self._scripts = self._scripts[:number]

    async def attend(self) -> None:
        async with anyio.create_task_group() as tasks:
            tasks.start_soon(self._keep_purging)
            with suppress(Refusal):  # The rescue has logged it, and each call is told.
                while True:
                    await anyio.sleep(_POLL_SECONDS)
                    await self._check_files()

    async def _keep_purging(self) -> None:
        """Goes on trying to empty a log that a long read, or a failing disk, kept from being emptied."""
        while True:
            await self._purge_due.wait()
            await anyio.sleep(_PURGE_AGAIN_SECONDS)
            self._purge_due = anyio.Event()
            await self._try_purge()

    async def changes(self) -> Changes:
        """The writer is asked, since a connection's `data_version` changes with every commit but its own."""
        await anyio.sleep(_POLL_SECONDS)
        seen = self._data_version
        if self._watch:  # Otherwise there is no file that another process could write.
            with suppress(Refusal):
                async with self._connection(self._writer) as connection:
                    [(self._data_version,)] = await connection.execute_fetchall("PRAGMA data_version")
        return Changes({}, Sweep.UNSETTLED if self._data_version == seen else Sweep.ALL)

    async def purge_log(self, *, at_any_size: bool = False) -> bool:
        self._is_vacuum_due = self.path is not None
        self._vacuums_at_any_size |= at_any_size
        for _ in range(_PURGE_TRIES):
            if await self._try_purge():
                return not self._is_vacuum_due
        logging.getLogger(__name__).warning("deleted text stays in the write-ahead log until that can be emptied")
        return False

    async def _try_purge(self) -> bool:
        """Tries to empty the log. It waits only briefly for readers, since every writer waits for it meanwhile."""
        with suppress(Refusal):
            async with self._connection(self._writer) as connection:
                await connection.execute_fetchall(f"PRAGMA busy_timeout = {_PURGE_WAIT_MS}")
                try:
                    await self._vacuum(connection)
                    [(is_blocked, *_)] = await connection.execute_fetchall("PRAGMA wal_checkpoint(TRUNCATE)")
                finally:
                    await connection.execute_fetchall(f"PRAGMA busy_timeout = {BUSY_SECONDS * 1_000}")
            if self._is_vacuum_due:
                self._purge_due.set()
            if not is_blocked:
                return True
        self._purge_due.set()
        return False

    async def _vacuum(self, connection: aiosqlite.Connection) -> None:
        """Rewrites the file, since `secure_delete` misses the copy that a row leaves on moving between pages."""
        if self._is_vacuum_due:
            with suppress(sqlite3.OperationalError):  # It is tried again, once there is room or the lock is free.
                sql = "SELECT page_count * page_size FROM pragma_page_count, pragma_page_size"
                [(size,)] = await connection.execute_fetchall(sql)
                if size <= _MAX_VACUUMED_BYTES:
                    await connection.execute_fetchall("VACUUM")
                elif self._vacuums_at_any_size:
                    try:
                        await connection.executescript("PRAGMA temp_store = FILE; VACUUM")
                    finally:
                        await connection.execute_fetchall("PRAGMA temp_store = MEMORY")
                self._is_vacuum_due = self._vacuums_at_any_size = False

    async def aclose(self) -> None:
        """Closes every connection. One left open would keep the process from exiting."""
        with anyio.CancelScope(shield=True):
            for lane in (self._searcher, *self._readers, self._checkpointer):
                await lane.aclose()
            if self._watch:
                with suppress(Refusal):  # Opens the writer if only reads were made, since it alone removes the log.
                    async with self._connection(self._writer):
                        pass
            watch, self._watch = self._watch, None
            if watch and os.name == "nt":  # There our handle would keep SQLite from removing the -shm file.
                watch.files.close()
            if watch and not self._rescue:
                await watch.keeper.close()
            await self._writer.aclose()
            if watch:
                await watch.keeper.close()
                watch.files.close()
            if self._stand_in:
                self._stand_in.cleanup()
                self._stand_in = None

    @asynccontextmanager
    async def _transaction(self, lane: _Lane, *, write: bool = False) -> AsyncIterator[Tx]:
        asked_at = time.monotonic()
        async with self._connection(lane) as connection:
            # A deferred transaction that reads first would fail at once, rather than wait, if another process wrote.
            tx = SqliteTx(connection, "BEGIN IMMEDIATE" if write else "BEGIN")
            with tx.held:
                try:
                    if write and self._should_checkpoint(asked_at):
                        await self._checkpoint(tx)
                    yield tx
                    await tx.commit()
                except BaseException:
                    await connection.rollback()
                    raise
                if write:
                    await self._check_files()
                for callback in tx.after_commit:
                    callback()

    def _should_checkpoint(self, asked_at: float) -> bool:
        """A write that has waited for a large one leaves that one's log to the next, but not for long."""
        if not (self._watch and self._watch.files.needs_checkpoint()):
            self._checkpoint_by = math.inf
            return False
        now = time.monotonic()
        self._checkpoint_by = min(self._checkpoint_by, now + _LONG_WAIT_SECONDS)
        return now - asked_at < _LONG_WAIT_SECONDS or now > self._checkpoint_by

    async def _checkpoint(self, writing: Tx) -> None:
        """Copies the log into the file while `writing`, which has just begun, holds the write lock.

        SQLite's automatic checkpoints do not hold it. Before 3.51.3, a commit that restarts the log just as one of
        them begins can corrupt the file: see sqlite.org/wal.html#walresetbug.
        """
        await writing.flush()
        with suppress(Refusal):  # The log keeps what a full disk does not take.
            async with self._connection(self._checkpointer) as connection:
                await connection.execute_fetchall("PRAGMA wal_checkpoint(PASSIVE)")
        # Only a transaction that began after the checkpoint can restart the log.
        await writing.run("ROLLBACK")
        await writing.run("BEGIN IMMEDIATE")

    async def _check_files(self) -> None:
        """Refuses for good, after saving what it can, once the path does not lead to the files that are open."""
        if not (self._watch and self.path):
            return
        if not self._rescue and (loss := self._watch.files.loss()):
            self._rescue = Rescue(self.path, self._watch.files, loss)
        if self._rescue:
            with anyio.CancelScope(shield=True):
                await self._rescue.run(self._watch.keeper, self._writer.connection)
            raise self._rescue.refusal()

    @asynccontextmanager
    async def _connection(self, lane: _Lane) -> AsyncIterator[aiosqlite.Connection]:
        async with lane.lock:
            with anyio.CancelScope(shield=True), self._translated_errors():
                await self._check_files()
                try:
                    if lane.connection is None:
                        async with self._opening:  # An upgrade may take longer than another would wait for the file.
                            lane.connection = await self._open(lane)
                    yield lane.connection
                except sqlite3.Error:
                    await self._check_files()
                    raise

    async def _open(self, lane: _Lane) -> aiosqlite.Connection:
        connection = await aiosqlite.connect(self._uri(), uri=True, timeout=BUSY_SECONDS, isolation_level=None)
        try:
            tx = SqliteTx(connection)
            found = await migrations.format_of(tx, self._name, self._scripts)
            await connection.executescript(
                "PRAGMA synchronous = NORMAL; PRAGMA temp_store = MEMORY; PRAGMA secure_delete = ON;"
                "PRAGMA wal_autocheckpoint = 0;"
                f"PRAGMA journal_size_limit = {_WAL_BYTES_KEPT}; PRAGMA cache_size = -{lane.cache_kib}"
            )
            if found < len(self._scripts) and not await self._upgrade(connection, found):
                await self._make_stand_in(connection)
                await connection.close()
                return await self._open(lane)
            await self._start_watching()
        except BaseException:
            await connection.close()
            raise
        return connection

    async def _upgrade(self, connection: aiosqlite.Connection, found: int) -> bool:
        """False if the file has an older format and is read-only."""
        tx = SqliteTx(connection)
        try:
            await _use_wal(tx)
            await tx.run("BEGIN IMMEDIATE")
            await migrations.upgrade(tx, self._name, self._scripts)
            await connection.commit()
        except sqlite3.Error as error:
            if _code(error) != sqlite3.SQLITE_READONLY or not found:
                raise
            await connection.rollback()
            return False
        if found:  # The upgrade may have erased something.
            self._is_vacuum_due = True
            self._purge_due.set()
        return True

    async def _make_stand_in(self, original: aiosqlite.Connection) -> None:
        """Makes an upgraded copy of a read-only file, which is read in its place. So no query knows an older format."""
        folder = tempfile.TemporaryDirectory(prefix="threadtree-")
        file = Path(folder.name, _STAND_IN_NAME)
        await original.execute_fetchall("VACUUM INTO ?", (str(file),))
        async with aiosqlite.connect(file, isolation_level=None) as copy:
            await copy.execute_fetchall("BEGIN")
            await migrations.upgrade(SqliteTx(copy), self._name, self._scripts)
            await copy.commit()
        self._stand_in = folder

    async def _start_watching(self) -> None:
        if self._watch or self._stand_in or self.path is None:
            return
        keeper = await aiosqlite.connect(self._uri("ro"), uri=True, timeout=BUSY_SECONDS)
        try:
            await keeper.execute_fetchall("PRAGMA user_version")  # The first read opens the log.
            self._watch = _Watch(OpenFiles(self.path), keeper)
        except OSError as error:
            raise Refusal("storeUnavailable", f"cannot read {self.path}: {error.strerror}") from error
        finally:
            if not self._watch:
                await keeper.close()

    def _uri(self, mode: str = "rw") -> str:
        if self.path is None:
            return ":memory:"
        if self._stand_in:
            return f"{Path(self._stand_in.name, _STAND_IN_NAME).as_uri()}?mode=ro"
        try:
            if not self._watch and not self.path.exists():
                self.path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
                # SQLite gives its -wal and -shm files the mode of this one.
                self.path.touch(mode=0o600)
        except OSError as error:
            raise Refusal("storeUnavailable", f"cannot create {self.path}: {error.strerror}") from error
        real = self._watch.files.real if self._watch else Path(os.path.realpath(self.path))
        # Reading in WAL mode means making files beside the database, unless SQLite is told that nothing changes it.
        frozen = not os.access(real.parent, os.W_OK) and not Path(f"{real}-wal").exists()
        return f"{real.as_uri()}?mode={mode}" + ("&immutable=1" if frozen else "")

    @contextmanager
    def _translated_errors(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.Error as error:
            match _code(error):
                case sqlite3.SQLITE_BUSY | sqlite3.SQLITE_LOCKED:
                    raise Refusal(
                        "busy", f"another process has kept {self._name} locked; try again", names_store=True
                    ) from error
                case sqlite3.SQLITE_READONLY | sqlite3.SQLITE_PERM:
                    raise Refusal("storeReadOnly", f"{self._name} is read-only; nothing was written") from error
                case sqlite3.SQLITE_CORRUPT | sqlite3.SQLITE_NOTADB:
                    cause = "is corrupt, or is not a database. It was left as it is"
                    raise Refusal("storeCorrupt", f"{self._name} {cause}; restore it or use another --db") from error
                case sqlite3.SQLITE_FULL:
                    raise Refusal(
                        "storeUnavailable", f"the disk of {self._name} is full; nothing was written"
                    ) from error
                case sqlite3.SQLITE_CANTOPEN | sqlite3.SQLITE_IOERR:
                    cause = "check that it is a file, its permissions, and the space on its disk"
                    raise Refusal("storeUnavailable", f"cannot read or write {self._name}: {cause}") from error
            raise


def _code(error: sqlite3.Error) -> int:
    return getattr(error, "sqlite_errorcode", 0) & 0xFF


async def _use_wal(tx: Tx) -> None:
    """Switches to WAL mode, with retries: SQLite ignores the busy timeout if two processes open a new file together."""
    deadline = anyio.current_time() + BUSY_SECONDS
    while True:
        try:
            return await tx.run("PRAGMA journal_mode = WAL")
        except sqlite3.OperationalError as error:
            if _code(error) != sqlite3.SQLITE_BUSY or anyio.current_time() > deadline:
                raise
        await anyio.sleep(0.01)
