"""What the tools that touch only their own thread have in common: they need no permission."""

import shlex
from collections.abc import Awaitable, Callable

from threadtree.protocol.items import CommandExecutionItem
from threadtree.server.tools.action import Action, OnOutput, Workspace
from threadtree.server.tools.looking import answered, as_command


def plan_inward(
    words: list[str], workspace: Workspace, do: Callable[[], Awaitable[str]], state: str | None = None
) -> Action:
    """`words` make the command line that clients are shown."""
    item = as_command(shlex.join(words), workspace)

    async def run(_: OnOutput) -> CommandExecutionItem:
        return answered(item, await do())

    return Action(item, run, harmless=True, state=state)
