"""Plans and saves a change to a file, for `write` and `edit`: the permission, the diff, the checks and the save."""

import errno
import os
import re
import secrets
import stat
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from io import FileIO
from itertools import islice
from pathlib import Path
from typing import Literal, NamedTuple

from anyio import to_thread

from threadtree.protocol.content import FileChangeKind, FileUpdateChange
from threadtree.protocol.items import FileChangeItem
from threadtree.protocol.limits import MIB
from threadtree.server import private_files
from threadtree.server.errors import ToolFault
from threadtree.server.held_files import may_be_held, retried
from threadtree.server.ids import now_ms
from threadtree.server.jsontext import Json
from threadtree.server.tools.action import Action, Observation, OnOutput, Preview, Workspace
from threadtree.server.tools.files import diffs, observations, paths
from threadtree.server.tools.files.paths import Target, printable
from threadtree.server.tools.files.text_files import explaining, open_text

MAX_FILE_BYTES = 16 * MIB
_BOM = "\ufeff"

Rewrite = Callable[[str | None], tuple[str, str]]
"""From a file's text, or None if there is no file, to its new text and what to tell the model."""


async def plan_change(
    tool: Literal["write", "edit"],
    arguments: Json,
    workspace: Workspace,
    rewrite: Rewrite,
    sketch: tuple[str | None, str],
) -> Action:
    """Plans a change to one file. `sketch` is the text before and after, going by the arguments alone."""
    given = arguments["path"]

    def plan() -> tuple[Target, _Version | None, FileUpdateChange, str | None]:
        """Previews the change.

        The last member is the expected result: empty if the call would fail, None if unknown.
        """
        target = paths.locate(given, workspace)
        version = _version_of(target.path)
        if is_readable := not paths.why_not_read(target, workspace):
            try:
                before = _load(target)[1]
                after, output = rewrite(before)
                return target, version, _change(target, before, after), output
            except (ToolFault, OSError) as error:  # An earlier call of the same reply may yet make it possible.
                is_readable = not may_be_held(error)
        # Whoever approves it must not take replacing a file for adding one.
        replaces = "" if os.path.lexists(target.path) else None
        return target, version, _change(target, sketch[0] or replaces, sketch[1]), "" if is_readable else None

    with explaining(given):
        target, planned_version, change, planned_output = await to_thread.run_sync(plan)

    def apply(seen: list[Observation]) -> FileChangeItem:
        path = target.confirm()
        bom, before = _load(target)
        after, output = rewrite(before)
        if after == before:
            return FileChangeItem(changes=[_change(target, before, after)], output=output)
        if tool == "write" and before is not None and (version := _version_of(path)):
            if version != planned_version or not observations.is_current(seen, before, version.modified_ns / 1e6):
                raise ToolFault(
                    f"{given} has changed since you last saw it, so it was not replaced. "
                    "Read all of it again with the read tool and keep those changes, or use edit."
                )
        # An edit's result says in how many places it was made.
        elif tool == "edit" and planned_output not in (None, output):
            raise ToolFault(f"{given} changed while this call waited, and the edit would differ. Read it again.")
        keep_hard_links = _may_change_hard_links(target, workspace)
        save(path, (bom + after.removeprefix(bom)).encode(errors="surrogateescape"), keep_hard_links=keep_hard_links)
        output += "" if keep_hard_links else " Its hard links beyond the sandbox keep the old content."
        return FileChangeItem(changes=[_change(target, before, after)], output=output)

    async def preview() -> Preview | None:
        nonlocal planned_output
        if planned_output is not None or planned_version is None:
            return None
        if not target.is_credential:
            with suppress(ToolFault, OSError):
                before = (await to_thread.run_sync(_load, target))[1]
                after, output = await to_thread.run_sync(rewrite, before)
                real = await to_thread.run_sync(_change, target, before, after)
                planned_output = output
                removed, added = (real.diff.count(f"\n{mark}") for mark in "-+")
                return Preview(f"Lines removed: {removed}. Lines added: {added}.", [real])
        what = "all of it" if tool == "write" else "every match" if arguments["replace_all"] else "one match"
        return Preview(f"The file cannot be previewed. The call replaces {what}.", None)

    async def run(_: OnOutput) -> FileChangeItem:
        seen = await observations.of_file(workspace, target) if tool == "write" and planned_version else []
        with explaining(given):
            # Each try reads the file afresh, since the program that held it may have changed it.
            item = await to_thread.run_sync(retried, lambda: apply(seen))
        observations.remember(workspace, target.path, observations.of_change(tool, arguments, now_ms()))
        return item

    why_not = paths.why_not_write(target, workspace)
    return Action(FileChangeItem(changes=[change]), run, why_not, writes=target.path, preview=preview)


def is_utf8(text: str) -> bool:
    """Whether a loaded file is valid UTF-8. Invalid bytes are loaded as surrogates."""
    return text.isascii() or not re.search("[\udc80-\udcff]", text)


class _Version(NamedTuple):
    """A file's identity, size and time, which tell whether it has changed."""

    inode: int
    size: int
    modified_ns: int


