"""The files that a SQLite database was opened on, and whether its path still leads to them.

SQLite goes on writing to a file that has lost its name, and would apply its log to any file that took the name.
"""

import os
import struct
import sys
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from enum import Enum
from io import FileIO
from pathlib import Path
from typing import NamedTuple

_INDEX_HEADER = struct.Struct("=16xI12x8s56xI28xI")
"""The start of the -shm file, as sqlite.org/walformat.html gives it."""
_LOG_EXTENT = struct.Struct("=14xHI12x8s8x")
"""The page size, frame count and salt in the -shm file's header, of which it has two copies."""
_LOG_HEADER_BYTES, _FRAME_HEADER_BYTES = 32, 24
_CHECKPOINT_FRAMES = 1_000
_SAMPLE_BYTES = 256 * 1024


class Loss(Enum):
    """What happened to a database's files while they were open."""

    GONE = "was removed or moved"
    REPLACED = "was replaced by another file"
    OVERWRITTEN = "was overwritten in place"
    LOG_GONE = "had its -wal or -shm file removed or replaced"
    LOG_OVERWRITTEN = "had its -wal or -shm file emptied or overwritten"


class _Checkpoints(NamedTuple):
    """A log's checkpoint state. Every checkpoint changes it, both before its first write and after its last."""

    salt: bytes
    copied_frames: int
    attempted_frames: int

    @property
    def is_at_rest(self) -> bool:
        """False during a checkpoint, after one that failed, and after the recovery of a crashed process's log."""
        return self.copied_frames == self.attempted_frames


class OpenFiles:
    """Handles on a database's files, which tell when one is removed, replaced or overwritten.

    Create it once a connection has read, and close it after the last one. It keeps its handles until then, since
    closing one would drop SQLite's locks on that file, except on Windows.
    """

    def __init__(self, path: Path) -> None:
        self._path, self.real = path, path.resolve()
        self.wal, self._shm = Path(f"{self.real}-wal"), Path(f"{self.real}-shm")
        self._logs = {log: found for log in (self._shm, self.wal) if (found := _identity(log))}
        with ExitStack() as handles:
            self._file = handles.enter_context(FileIO(self.real))
            self._index = handles.enter_context(FileIO(self._shm)) if self._shm in self._logs else None
            self._handles = handles.pop_all()
        status = os.fstat(self._file.fileno())
        self._identity = status.st_dev, status.st_ino
        # Windows lets nobody remove or rename what is open, so there only a link on the way can change.
        self._may_lose_names = os.name != "nt" or path.absolute() != self.real
        self._log_frames = 0
        self._longest_log = b"", 0
        # SQLite does without an index that it cannot write, so a read-only one may be empty or stale.
        self._is_index_used = not self._has_lost_frames()
        self._checkpoints = self._read_index()
        self._stamp, self._sample = self._read_stamp(), self._read_sample()

    def close(self) -> None:
        self._handles.close()

    def loss(self) -> Loss | None:
        if self._was_overwritten():
            return Loss.OVERWRITTEN
        if self._may_lose_names and (loss := self._lost_name()):
            return loss
        return Loss.LOG_OVERWRITTEN if self._is_index_used and self._has_lost_frames() else None

    def needs_checkpoint(self) -> bool:
        """Whether the log is long, or its last checkpoint unfinished, as of the last call of `loss`."""
        return self._log_frames >= _CHECKPOINT_FRAMES or bool(self._checkpoints and not self._checkpoints.is_at_rest)

    def has_its_name(self) -> bool:
        return _identity(self.real) == self._identity

    def has_another_log(self) -> bool:
        """Whether some other process may be writing to the same file through a log that is not ours."""
        return self.has_its_name() and any(_identity(log) not in (None, ours) for log, ours in self._logs.items())

    def own_logs(self) -> list[Path]:
        """Those of the -shm and -wal files that still have their names."""
        return [log for log, ours in self._logs.items() if _identity(log) == ours]

    def _lost_name(self) -> Loss | None:
        if _identity(self._path) != self._identity:
            # The path is looked at again, since the link may have been put back in the meantime.
            path = self.real if _is_link_guarded(self.real) else self._path
            if (found := _identity(path)) != self._identity:
                return Loss.REPLACED if found else Loss.GONE
        return Loss.LOG_GONE if any(_identity(log) != ours for log, ours in self._logs.items()) else None

    def _was_overwritten(self) -> bool:
        """Whether another program changed the file. In WAL mode, SQLite writes to it only in a checkpoint."""
        checkpoints, stamp = self._read_index(), self._read_stamp()
        if checkpoints and stamp != self._stamp:
            sample = self._read_sample()
            had_none = checkpoints.is_at_rest and self._checkpoints == checkpoints == self._read_index()
            if had_none and sample != self._sample:
                return True
            self._stamp, self._sample = stamp, sample
        elif checkpoints != self._checkpoints:  # A checkpoint's writes may all fall within one tick of the clock.
            self._sample = self._read_sample()
        self._checkpoints = checkpoints
        return False

    def _has_lost_frames(self) -> bool:
        """Whether the log has fewer frames than its index lists, or the index lists fewer than it did."""
        if not self._index:
            return False
        size = _LOG_EXTENT.size
        header = _read(self._index, 0, 2 * size)
        if len(header) < 2 * size:
            return True
        if header[:size] != header[size:]:  # A commit is writing it.
            return False
        page_bytes, frames, salt = _LOG_EXTENT.unpack_from(header)
        # The salt changes whenever SQLite starts the log afresh.
        if salt == self._longest_log[0] and frames < self._longest_log[1]:
            return True
        self._longest_log = salt, frames
        needed = _LOG_HEADER_BYTES + frames * (_FRAME_HEADER_BYTES + page_bytes)
        with suppress(OSError):
            return frames > 0 and self.wal.stat().st_size < needed and _read(self._index, 0, 2 * size) == header
        return False

    def _read_index(self) -> _Checkpoints | None:
        header = _read(self._index, 0, _INDEX_HEADER.size) if self._index else b""
        if len(header) < _INDEX_HEADER.size:
            return None
        self._log_frames, *checkpoints = _INDEX_HEADER.unpack(header)
        return _Checkpoints(*checkpoints)

    def _read_stamp(self) -> tuple[int, int]:
        status = os.fstat(self._file.fileno())
        return status.st_size, status.st_mtime_ns

    def _read_sample(self) -> tuple[int, ...]:
        """The size, and checksums of both ends: every table's root page, and the newest pages."""
        size, _ = self._read_stamp()
        return size, *(zlib.crc32(_read(self._file, at, _SAMPLE_BYTES)) for at in (0, max(size - _SAMPLE_BYTES, 0)))


