"""The snapshot store: its folder, its locks, and taking, comparing and collecting snapshots.

Several threads and processes may use one store at once.
"""

import hashlib
import json
import os
import secrets
import tempfile
import threading
import time
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal, NamedTuple

from pydantic import TypeAdapter

from threadtree.server.config import Config
from threadtree.server.held_files import retried
from threadtree.server.snapshots import journal_files, texts, trees
from threadtree.server.snapshots.disk import system
from threadtree.server.snapshots.folders import Folder, folded
from threadtree.server.snapshots.objects import (
    MissingSnapshot,
    Objects,
    Repository,
    find_git,
    make_repository,
    remove_file,
)
from threadtree.server.snapshots.scanning import OverLimit, Scan, StatCache
from threadtree.server.user_paths import expanded

__all__ = ["FileChange", "Journal", "MissingSnapshot", "SnapshotId", "SnapshotStore", "Uncovered", "cause"]

SnapshotId = str
ChangeKind = Literal["add", "delete", "update"]

_FOLDERS = ("git", "caches", "journals", "locks", "tmp")
_OWN_NAMES = {*_FOLDERS, ".gitignore", "id", "lock", "generation", "lost+found"}
_MAX_CACHED_FOLDERS = 16
_SLOW_REFUSAL_SECONDS = 0.2
_REFUSAL_KEPT_SECONDS = 60


class Uncovered(Exception):
    """A folder cannot be snapshotted. The text is a clause for a warning."""


class FileChange(NamedTuple):
    path: str
    kind: ChangeKind
    diff: str
    is_binary: bool
    is_incomplete: bool


class Journal(NamedTuple):
    """The record of a restore that has begun, and has not been finished or undone."""

    folder: str
    token: str
    before: SnapshotId
    after: SnapshotId


@dataclass
class _Generation:
    """What this process remembers of the store. Any process's collection makes it void."""

    name: str
    repository: Repository
    caches: dict[Path, StatCache] = field(default_factory=dict)


def cause(error: OSError) -> str:
    return error.strerror or str(error)


