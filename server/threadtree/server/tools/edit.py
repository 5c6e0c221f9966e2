"""The `edit` tool: replaces exact text in a file."""

import re
from functools import partial

from pydantic import Field

from threadtree.server.jsontext import Json
from threadtree.server.tools.action import Action, Tool, ToolFault, Workspace
from threadtree.server.tools.arguments import Arguments, PathText, checked, declare
from threadtree.server.tools.changing import plan_change, with_line_ends_of

_LINE_END = r"(?:\r\n|(?<!\r)\n)"


class _Edit(Arguments):
    path: PathText
    old_text: str = Field(min_length=1)
    new_text: str
    replace_all: bool = False


async def _plan(given: Json, workspace: Workspace) -> Action:
    call = checked(_Edit, given)
    if call.old_text == call.new_text:
        raise ToolFault("old_text and new_text are the same, so there is nothing to change.")
    return await plan_change(call.path, workspace, partial(_rewrite, call), (call.old_text, call.new_text))


def _rewrite(call: _Edit, before: str | None) -> tuple[str, str]:
    if before is None:
        raise ToolFault(f"{call.path} does not exist. Use write to create it.")
    # `read` shows every line end as LF, so either kind matches, and the other lines keep theirs.
    old = re.compile(_LINE_END.join(map(re.escape, re.split(r"\r?\n", call.old_text))))
    first = old.search(before)
    if not first:
        raise ToolFault(f"old_text is not in {call.path}. Read the file and copy the text exactly, spaces included.")
    if not call.replace_all and old.search(before, first.start() + 1):
        raise ToolFault(f"old_text is in {call.path} more than once. Include more around it, or set replace_all.")
    new = with_line_ends_of(before, call.new_text)
    after, count = old.subn(lambda _: new, before)
    return after, f"Edited {call.path}" + (f" in {count} places." if count > 1 else ".")


TOOL = Tool(
    declare("edit", "Replace exact text in a file. old_text must occur once, unless replace_all.", _Edit), _plan
)