@contextmanager
def guarding_links(database: Path) -> Iterator[None]:
    """Tells every server that a symlink to `database` which goes missing will be put back when the context ends.

    The sign is a shared lock on the folder of the file itself.
    """
    import fcntl  # Windows has neither this nor a sandbox.

    with ExitStack() as stack:
        with suppress(OSError):
            stack.callback(os.close, folder := os.open(database.resolve().parent, os.O_RDONLY))
            fcntl.flock(folder, fcntl.LOCK_SH | fcntl.LOCK_NB)
        yield


def _is_link_guarded(real: Path) -> bool:
    if sys.platform != "linux":
        return False
    import fcntl

    with ExitStack() as stack, suppress(OSError):
        stack.callback(os.close, folder := os.open(real.parent, os.O_RDONLY))
        try:
            fcntl.flock(folder, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            return True
    return False


def _identity(path: Path) -> tuple[int, int] | None:
    try:
        status = path.stat()
    except OSError:
        return None
    return status.st_dev, status.st_ino


def _read(file: FileIO, offset: int, size: int) -> bytes:
    file.seek(offset)
    return file.read(size)


def is_open_database(path: Path) -> bool:
    """Whether a file belongs to a SQLite database in use, going by the shared-memory file beside it.

    This process must not open such a file. Closing any handle on it drops all of the process's POSIX locks on it,
    SQLite's included. Another server could then take the database for unused, and remove its log.
    """
    real = os.path.realpath(path)
    return os.path.lexists(real.removesuffix("-wal").removesuffix("-shm") + "-shm")
