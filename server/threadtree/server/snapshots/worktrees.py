"""The folders that forks work in: made from a snapshot, and removed only if nothing would be lost.

In a repository such a folder is a git worktree. Git only registers it and fills its index. The files are written,
compared and removed here, since git would run the user's filters to do that, and would not spare ignored files.
"""

import hashlib
import io
import json
import os
import stat
import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import NamedTuple

from threadtree.server.config import Config
from threadtree.server.errors import Refusal
from threadtree.server.snapshots import trees, user_repositories
from threadtree.server.snapshots.disk import system
from threadtree.server.snapshots.folders import LINK_MODE, Folder
from threadtree.server.snapshots.objects import MissingSnapshot, remove_file, run_git
from threadtree.server.snapshots.restoring import write_out
from threadtree.server.snapshots.store import SnapshotId, SnapshotStore, cause
from threadtree.server.snapshots.trees import Entry
from threadtree.server.snapshots.user_repositories import decoded, read_text

_SETTINGS = (
    "core.fsmonitor=",
    "core.splitIndex=false",
    "index.sparse=false",
    # A partial clone would fetch what it lacks, through the user's helpers.
    *(f"protocol{name}.allow=never" for name in ("", ".file", ".git", ".ssh", ".http", ".https", ".ext")),
)
_SUBMODULE_MODE = 0o160000
_BLOBS_AT_ONCE = 200
_HOLDING_NO_WORK = {
    *("HEAD", "ORIG_HEAD", "FETCH_HEAD", "REBASE_HEAD", "AUTO_MERGE", "COMMIT_EDITMSG", "MERGE_RR"),
    *("commondir", "gitdir", "index", "logs", "refs", "reftable", "info", "config.worktree"),
}
"""The entries of a worktree's git folder that may go with it. Any other is a lock, a submodule or unfinished work."""


class Worktree(NamedTuple):
    """A fork's folder. `cwd` is below `root` if the source was below the top of its repository."""

    root: Path
    cwd: Path


class _Record(NamedTuple):
    """What was made, kept in a file beside the worktree. A folder without one is not ours."""

    git: str | None
    files: Mapping[str, tuple[int, str]]


class _WouldLose(Exception):
    """The text says what removing a worktree would lose."""


def create(store: SnapshotStore, config: Config, source: Path, snapshot: SnapshotId, name: str) -> Worktree:
    """Makes the folder `name`, with the files that `source` had in the snapshot. A failure leaves nothing behind."""
    source, root = Path(os.path.realpath(source)), Path(os.path.realpath(config.worktrees_folder), name)
    try:
        with ExitStack() as undo:
            if not root.parent.exists():
                root.parent.mkdir(0o700, parents=True, exist_ok=True)
                (root.parent / ".gitignore").write_bytes(b"*\n")
            root.mkdir()
            undo.callback(system.remove_tree, root)
            source_git, prefix = _repository_of(source)
            git = _register(source_git, root, undo) if source_git else None
            write_out(store, snapshot, root / prefix)
            if source_git and git and (head := _head(git)):
                top = source.parents[prefix.count("/") - 1] if prefix else source
                _git(git, f"--work-tree={root}", "read-tree", "--no-recurse-submodules", head)
                _check_out_the_rest(store, snapshot, Folder(config, top), source_git, prefix, Folder(config, root), git)
            made = system.any_length(root)
            files = {path: _entry_of(made / path) for path in _files_in(made, git)}
            record = _Record(str(git) if git else None, files)
            undo.callback(_record_file(root).unlink, missing_ok=True)
            _record_file(root).write_bytes(json.dumps(record).encode())
            undo.pop_all()
    except OSError as error:
        raise Refusal("conflict", _printable(f"the worktree {root} could not be made: {cause(error)}")) from error
    return Worktree(root, root / prefix)


