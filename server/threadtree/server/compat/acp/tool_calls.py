"""A tool call as an editor shows it: its title, its kind, the files that it touches, its diffs and its result."""

import re
from pathlib import Path
from typing import Any

from acp import schema

from threadtree.protocol.content import FileUpdateChange
from threadtree.protocol.items import CallItem, CommandExecutionItem, FileChangeItem, McpToolCallItem
from threadtree.server.compat.acp import content, markdown
from threadtree.server.items.content import Image, call_of, parts_of

CallContent = schema.ContentToolCallContent | schema.FileEditToolCallContent
_KINDS = {"read": "read", "listFiles": "read", "search": "search"}
_CHANGE_VERBS = {"add": "Write", "update": "Edit", "delete": "Delete"}
_MAX_OUTPUT_CHARS = 50_000


def fields_of(item: CallItem, cwd: str) -> dict[str, Any]:
    """The fields that `tool_call`, `tool_call_update` and a permission request share."""
    call = call_of(item)
    status = "in_progress" if item.status == "inProgress" else "failed" if call.failed else "completed"
    fields = {"tool_call_id": item.id, "status": status, "raw_input": call.arguments, "title": call.name}
    fields |= {"kind": "other", "content": _result_of(item)} | _particulars(item, cwd)
    return fields | {"title": markdown.one_line(fields["title"])}


def quoted(text: str, *, whole: bool = False) -> schema.ContentToolCallContent:
    if (left_out := len(text) - _MAX_OUTPUT_CHARS) > 0 and not whole:
        half = _MAX_OUTPUT_CHARS // 2
        text = f"{text[:half]}\n[{left_out:,} characters are not shown here]\n{text[-half:]}"
    return schema.ContentToolCallContent(content=content.text(markdown.block(text)))


def _particulars(item: CallItem, cwd: str) -> dict[str, Any]:
    match item:
        case CommandExecutionItem():
            action = item.command_actions[0] if len(item.command_actions) == 1 else {}
            path = action.get("path")
            places = [schema.ToolCallLocation(path=str(Path(item.cwd, path)))] if isinstance(path, str) else []
            return {"title": item.command, "kind": _KINDS.get(str(action.get("type")), "execute"), "locations": places}
        case FileChangeItem() if item.changes:
            shown: list[CallContent] = []
            for change in item.changes:
                shown += _hunks_of(change, cwd) or [quoted(change.diff)]
            return {
                "title": ", ".join(f"{_CHANGE_VERBS[each.kind.type]} {_name(each.path, cwd)}" for each in item.changes),
                "kind": "delete" if all(each.kind.type == "delete" for each in item.changes) else "edit",
                "locations": [location_of(change, cwd) for change in item.changes],
                "content": [*shown, *(_result_of(item) if call_of(item).failed else [])],
            }
        case McpToolCallItem():
            return {"title": f"{item.server}: {item.tool}"}
    return {}


def _name(path: str, cwd: str) -> str:
    return str(Path(path).relative_to(cwd)) if Path(path).is_relative_to(cwd) else path


def _result_of(item: CallItem) -> list[CallContent]:
    return [
        schema.ContentToolCallContent(content=content.image(part.url)) if isinstance(part, Image) else quoted(part)
        for part in ([] if item.status == "inProgress" else parts_of(item))
        if part
    ]


_HUNK_HEAD = re.compile(r"^@@(?: -\d+(?:,\d+)? \+(\d{1,9})\b)?[^\n]*\n", re.MULTILINE)


def _hunks_of(change: FileUpdateChange, cwd: str) -> list[schema.FileEditToolCallContent]:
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
