"""The `read` tool: a stretch of a text file."""

from functools import partial
from itertools import islice
from pathlib import Path

from pydantic import Field

from threadtree.protocol.policy import Policy
from threadtree.server.jsontext import Json
from threadtree.server.tools import read_limits
from threadtree.server.tools.action import Action, Tool, ToolFault, Workspace
from threadtree.server.tools.arguments import Arguments, PathText, checked, declare
from threadtree.server.tools.looking import plan_look
from threadtree.server.tools.text_files import count_lines, lines_of, open_text


class _Read(Arguments):
    path: PathText
    offset: int = Field(default=1, ge=1, description="First line, from 1")
    limit: int | None = Field(default=None, ge=1, description="Most lines")


async def _plan(given: Json, workspace: Workspace) -> Action:
    call = checked(_Read, given)
    return await plan_look(["read"], {"type": "read"}, call.path, workspace, partial(_read, call, workspace.policy))


def _read(call: _Read, policy: Policy, path: Path) -> str:
    with open_text(path, call.path) as file:
        total = count_lines(file)
        if total == 0:
            return "[The file is empty.]"
        if call.offset > total:
            raise ToolFault(f"{call.path} ends at line {total}, before offset {call.offset}.")
        lines = islice(lines_of(file, policy.read_max_bytes), call.offset - 1, None)
        return read_limits.excerpt(lines, call.offset, total, call.limit, policy)


TOOL = Tool(declare("read", "Read a text file. A long one comes in parts.", _Read), _plan)