def remove(store: SnapshotStore, worktree: Worktree, known: Sequence[SnapshotId]) -> str | None:
    """Removes a worktree, or gives a clause that says why it stays.

    A file is not lost if it is as in one of `known`, as it was checked out, or as in a commit that a branch reaches.
    """
    root = worktree.root
    try:
        record = _Record(*json.loads(_record_file(root).read_bytes()))
    except (OSError, ValueError, TypeError):
        return "Threadtree has no record of making it" if os.path.lexists(root) else None
    git = Path(record.git) if record.git else None
    try:
        if os.path.lexists(root) and stat.S_ISLNK(system.lstat(root).st_mode):
            raise _WouldLose("it has been replaced by a link")
        if git and not user_repositories.is_linked(git, root):
            if root.exists():
                raise _WouldLose("its repository is gone, or does not list it as a worktree")
            git = None
        committed = _check_repository(git) if git else {}
        if root.exists():
            _remove_files(system.any_length(root), git, _checked_files(store, worktree, known, record, committed))
        if git:
            _unregister(git)
        _record_file(root).unlink()
    except _WouldLose as loss:
        return _printable(str(loss))
    except OSError as error:
        return _printable(f"it could not be checked or removed: {cause(error)}")
    return None


def _repository_of(source: Path) -> tuple[Path | None, str]:
    """The git folder of the repository that a folder is part of, and the folder's prefix in it."""
    if git := user_repositories.git_folder(source):
        return git, ""
    above = user_repositories.enclosing(source)
    return above[:2] if above else (None, "")


def _register(source_git: Path, root: Path, undo: ExitStack) -> Path:
    """Makes an empty folder a worktree at the source's HEAD, and gives its git folder."""
    shared = Path(os.path.realpath(source_git / read_text(source_git / "commondir").rstrip("\r\n")))
    branch = f"threadtree/{root.name}"  # With no commit to be detached at, HEAD names a branch that is not yet made.
    if head := _head(source_git):
        _git(source_git, "worktree", "add", "--quiet", "--no-checkout", "--detach", str(root), head)
    elif (shared / "reftable").is_dir():
        _git(source_git, "worktree", "add", "--quiet", "--orphan", "-b", branch, str(root))
    else:  # Git before 2.42 has no `--orphan`. The layout is that of gitrepository-layout(5).
        git = shared / "worktrees" / root.name
        git.mkdir(parents=True)
        undo.callback(_unregister, git)
        for file, text in {
            git / "gitdir": (root / ".git").as_posix(),
            git / "commondir": "../..",
            git / "HEAD": f"ref: refs/heads/{branch}",
            root / ".git": f"gitdir: {git.as_posix()}",
        }.items():
            file.write_bytes(os.fsencode(f"{text}\n"))
        return git
    if not (made := user_repositories.git_folder(root)):
        raise OSError("git did not register it")
    undo.callback(_unregister, git := Path(os.path.realpath(made)))
    return git


def _unregister(git: Path) -> None:
    """Removes one worktree's git folder. `git worktree prune` would also take those of others on an unmounted disk."""
    system.remove_tree(git)
    with suppress(OSError):
        git.parent.rmdir()


def _check_out_the_rest(
    store: SnapshotStore, snapshot: SnapshotId, source: Folder, source_git: Path, prefix: str, target: Folder, git: Path
) -> None:
    """Writes the committed files that the snapshot says nothing of, so that git does not take them as deleted."""
    root = system.any_length(target.path)
    absent = {path: entry for path, entry in _index(git).items() if not os.path.lexists(root / path)}
    tagged = _names(_git(source_git, "-C", str(source.path), "--work-tree=.", "ls-files", "-t", "-z"))
    if sparse := {line[2:] for line in tagged if line.startswith("S ")} & absent.keys():
        listed = b"".join(os.fsencode(path) + b"\0" for path in sparse)
        _git(
            git,
            "-C",
            str(target.path),
            "--work-tree=.",
            "update-index",
            "--skip-worktree",
            "-z",
            "--stdin",
            stdin=listed,
        )
    with store.objects() as objects:
        inside = (path.removeprefix(prefix) for path in absent if path.startswith(prefix))
        uncovered = {prefix + path for path in trees.load(objects, snapshot).uncovered(inside)}
    wanted = {}
    for path, entry in absent.items():
        if path in sparse or any(map(source.hides, [*trees.parents(path), path])):
            continue
        if entry.mode == _SUBMODULE_MODE:
            with suppress(OSError), target.parent_of(f"{path}/", make={}):
                pass
        elif not path.startswith(prefix) or (path in uncovered and source.lstat(path)):
            wanted[path] = entry
    for (path, entry), data in zip(wanted.items(), _blobs(git, [each.oid for each in wanted.values()]), strict=True):
        # What the snapshot put in the way stays.
        with suppress(FileExistsError, NotADirectoryError), target.parent_of(path, make={}) as (parent, name):
            if entry.is_link:
                system.create_link(name, parent, data)
                continue
            mode = 0o777 if entry.mode & stat.S_IXUSR else 0o666
            with system.create_file(name, parent, mode, is_masked=True) as file:
                file.write(data)