class SnapshotStore:
    """Content-addressed snapshots of folders."""

    def __init__(self, config: Config) -> None:
        self.config = config
        self.root = config.checkpoints_folder
        self._generation: _Generation | None = None
        self._mutex = threading.Lock()
        self._has_git = False
        self._refusals: dict[Path, tuple[float, str]] = {}
        self._sizes: dict[str, tuple[int, int]] = {}

    def exists(self) -> bool:
        return os.path.lexists(self.root / "id")

    def id(self) -> str:
        with self._writing():
            self._make()
            return (self.root / "id").read_text(encoding="ascii")

    @contextmanager
    def lock(self, folder: Path) -> Iterator[None]:
        """Keeps other users of this folder, and collection, waiting. It may be left from another thread."""
        with self._locked(self.root / "lock", shared=True), self._locked(self._file_for("locks", folder)):
            yield

    def take(
        self,
        folder: Path,
        *,
        previous: SnapshotId | None = None,
        keep_rules: bool = False,
        extra: Collection[str] = (),
        only_extra: bool = False,
    ) -> SnapshotId:
        """Records a folder. An unchanged one gives the same id.

        Hold `lock` until the id is among those that `collect` is told to keep.

        `extra` files are covered even if they are ignored, here and in each snapshot that descends by `previous`.
        `keep_rules` goes by the ignore rules of `previous`. `only_extra` takes all other files from `previous`.
        """
        working = self._coverable(folder)
        with self._writing():
            self._make()
            base = None
            with suppress(MissingSnapshot), self.objects() as objects:
                base = trees.load(objects, previous) if previous else None
            paths = {path for path in map(working.spelled, extra) if not working.forbids(path)}
            covered = paths.union(base.extra if base else ())
            if base and only_extra:
                base.extra = list(covered)
                with suppress(MissingSnapshot):
                    # A write that spells a file's name in another case may have renamed it.
                    with self.objects() as objects:
                        alike = {each for path in paths for each in trees.alike(objects, base.files, path, folded)}
                    return self.rescan(working, base, paths | {each for each in alike if working.spelled(each) != each})
            return self._scanned(working, lambda scan: scan.whole(base if keep_rules else None, covered))

    def covering(self, folder: Path, snapshot: SnapshotId, path: str) -> SnapshotId:
        """The snapshot with a file that it did not look at, as that is on the disk. Any other file changes nothing."""
        with self.objects() as objects:
            is_covered = not trees.load(objects, snapshot).uncovered([path])
        return snapshot if is_covered else self.take(folder, previous=snapshot, extra=[path], only_extra=True)

    def rescan(self, folder: Folder, snapshot: trees.Snapshot, paths: Iterable[str]) -> SnapshotId:
        """Records a snapshot with these files as they are on the disk."""
        return self._scanned(folder, lambda scan: scan.only(snapshot, paths))

    def file_count(self, folder: Path) -> int:
        """How many files this process last found in a folder, or zero if it does not remember."""
        cache = self._generation.caches.get(folder) if self._generation else None
        return sum(map(len, cache.hashed.values())) if cache else 0

    def left_out(self, snapshot: SnapshotId) -> list[str]:
        """What is not ignored and yet not covered: files that are too large, unreadable or special."""
        with self.objects() as objects:
            return trees.load(objects, snapshot).left_out

    def changed_paths(self, old: SnapshotId, new: SnapshotId) -> dict[str, ChangeKind]:
        """The files that differ. Two snapshots can also differ in folders alone."""
        return {path: _kind(file) for path, file in self.differences([(old, new)]).items()}

    def diff(self, old: SnapshotId, new: SnapshotId) -> list[FileChange]:
        """The files that differ, each with its patch."""
        return self.patches(self.differences([(old, new)]))

    def differences(self, series: Iterable[tuple[SnapshotId, SnapshotId]]) -> dict[str, trees.Difference]:
        """What a series of changes comes to: each file from before the first that touches it to after the last."""
        files: dict[str, trees.Difference] = {}
        with self.objects() as objects:
            for old, new in series:
                for path, file in _differing_files(objects, old, new).items():
                    files[path] = trees.Difference(files.get(path, file).old, file.new)
        return {path: file for path, file in sorted(files.items()) if file.old != file.new}

    def patches(self, files: Mapping[str, trees.Difference]) -> list[FileChange]:
        with self._writing(), self.objects() as objects:
            patches = texts.unified_diffs(objects, files)
        return [FileChange(path, _kind(file), *patches[path]) for path, file in files.items()]

    def size(self) -> int:
        """The bytes on disk of objects and caches. A folder is measured again only if it has changed."""
        total, folders = 0, [str(self.root / "caches")]
        with suppress(OSError), os.scandir(self.root / "git/objects") as entries:
            folders += [entry.path for entry in entries]
        for folder in folders:
            with suppress(OSError):
                changed = os.lstat(folder).st_mtime_ns
                measured, size = self._sizes.get(folder, (0, 0))
                if measured != changed:
                    is_settled = time.time_ns() - changed > 50_000_000
                    with os.scandir(folder) as entries:
                        size = sum(system.bytes_on_disk(entry.stat()) for entry in entries)
                    self._sizes[folder] = changed if is_settled else 0, size
                total += size
        return total

    def collect(self, keep: Callable[[], Iterable[SnapshotId]]) -> None:
        """Removes all that the kept snapshots and the journals do not need. The caller must hold no lock."""
        if not self.exists():
            return
        with self._locked(self.root / "lock"):
            roots = {*keep(), *(each for journal in self.journals() for each in (journal.before, journal.after))}
            with self._writing():
                for file in (*self.root.glob("tmp/*"), *self.root.glob("locks/*")):
                    remove_file(file)
                repository = Repository(self.root / "git")
                # Before, in case of a kill. After, since a reader that holds no lock may have cached objects meanwhile.
                remove_file(self.root / "generation")
                try:
                    repository.keep_only(roots)
                finally:
                    remove_file(self.root / "generation")
                for file in list(self.root.glob("caches/*")):
                    cache = StatCache.load(file, repository)
                    remove_file(file)
                    self._save_cache(file, cache)

    def objects(self) -> Objects:
        return Objects(self._current().repository)

    def journal(self, folder: Path) -> Journal | None:
        return _read_journal(self._file_for("journals", folder))

    def journals(self) -> list[Journal]:
        """Without the damaged ones, which can undo nothing and must not hold up other folders."""
        found = []
        for file in journal_files(self.root):
            with suppress(Uncovered):
                found.append(_read_journal(file))
        return [journal for journal in found if journal]

    def write_journal(self, journal: Journal) -> None:
        self._write(self._file_for("journals", Path(journal.folder)), json.dumps(journal).encode(), durably=True)

    def remove_journal(self, folder: Path) -> None:
        with suppress(FileNotFoundError):
            system.unlink(self._file_for("journals", folder))
            system.sync_folder(self.root / "journals")

    def _coverable(self, path: Path) -> Folder:
        folder = Folder(self.config, path)
        if not (os.access(f"{folder.path}/.", os.R_OK) and folder.path.is_dir()):
            raise Uncovered("the folder is missing or cannot be read")
        if folder.path == folder.path.parent:
            raise Uncovered("the folder is the root folder")
        if folder.path == Path(os.path.realpath(expanded("~"))):
            raise Uncovered("the folder is the home folder")
        if folder.path.is_relative_to(os.path.realpath(self.root)):
            raise Uncovered("the folder is inside the checkpoint store (checkpoints_dir)")
        until, reason = self._refusals.get(folder.path, (0, ""))
        if time.monotonic() < until:
            raise Uncovered(reason)
        return folder

    def _scanned(self, folder: Folder, look: Callable[[Scan], trees.Snapshot]) -> SnapshotId:
        generation, file = self._current(), self._file_for("caches", folder.path)
        cache = generation.caches.get(folder.path) or StatCache.load(file, generation.repository)
        started = time.monotonic()
        try:
            with Objects(generation.repository) as objects:
                scan = Scan(objects, folder, cache)
                snapshot = trees.save(objects, look(scan))
        except OverLimit as error:
            if time.monotonic() - started > _SLOW_REFUSAL_SECONDS:
                self._refusals[folder.path] = time.monotonic() + _REFUSAL_KEPT_SECONDS, str(error)
            raise Uncovered(str(error)) from None
        # Saving costs about as much as hashing one file in fifty again.
        if scan.cache.unsaved * 50 > sum(map(len, scan.cache.hashed.values())):
            self._save_cache(file, scan.cache)
        with self._mutex:
            generation.caches.pop(folder.path, None)
            generation.caches[folder.path] = scan.cache
            if len(generation.caches) > _MAX_CACHED_FOLDERS:
                del generation.caches[next(iter(generation.caches))]
        return snapshot

    def _save_cache(self, file: Path, cache: StatCache) -> None:
        if cache.hashed:
            with suppress(OSError):
                self._write(file, cache.dumps())
        cache.unsaved = 0

    def _current(self) -> _Generation:
        marker = self.root / "generation"
        if not os.path.lexists(marker):
            with suppress(OSError):
                system.make_marker(marker)
        try:
            name = system.read_marker(marker)
        except OSError:
            return _Generation("", Repository(self.root / "git"))
        with self._mutex:
            if not self._generation or self._generation.name != name:
                self._generation = _Generation(name, Repository(self.root / "git"))
            return self._generation

    def _make(self) -> None:
        self._has_git = self._has_git or bool(find_git())
        if not self._has_git:
            raise Uncovered("git is not installed")
        if self.exists():
            return
        self.root.mkdir(0o700, parents=True, exist_ok=True)
        if any(path.name not in _OWN_NAMES for path in self.root.iterdir()):
            raise Uncovered(f"{self.root} holds other files, and must be empty (checkpoints_dir)")
        self.root.chmod(0o700)
        (self.root / ".gitignore").write_bytes(b"*\n")
        for name in _FOLDERS:
            (self.root / name).mkdir(exist_ok=True)
        make_repository(self.root / "git")
        with suppress(FileExistsError):  # Of two processes, the first wins.
            self._write(self.root / "id", secrets.token_hex(16).encode(), durably=True, is_first=True)

    @contextmanager
    def _writing(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise Uncovered(f"the checkpoint store {self.root} failed: {cause(error)} (checkpoints_dir)") from error

    @contextmanager
    def _locked(self, file: Path, *, shared: bool = False) -> Iterator[None]:
        with ExitStack() as held:
            with self._writing():
                self._make()
                held.enter_context(system.locked(file, shared=shared))
            yield

    def _file_for(self, kind: str, folder: Path) -> Path:
        return self.root / kind / hashlib.sha256(os.fsencode(os.path.realpath(folder))).hexdigest()[:32]

    def _write(self, file: Path, data: bytes, *, durably: bool = False, is_first: bool = False) -> None:
        # The first is written with no lock, so it must be where no collection clears up.
        descriptor, name = tempfile.mkstemp(dir=self.root / ("git" if is_first else "tmp"))
        try:
            with os.fdopen(descriptor, "wb") as temporary:
                temporary.write(data)
                if durably:
                    temporary.flush()
                    os.fsync(descriptor)
            (system.publish if is_first else system.replace)(Path(name), file)
        finally:
            remove_file(Path(name))
        if durably:
            system.sync_folder(file.parent)


def _differing_files(objects: Objects, old: SnapshotId, new: SnapshotId) -> dict[str, trees.Difference]:
    found = trees.differences(objects, trees.load(objects, old), trees.load(objects, new))
    return {path: each for path, each in found.items() if not path.endswith("/")}


def _kind(file: trees.Difference) -> ChangeKind:
    return "add" if not file.old else "update" if file.new else "delete"


def _read_journal(file: Path) -> Journal | None:
    try:
        with retried(lambda: system.open_file(file)) as opened:
            parts = json.loads(opened.read())  # Unlike pydantic's parser, it reads the escapes of an undecodable name.
        return TypeAdapter(Journal).validate_python(parts)
    except (FileNotFoundError, NotADirectoryError):
        return None
    except (ValueError, RecursionError):
        advice = "check the folder's files, and then delete it"
        raise Uncovered(f"{file}, the journal of an interrupted restore, is damaged; {advice}") from None
