"""The `write` tool: a whole file."""

from threadtree.server.jsontext import Json
from threadtree.server.tools.action import Action, Tool, Workspace
from threadtree.server.tools.arguments import Arguments, PathText, checked, declare
from threadtree.server.tools.changing import plan_change, with_line_ends_of


class _Write(Arguments):
    path: PathText
    content: str


async def _plan(given: Json, workspace: Workspace) -> Action:
    call = checked(_Write, given)

    def rewrite(before: str | None) -> tuple[str, str]:
        if before is None:
            return call.content, f"Created {call.path}."
        return with_line_ends_of(before, call.content), f"Replaced the content of {call.path}."

    return await plan_change(call.path, workspace, rewrite, (None, call.content))


TOOL = Tool(declare("write", "Create a file, or replace all of its content.", _Write), _plan)