def _check_repository(git: Path) -> dict[str, Entry]:
    """Raises if the worktree's git folder holds work. Otherwise gives the files of its HEAD.

    Branches and stashes belong to the whole repository, and outlive the worktree.
    """
    names = {path.name for path in git.iterdir() if not path.name.startswith("sharedindex.")} - _HOLDING_NO_WORK
    if "locked" in names:
        raise _WouldLose("it is locked")
    if "modules" in names:
        raise _WouldLose("it holds the repositories of submodules")
    if names or _git(git, "for-each-ref", "refs/worktree", "refs/bisect", "refs/rewritten"):
        raise _WouldLose("it has refs of its own, or a git command such as a merge or a rebase is unfinished in it")
    committed = {}
    if head := _head(git):
        visited = {head, *_git(git, "rev-list", "--walk-reflogs", "HEAD", "--").decode().split()}
        asked = "".join(f"{each}\n" for each in (*visited, *(f"^{other}" for other in _other_heads(git))))
        reach = ("rev-list", "--max-count=1", "--stdin", "--not", "--branches", "--tags", "--remotes")
        if lost := _git(git, *reach, stdin=asked.encode()):
            raise _WouldLose(f"no branch or tag reaches its commit {lost[:12].decode()}")
        for line in _names(_git(git, "ls-tree", "-r", "-z", "--full-tree", head)):
            mode, _, oid = line.partition("\t")[0].split()
            committed[line.partition("\t")[2]] = Entry(int(mode, 8), oid)
    if _index(git) != committed:
        raise _WouldLose("it has staged changes")
    return committed


def _other_heads(git: Path) -> list[str]:
    others = [git.parent.parent, *(each for each in git.parent.iterdir() if each != git)]
    return [head for each in others if (each / "HEAD").exists() and (head := _head(each, ok=(0, 1, 128)))]


def _checked_files(
    store: SnapshotStore,
    worktree: Worktree,
    known: Sequence[SnapshotId],
    record: _Record,
    committed: Mapping[str, Entry],
) -> list[str]:
    """Every file in the worktree, ignored or not. Raises if one has no copy elsewhere."""
    root, paths = system.any_length(worktree.root), []
    prefix = "".join(f"{name}/" for name in worktree.cwd.relative_to(worktree.root).parts)
    saved: set[tuple[str, Entry | None]] = set()
    with store.objects() as objects:
        previous = trees.EMPTY
        for snapshot in known:
            with suppress(MissingSnapshot):
                tree = trees.load(objects, snapshot).files
                saved.update((prefix + path, file.new) for path, file in trees.compare(objects, previous, tree))
                previous = tree
    for path in _files_in(root, record.git):
        if Path(path).name == ".git":
            raise _WouldLose(f"it holds a repository of its own, at {path}")
        entry = _entry_of(root / path)
        is_kept = entry == tuple(record.files.get(path, ())) or (path, entry) in saved
        if not (is_kept or _is_as_committed(root / path, committed.get(path))):
            raise _WouldLose(f"{path} is new or changed, and is kept nowhere else")
        paths.append(path)
    return paths


def _remove_files(root: Path, git: Path | None, paths: Sequence[str]) -> None:
    """Removes only the files that were checked, so that one written since then stays, and stops the removal."""
    for parent, _, _ in os.walk(root):
        if not os.access(parent, os.W_OK):
            Path(parent).chmod(0o700)
    for path in paths:
        remove_file(root / path)
    for parent, _, _ in os.walk(root, topdown=False):
        if git and parent == str(root) and [each.name for each in root.iterdir()] == [".git"]:
            system.unlink(root / ".git")
        system.rmdir(parent)


