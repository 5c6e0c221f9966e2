"""The tools that keep files open in the context: `open_files`, `close_files` and `grep_files`."""

import shlex
from collections.abc import Callable
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import Any

from anyio import to_thread
from pydantic import Field

from threadtree.protocol.items import CommandExecutionItem
from threadtree.protocol.policy import Policy
from threadtree.server.context.window import OPEN_FILES
from threadtree.server.jsontext import Json
from threadtree.server.tools import grep, open_file_set, paths
from threadtree.server.tools.action import Action, OnOutput, Tool, ToolFault, Workspace
from threadtree.server.tools.arguments import Arguments, PathText, checked, declare
from threadtree.server.tools.looking import answered, followed_by
from threadtree.server.tools.open_file_set import OpenFile, Stretch
from threadtree.server.tools.paths import Target, printable
from threadtree.server.tools.text_files import count_lines, explaining, lines_of, open_text

_MOST_BYTES_PER_CHAR = 4


class _Names(Arguments):
    names: list[PathText] = Field(min_length=1, max_length=1_000, description="Paths")


class _Open(_Names):
    offset: int = Field(default=0, ge=0, description="First line, from 0")
    length: int | None = Field(default=None, ge=1, description="Most lines")
    close_all_others: bool = False


async def _plan_open(given: Json, workspace: Workspace) -> Action:
    call = checked(_Open, given)
    targets = await to_thread.run_sync(_located, call.names, workspace)
    item = _shown_as("open_files", targets, workspace)

    async def run(_: OnOutput) -> CommandExecutionItem:
        counter = await workspace.thread.counter()
        room = open_file_set.room_for(workspace.policy, workspace.context_window, counter)
        if len(targets) > room.files:
            raise ToolFault(f"At most {room.files} files can be open, and this names {len(targets)}. Open fewer.")
        stretches = await to_thread.run_sync(
            lambda: [_stretch(target, call, room.chars) for target in targets], abandon_on_cancel=True
        )
        opened, chars = await to_thread.run_sync(open_file_set.fitted, stretches, room, counter)

        def change(files: list[OpenFile]) -> tuple[list[OpenFile], str]:
            others = [file for file in files if file.path not in {each.path for each in opened}]
            closed = len(others) if call.close_all_others else open_file_set.evicted([*others, *opened], room)
            lines = [f"Opened {stretch.name} ({stretch.extent(chars)})." for stretch in stretches]
            if closed:
                why = "" if call.close_all_others else " to make room, least recently used first"
                lines.append(f"Closed{why}: {_names(others[:closed])}.")
            return [*others[closed:], *opened], "\n".join(lines)

        return answered(item, await _change(workspace, change))

    beyond = " ".join(filter(None, (paths.why_not_read(target, workspace) for target in targets)))
    return Action(item, run, beyond or None, harmless=True, reads=_common_path(targets), state=OPEN_FILES)


async def _plan_close(given: Json, workspace: Workspace) -> Action:
    targets = await to_thread.run_sync(_located, checked(_Names, given).names, workspace)
    item = _shown_as("close_files", targets, workspace)

    def change(files: list[OpenFile]) -> tuple[list[OpenFile], str]:
        named = {printable(target.path): target.given for target in targets}
        if missing := [name for path, name in named.items() if path not in {file.path for file in files}]:
            raise ToolFault(f"Not open: {', '.join(missing)}. Nothing was closed. Open: {_names(files) or 'none'}.")
        closed = [file for file in files if file.path in named]
        return [file for file in files if file.path not in named], f"Closed: {_names(closed)}."

    async def run(_: OnOutput) -> CommandExecutionItem:
        return answered(item, await _change(workspace, change))

    return Action(item, run, harmless=True, state=OPEN_FILES)


async def _plan_grep(given: Json, workspace: Workspace) -> Action:
    hits: list[Path] = []
    search = await grep.plan_search(checked(grep.Grep, given), workspace, hits)

    async def refresh(report: str) -> str:
        hit = set(map(printable, hits))
        return await _change(workspace, lambda files: (sorted(files, key=lambda file: file.path in hit), report))

    return replace(followed_by(search, refresh), state=OPEN_FILES)


async def _change(workspace: Workspace, change: Callable[[list[OpenFile]], tuple[list[OpenFile], str]]) -> str:
    def change_data(data: Any) -> tuple[Any, str]:
        before = open_file_set.files_in(data)
        after, report = change(before)
        return data if after == before else open_file_set.data_of(after), report

    return await workspace.thread.change_state(OPEN_FILES, change_data)


def _located(names: list[str], workspace: Workspace) -> list[Target]:
    """Two names for one file count once."""
    found: dict[Path, Target] = {}
    for name in names:
        with explaining(name):
            target = paths.locate(name, workspace)
        found.setdefault(target.path, target)
    return list(found.values())


def _stretch(target: Target, call: _Open, chars: int) -> Stretch:
    """It holds more than `chars` characters if more were asked for, so that a cut can be told."""
    with explaining(target.given), open_text(target.confirm(), target.given) as file:
        total, text = count_lines(file), ""
        if call.offset >= max(total, 1):
            raise ToolFault(f"{target.given} has {total} lines, so offset {call.offset} is past its end.")
        end = min(call.offset + (call.length or total), total)
        for line in islice(lines_of(file, (chars + 1) * _MOST_BYTES_PER_CHAR), call.offset, end):
            text += line.decode(errors="replace")
            if len(text) > chars:
                break
    return Stretch(printable(target.path), target.name, call.offset, total, text)


def _shown_as(tool: str, targets: list[Target], workspace: Workspace) -> CommandExecutionItem:
    command = shlex.join([tool, *(target.name for target in targets)])
    actions = [{"type": "unknown", "command": command}]
    return CommandExecutionItem(command=command, cwd=str(workspace.cwd), command_actions=actions)


def _common_path(targets: list[Target]) -> Path | None:
    above = (targets[0].path, *targets[0].path.parents)
    return next((path for path in above if all(target.path.is_relative_to(path) for target in targets)), None)


def _names(files: list[OpenFile]) -> str:
    return ", ".join(file.name for file in files)


def _has_tiers(policy: Policy) -> bool:
    return bool(policy.file_tiers)


_OPENS = "Keep text files in view, beside your instructions. The least recently used are closed to make room."
_SEARCHES = "Find lines that match a regular expression. An open file with a match counts as just used."
TOOLS = (
    Tool(declare("open_files", _OPENS, _Open), _plan_open, _has_tiers),
    Tool(declare("close_files", "Take open files out of view.", _Names), _plan_close, _has_tiers),
    Tool(declare("grep_files", _SEARCHES, grep.Grep), _plan_grep, _has_tiers),
)
