"""What the tools that touch only their own thread have in common: they need no permission."""

import shlex
from collections.abc import Awaitable, Callable

from threadtree.protocol.items import CommandExecutionItem
from threadtree.server.tools.action import Action, OnOutput, Workspace
from threadtree.server.tools.looking import answered


def plan_inward(
    words: list[str], workspace: Workspace, do: Callable[[], Awaitable[str]], state: str | None = None
) -> Action:
    """`words` make the command line that clients are shown."""
    command = shlex.join(words)
    item = CommandExecutionItem(
        command=command, cwd=str(workspace.cwd), command_actions=[{"type": "unknown", "command": command}]
    )

    async def run(_: OnOutput) -> CommandExecutionItem:
        return answered(item, await do())

    return Action(item, run, harmless=True, state=state)
