"""What the tools that only read have in common: their permission, and being shown as a command."""

import shlex
from collections.abc import Callable
from pathlib import Path

from anyio import to_thread

from threadtree.protocol.items import CommandExecutionItem
from threadtree.server.tools import paths
from threadtree.server.tools.action import Action, OnOutput, Workspace
from threadtree.server.tools.paths import printable
from threadtree.server.tools.text_files import explaining


async def plan_look(
    words: list[str], shown_as: dict[str, str], given: str, workspace: Workspace, look: Callable[[Path], str]
) -> Action:
    """`words` and the path make the command line, and `shown_as` starts its entry in `commandActions`."""
    with explaining(given):
        target = await to_thread.run_sync(paths.locate, given, workspace)
    # Whoever approves it must see where the path really leads.
    shown = printable(target.path.relative_to(target.cwd) if target.is_inside else target.path)
    command = shlex.join([*words, shown])
    where = {"name": printable(target.path.name), "path": printable(target.path)}
    described = {**shown_as, "command": command, **(where if shown_as["type"] == "read" else {"path": shown})}
    item = CommandExecutionItem(command=command, cwd=str(workspace.cwd), command_actions=[described])

    async def run(_: OnOutput) -> CommandExecutionItem:
        with explaining(given):
            text = await to_thread.run_sync(lambda: printable(look(target.confirm())), abandon_on_cancel=True)
        return item.model_copy(update={"status": "completed", "aggregated_output": text, "exit_code": 0})

    return Action(item, run, paths.why_not_read(target, workspace), harmless=True, reads=target.path)
