"""What the tools that change a file have in common: their permission, the diff, and replacing the file in one step."""

import os
import secrets
import stat
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from anyio import to_thread

from threadtree.protocol.content import FileChangeKind, FileUpdateChange
from threadtree.protocol.items import FileChangeItem
from threadtree.protocol.limits import MIB
from threadtree.server.tools import diffs, paths
from threadtree.server.tools.action import Action, OnOutput, ToolFault, Workspace
from threadtree.server.tools.paths import Target, printable
from threadtree.server.tools.text_files import explaining, open_text

_MOST_BYTES = 16 * MIB
_BOM = "\ufeff"

Rewrite = Callable[[str | None], tuple[str, str]]
"""From a file's text, or None if there is no file, to its new text and what to tell the model."""


async def plan_change(given: str, workspace: Workspace, rewrite: Rewrite, sketch: tuple[str | None, str]) -> Action:
    """`sketch` is the text before and after, going by the arguments alone."""

    def plan() -> tuple[Target, FileUpdateChange]:
        target = paths.locate(given, workspace)
        if not paths.why_not_read(target, workspace):
            # An earlier call of the same reply may yet make it possible.
            with suppress(ToolFault, OSError):
                before = _load(target)[1]
                return target, _change(target, before, rewrite(before)[0])
        # Whoever approves it must not take replacing a file for adding one.
        replaces = "" if os.path.lexists(target.path) else None
        return target, _change(target, sketch[0] or replaces, sketch[1])

    def apply() -> FileChangeItem:
        path = target.confirm()
        bom, before = _load(target)
        after, output = rewrite(before)
        if after != before:
            _replace(path, (bom + after.removeprefix(bom)).encode(errors="surrogateescape"))
        return FileChangeItem(changes=[_change(target, before, after)], output=output)

    async def run(_: OnOutput) -> FileChangeItem:
        with explaining(given):
            return await to_thread.run_sync(apply)

    with explaining(given):
        target, change = await to_thread.run_sync(plan)
    return Action(FileChangeItem(changes=[change]), run, paths.why_not_write(target, workspace), writes=target.path)


def with_line_ends_of(model: str, text: str) -> str:
    mostly_crlf = 2 * model.count("\r\n") > model.count("\n")
    return text.replace("\r\n", "\n").replace("\n", "\r\n") if mostly_crlf else text


def _load(target: Target) -> tuple[str, str | None]:
    """The BOM, if any, and the text after it. Bytes that are not UTF-8 survive being written back."""
    try:
        with open_text(target.path, target.given) as file:
            data = file.read(_MOST_BYTES + 1)
    except FileNotFoundError:
        return "", None
    if len(data) > _MOST_BYTES:
        raise ToolFault(f"{target.given} is over {_MOST_BYTES // MIB} MiB. Change it with shell.")
    text = data.decode(errors="surrogateescape")
    return _BOM * text.startswith(_BOM), text.removeprefix(_BOM)


def _change(target: Target, before: str | None, after: str) -> FileUpdateChange:
    kind = FileChangeKind(type="add" if before is None else "update")
    diff = after if before is None else diffs.unified(before, after)
    return FileUpdateChange(path=printable(target.path), kind=kind, diff=printable(diff))


def _replace(path: Path, data: bytes) -> None:
    old = path.stat() if path.exists() else None
    if old and not os.access(path, os.W_OK):
        raise PermissionError(0, "The file is write-protected")
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".threadtree-{secrets.token_hex(8)}")
    try:
        with open(draft, "xb", opener=lambda at, flags: os.open(at, flags, 0o600 if old else 0o666)) as file:
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        if old:
            if hasattr(os, "chown"):
                with suppress(OSError):
                    os.chown(draft, old.st_uid, old.st_gid)
            draft.chmod(stat.S_IMODE(old.st_mode))
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
