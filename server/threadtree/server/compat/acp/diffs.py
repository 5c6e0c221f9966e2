"""A stored change as the old and new text that an editor draws: one pair for each hunk."""

import re
from pathlib import Path

from acp import schema

from threadtree.protocol.content import FileUpdateChange

_HUNK_HEAD = re.compile(r"^@@(?: -\d+(?:,\d+)? \+(\d+))?[^\n]*\n", re.MULTILINE)


def texts_of(change: FileUpdateChange, cwd: str) -> list[schema.FileEditToolCallContent]:
    """Empty for an update that has no hunks."""
    path = _path_of(change, cwd)
    if change.kind.type == "add":
        return [schema.FileEditToolCallContent(path=path, new_text=change.diff)]
    if change.kind.type == "delete":
        return [schema.FileEditToolCallContent(path=path, old_text=change.diff, new_text="")]
    return [
        schema.FileEditToolCallContent(path=path, old_text=_side(hunk, "-"), new_text=_side(hunk, "+"))
        for hunk in _HUNK_HEAD.split(change.diff)[2::2]
    ]


def location_of(change: FileUpdateChange, cwd: str) -> schema.ToolCallLocation:
    head = _HUNK_HEAD.search(change.diff) if change.kind.type == "update" else None
    return schema.ToolCallLocation(path=_path_of(change, cwd), line=int(head[1]) if head and head[1] else None)


def _path_of(change: FileUpdateChange, cwd: str) -> str:
    return str(Path(cwd, change.kind.move_path or change.path))


def _side(hunk: str, sign: str) -> str:
    lines: list[str] = []
    taken = False
    for line in hunk.removesuffix("\n").split("\n"):
        if line.startswith("\\") and taken:  # "\ No newline at end of file" is about the line before it.
            lines[-1] = lines[-1].removesuffix("\n")
        if taken := line[:1] in (sign, " ", ""):
            lines.append(line[1:] + "\n")
    return "".join(lines)