def _files_in(root: Path, git: Path | str | None, prefix: str = "") -> Iterator[str]:
    """All but folders and the worktree's own `.git` file. A nested `.git` is given, and not entered."""
    with os.scandir(root / prefix) as found:
        entries = sorted(found, key=lambda entry: entry.name)
    for entry in entries:
        if entry.name != ".git" and stat.S_ISDIR(system.lstat(entry.path).st_mode):
            yield from _files_in(root, git, f"{prefix}{entry.name}/")
        elif not (git and prefix + entry.name == ".git" and entry.is_file(follow_symlinks=False)):
            yield prefix + entry.name


def _entry_of(file: Path, algorithm: str = "sha1") -> Entry:
    """A file's mode and blob id. A special file has no id."""
    found, digest = system.lstat(file), hashlib.new(algorithm, usedforsecurity=False)
    if stat.S_ISLNK(found.st_mode) and (target := system.read_link(file)) is not None:
        digest.update(b"blob %d\0%b" % (len(target), target))
        return Entry(LINK_MODE, digest.hexdigest())
    if not stat.S_ISREG(found.st_mode):
        return Entry(found.st_mode, "")
    digest.update(b"blob %d\0" % found.st_size)
    with file.open("rb") as opened:
        return Entry(found.st_mode, hashlib.file_digest(opened, lambda: digest).hexdigest())


def _is_as_committed(file: Path, committed: Entry | None) -> bool:
    if not committed:
        return False
    entry = _entry_of(file, "sha1" if len(committed.oid) == 40 else "sha256")
    if sys.platform == "win32":  # There git checks out a link or a program as a plain file.
        return entry.oid == committed.oid
    is_executable = [not each.is_link and bool(each.mode & stat.S_IXUSR) for each in (entry, committed)]
    return (entry.oid, entry.is_link, is_executable[0]) == (committed.oid, committed.is_link, is_executable[1])


def _record_file(root: Path) -> Path:
    return root.with_name(f".{root.name}.json")


def _head(git: Path, ok: Sequence[int] = (0, 1)) -> str:
    """The commit that is checked out, or nothing if there is none yet."""
    return _git(git, "rev-parse", "--quiet", "--verify", "HEAD^{commit}", ok=ok).decode().strip()


def _index(git: Path) -> dict[str, Entry]:
    """The staged files. One that is in conflict has no id."""
    entries = {}
    for line in _names(_git(git, "ls-files", "--stage", "--full-name", "-z")):
        fields, _, path = line.partition("\t")
        mode, oid, stage = fields.split()
        entries[path] = Entry(int(mode, 8), oid if stage == "0" else "")
    return entries


def _blobs(git: Path, ids: Sequence[str]) -> Iterator[bytes]:
    for start in range(0, len(ids), _BLOBS_AT_ONCE):
        batch = ids[start : start + _BLOBS_AT_ONCE]
        output = io.BytesIO(_git(git, "cat-file", "--batch", stdin="".join(f"{oid}\n" for oid in batch).encode()))
        for oid in batch:
            if not (size := output.readline().split()[-1]).isdigit():
                raise OSError(f"the repository lacks the object {oid}")
            yield output.read(int(size) + 1)[:-1]


def _git(git: Path, *arguments: str, stdin: bytes = b"", ok: Sequence[int] = (0,)) -> bytes:
    """Runs git in a user's repository, whose configuration is read but can start no program."""
    try:
        return run_git(git, *(word for each in _SETTINGS for word in ("-c", each)), *arguments, stdin=stdin, ok=ok)
    except OSError as error:
        raise OSError(f"git failed: {cause(error).partition(': ')[2] or cause(error)}") from error


def _names(output: bytes) -> list[str]:
    return decoded(output).split("\0")[:-1]


def _printable(text: str) -> str:
    return os.fsencode(text).decode(errors="replace")
