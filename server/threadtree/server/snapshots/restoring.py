"""Writes snapshots into folders, under a journal, so that a restore that is cut short can be undone."""

import errno
import hashlib
import os
import stat
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from threadtree.server.errors import Refusal
from threadtree.server.held_files import retried
from threadtree.server.snapshots import trees
from threadtree.server.snapshots.disk import system
from threadtree.server.snapshots.folders import ABSENT, Folder, read_file
from threadtree.server.snapshots.objects import MissingSnapshot, Objects, object_id
from threadtree.server.snapshots.planning import Change, Plan, plan
from threadtree.server.snapshots.store import Journal, SnapshotId, SnapshotStore, cause
from threadtree.server.snapshots.trees import Difference, Entry

__all__ = ["Change", "Plan", "apply", "finish", "pending", "pending_folders", "plan", "undo", "write_out"]

_BLOCKED = {*ABSENT, errno.ENOTEMPTY, errno.EEXIST, errno.EISDIR}


def apply(store: SnapshotStore, folder: Path, plan: Plan, token: str) -> None:
    """Takes the folder from `before` to `after`, or undoes what it did and refuses. The journal stays on success."""
    working = Folder(store.config, folder)
    journal = Journal(str(working.path), token, plan.before, plan.after)
    if store.journal(folder):
        raise _refusal("an earlier restore of the folder is neither finished nor undone")
    with store.objects() as objects:
        move = _Move(objects, working, plan.before, plan.after, _temporary_name(token))
        try:
            for place in move.files:
                if not move.holds(place):
                    raise _changed_meanwhile(place)
            place = "the journal"
            store.write_journal(journal)
            for place in move.folders:
                move.unlock(place)
            for place in move.files:
                if not move.make(place):
                    raise _changed_meanwhile(place)
            for place in reversed(move.folders):
                move.settle(place)
        except (OSError, Refusal, MissingSnapshot) as error:
            outcome = "nothing was changed"
            try:
                undo(store, folder)
            except (Refusal, MissingSnapshot):
                outcome = "the next call will put back the files that were changed"
            if isinstance(error, OSError):
                raise _refusal(f"{place} could not be written: {cause(error)}; {outcome}") from error
            raise


def pending(store: SnapshotStore, folder: Path) -> str | None:
    """The token of the folder's journal, if it has one."""
    journal = store.journal(folder)
    return journal.token if journal else None


def pending_folders(store: SnapshotStore) -> list[Path]:
    return [Path(journal.folder) for journal in store.journals()]


def finish(store: SnapshotStore, folder: Path) -> None:
    store.remove_journal(folder)


def undo(store: SnapshotStore, folder: Path) -> None:
    """Puts back each file that is as the journal's plan left it. If one cannot be written, the journal stays."""
    if not (journal := store.journal(folder)):
        return
    failure = None
    with store.objects() as objects:
        working = Folder(store.config, folder)
        move = _Move(objects, working, journal.after, journal.before, _temporary_name(journal.token))
        actions = [
            *((move.unlock, path) for path in move.folders),
            *((move.clear_leftover, path) for path in move.files),
            *((move.make, path) for path in move.files),
            *((move.settle, path) for path in reversed(move.folders)),
        ]
        for act, path in actions:
            try:
                with _unless_blocked():
                    act(path)
            except OSError as error:
                failure = f"{path} could not be put back after an interrupted restore: {cause(error)}"
    if failure:
        raise _refusal(failure)
    store.remove_journal(folder)


def write_out(store: SnapshotStore, snapshot: SnapshotId, folder: Path) -> None:
    """Fills a new folder with a snapshot's files."""
    working = Folder(store.config, folder)
    try:
        with store.objects() as objects:
            tree = trees.load(objects, snapshot).files
            entries = {path: each.new for path, each in trees.compare(objects, trees.EMPTY, tree) if each.new}
            working.path.mkdir(parents=True, exist_ok=True)
            for path, entry in entries.items():
                with working.parent_of(path, make={}) as (parent, name):
                    if not entry.is_folder:
                        _create(parent, name, entry, objects.get(entry.oid), durably=False)
            for path, entry in reversed(entries.items()):
                if entry.is_folder:
                    with working.parent_of(path, make={}) as (opened, _):
                        system.set_folder_mode(opened, entry.mode)
    except OSError as error:
        raise _refusal(f"the files could not be written to {folder}: {cause(error)}") from error