def _version_of(path: Path) -> _Version | None:
    with suppress(OSError):
        found = path.stat()
        return _Version(found.st_ino, found.st_size, found.st_mtime_ns)
    return None


def _may_change_hard_links(target: Target, workspace: Workspace) -> bool:
    """False if the file has a hard link beyond the sandbox, as those from a package manager's store do."""
    names = target.path.stat().st_nlink if target.path.exists() else 1
    if names == 1 or workspace.sandbox == "danger-full-access" or not target.is_inside:
        return True
    links = private_files.hard_links_under(target.cwd, target.path)
    allowed = (link for link in links if link == target.path or ".git" not in link.relative_to(target.cwd).parts)
    return len(list(islice(allowed, names))) == names


def _load(target: Target) -> tuple[str, str | None]:
    """The BOM, if any, and the text after it. Bytes that are not UTF-8 survive being written back."""
    try:
        with open_text(target.path, target.given) as file:
            data = file.read(MAX_FILE_BYTES + 1)
    except FileNotFoundError:
        return "", None
    if len(data) > MAX_FILE_BYTES:
        raise ToolFault(f"{target.given} is over {MAX_FILE_BYTES // MIB} MiB. Change it with shell.")
    text = data.decode(errors="surrogateescape")
    return _BOM * text.startswith(_BOM), text.removeprefix(_BOM)


def _change(target: Target, before: str | None, after: str) -> FileUpdateChange:
    kind = FileChangeKind(type="add" if before is None else "update")
    diff = after if before is None else diffs.unified(before, after)
    return FileUpdateChange(path=printable(target.path), kind=kind, diff=printable(diff))


def save(path: Path, data: bytes, *, keep_hard_links: bool) -> None:
    """Gives a file new content, keeping its mode, owner, extended attributes and links. Blocks.

    The write is atomic where a new file can be made just like the old one, and in place otherwise.
    """
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        _replace(path, data, like=None)
        return
    old = path.stat()
    # `access` says yes to root, whatever the mode.
    if not (os.access(path, os.W_OK) and old.st_mode & 0o222):
        raise PermissionError(0, "The file is write-protected")
    if old.st_nlink > 1 and not keep_hard_links:
        _replace(path, data, like=old)
        return
    # Only on Linux can Python copy extended attributes and access lists.
    if old.st_nlink == 1 and sys.platform == "linux":
        with suppress(OSError):
            _replace(path, data, like=old)
            return
    _overwrite(path, data, old)


def _replace(path: Path, data: bytes, like: os.stat_result | None) -> None:
    draft = path.with_name(f".threadtree-{secrets.token_hex(8)}")
    try:
        with open(draft, "xb", opener=lambda at, flags: os.open(at, flags, 0o600 if like else 0o666)) as file:
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        if like:
            if hasattr(os, "chown"):
                os.chown(draft, like.st_uid, like.st_gid)
            _copy_attributes(path, draft)
            draft.chmod(stat.S_IMODE(like.st_mode))
        retried(lambda: draft.replace(path))
    finally:
        draft.unlink(missing_ok=True)


def _copy_attributes(source: Path, draft: Path) -> None:
    if sys.platform == "linux":
        wanted, inherited = _attributes_of(source), _attributes_of(draft)
        for name in inherited.keys() - wanted.keys():
            os.removexattr(draft, name)
        for name, value in wanted.items() - inherited.items():
            os.setxattr(draft, name, value)


def _attributes_of(path: Path) -> dict[str, bytes]:
    try:
        names = os.listxattr(path)
    except OSError:  # The file system has none.
        return {}
    return {name: os.getxattr(path, name) for name in names}


def _overwrite(path: Path, data: bytes, old: os.stat_result) -> None:
    """Writes in place. The file grows first, so that a full disk is found before any old content is gone."""
    with path.open("r+b", buffering=0) as file, _claimed(file, old.st_size, len(data)):

        def write(start: int, end: int) -> None:
            file.seek(start)
            while start < end:
                start += file.write(data[start:end])

        try:
            write(old.st_size, len(data))
            os.fsync(file.fileno())
        except OSError:
            file.truncate(old.st_size)
            raise
        write(0, min(old.st_size, len(data)))
        file.truncate(len(data))
        os.fsync(file.fileno())
    if path.stat().st_mode != old.st_mode:  # Writing clears the set-id bits.
        with suppress(OSError):
            path.chmod(stat.S_IMODE(old.st_mode))


@contextmanager
def _claimed(file: FileIO, old_size: int, new_size: int) -> Iterator[None]:
    """On Windows, fails before anything is written if another program's hold on the file would stop a write halfway.

    A lock on some of its bytes would, and so would a mapping into memory, under which a file cannot be shortened.
    """
    with ExitStack() as stack:
        if sys.platform == "win32":
            import msvcrt

            locked = max(old_size, new_size, 1)
            msvcrt.locking(file.fileno(), msvcrt.LK_NBLCK, locked)
            stack.callback(msvcrt.locking, file.fileno(), msvcrt.LK_UNLCK, locked)
            stack.callback(file.seek, 0)
            if new_size < old_size:
                try:
                    file.truncate(new_size)
                except OSError as error:
                    raise PermissionError(errno.EACCES, error.strerror) from None
        yield