class _Move:
    """The writes that take a folder from one snapshot to another. Each leaves alone what someone else has changed."""

    def __init__(self, objects: Objects, folder: Folder, old: SnapshotId, new: SnapshotId, temporary: str) -> None:
        self._objects, self._folder, self._temporary = objects, folder, temporary
        target = trees.load(objects, new).files
        found = dict(trees.compare(objects, trees.load(objects, old).files, target))
        files = (each for each in found.items() if not each[0].endswith("/"))
        # Removals come first, since they make way and free space.
        self.files = dict(sorted(files, key=lambda each: each[1].new is not None))
        above = {path: entry for path, entry in trees.find(objects, target, found).items() if entry.is_folder}
        self._modes = {path: entry.mode for path, entry in above.items()}
        folders = {f"{path}/": Difference(entry, entry) for path, entry in above.items() if _is_locked(entry.mode)}
        folders |= {path: each for path, each in found.items() if path.endswith("/")}
        self.folders = dict(sorted(folders.items()))
        """Those that change, and read-only ones that must be written in. Each comes before those in it."""

    def holds(self, path: str) -> bool:
        """Whether a file is as the old snapshot has it. A folder counts as no file."""
        return not self._folder.forbids(path) and self._is(path, self.files[path].old)

    def _is(self, path: str, expected: Entry | None) -> bool:
        limit = self._folder.config.checkpoints_max_file_bytes
        try:
            with self._folder.found(path) as (parent, name):
                found = system.lstat(name, parent)
                if stat.S_ISDIR(found.st_mode) or not expected:
                    return stat.S_ISDIR(found.st_mode) and not expected
                if found.st_size > limit:  # A merge can make such a file.
                    limit = len(self._objects.get(expected.oid))
                mode, data = retried(lambda: read_file(name, parent, limit))
        except OSError as error:
            if error.errno == errno.EBUSY:  # It may well be as expected, so an undo must not pass over it.
                raise
            return error.errno in ABSENT and not expected
        return Entry(mode, object_id("blob", data)) == expected

    def make(self, path: str) -> bool:
        """Writes or removes a file, and says whether it was as expected."""
        if not self.holds(path):
            return False
        old, new = self.files[path]
        if not new:
            with self._folder.parent_of(path) as (parent, name):
                system.unlink(name, parent)
            return True
        self._respell_above(path)
        with self._folder.parent_of(path, make=self._modes) as (parent, name):
            try:
                _create(parent, self._temporary, new, self._objects.get(new.oid), durably=True)
                if not self.holds(path):  # Waiting for the disk can take long enough for an editor to save.
                    return False
                with suppress(FileNotFoundError):
                    if stat.S_ISDIR(system.lstat(name, parent).st_mode):
                        _remove_empty_folders(parent, name)
                    elif not old:  # A file with another spelling of the name.
                        return False
                system.replace(self._temporary, name, parent)
            finally:
                with suppress(OSError):
                    system.unlink(self._temporary, parent)
        return True

    def clear_leftover(self, path: str) -> None:
        """Removes what a write that was cut short has left."""
        with suppress(OSError), self._folder.parent_of(self._folder.spelled(path)) as (parent, _):
            system.unlink(self._temporary, parent)
        if sys.platform == "win32":  # A read-only file is made writable just before it is replaced.
            for entry in filter(None, sides := self.files[path]):
                writable = entry._replace(mode=entry.mode | stat.S_IWUSR)
                if writable not in sides and self._is(path, writable):
                    with self._folder.parent_of(path) as (parent, name):
                        system.make_read_only(name, parent)

    def _respell_above(self, path: str) -> None:
        """Renames the folders above a path that this move adds, and that are there under another spelling."""
        for each in trees.parents(path):
            if (change := self.folders.get(f"{each}/")) and not change.old:
                with suppress(FileNotFoundError, NotADirectoryError):
                    self._folder.respell(each)

    def unlock(self, path: str) -> None:
        """Lets the owner write in a read-only folder, until `settle`."""
        with _unless_blocked(), self._folder.parent_of(path) as (opened, _):
            mode = system.folder_status(opened).st_mode
            if _is_locked(mode) and mode in [entry.mode for entry in self.folders[path] if entry]:
                system.set_folder_mode(opened, mode | stat.S_IRWXU)

    def settle(self, path: str) -> None:
        """Makes a folder, gives it its mode, or removes it if it is empty."""
        old, new = self.folders[path]
        if self._folder.forbids(path.removesuffix("/")):
            return
        if not new:
            # On Windows, a folder that a terminal is in cannot be removed.
            with _unless_blocked(errno.EBUSY), self._folder.found(path.removesuffix("/")) as (parent, name):
                system.rmdir(name, parent)
            return
        self._respell_above(path)
        # The modes that this move, or one that it undoes, can have left. A new folder starts private.
        ours = {old.mode, old.mode | stat.S_IRWXU} if old else {stat.S_IFDIR | stat.S_IRWXU}
        with _unless_blocked(), self._folder.parent_of(path, make=None if old else self._modes) as (opened, _):
            if system.folder_status(opened).st_mode in {*ours, new.mode | stat.S_IRWXU} - {new.mode}:
                system.set_folder_mode(opened, new.mode)


def _is_locked(mode: int) -> bool:
    return mode & stat.S_IRWXU != stat.S_IRWXU


@contextmanager
def _unless_blocked(*also: int) -> Iterator[None]:
    """Gives up quietly where someone has put something else since."""
    try:
        yield
    except OSError as error:
        if error.errno not in (*_BLOCKED, *also):
            raise


def _create(parent: system.OpenFolder, name: str, entry: Entry, data: bytes, *, durably: bool) -> None:
    if entry.is_link:
        system.create_link(name, parent, data)
        return
    with system.create_file(name, parent, entry.mode) as file:
        file.write(data)
        system.end_file(file, entry.mode)
        if durably:
            os.fsync(file.fileno())


def _remove_empty_folders(parent: system.OpenFolder, name: str) -> None:
    """Removes a folder that holds only folders. Anything else in it is an `OSError`."""
    opened = system.open_folder(name, parent)
    try:
        for inside in system.names_in(opened):
            _remove_empty_folders(opened, inside)
    finally:
        system.close_folder(opened)
    system.rmdir(name, parent)


def _temporary_name(token: str) -> str:
    return f".threadtree-{hashlib.sha256(token.encode()).hexdigest()[:16]}.tmp"


def _changed_meanwhile(path: str) -> Refusal:
    return _refusal(f"{path} changed while the files were being restored")


def _refusal(message: str) -> Refusal:
    return Refusal("conflict", os.fsencode(message).decode(errors="replace"))
