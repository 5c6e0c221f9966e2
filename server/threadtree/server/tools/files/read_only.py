"""Plans the calls that only read files: their permission, and the command that clients see them as."""

import shlex
from collections.abc import Awaitable, Callable
from dataclasses import replace
from pathlib import Path

from anyio import to_thread

from threadtree.protocol.items import CallItem, CommandExecutionItem
from threadtree.server.held_files import retried
from threadtree.server.tools.action import Action, OnOutput, Workspace, answered
from threadtree.server.tools.files import paths
from threadtree.server.tools.files.paths import printable
from threadtree.server.tools.files.text_files import explaining


async def plan_read_only(
    words: list[str], shown_as: dict[str, str], given: str, workspace: Workspace, read: Callable[[Path], str]
) -> Action:
    """Plans a read of one path. `words` and the path make the command line; `shown_as` starts its `commandActions`."""
    with explaining(given):
        target = await to_thread.run_sync(paths.locate, given, workspace)
    shown = target.name
    command = shlex.join([*words, shown])
    where = {"name": printable(target.path.name), "path": printable(target.path)}
    described = {**shown_as, "command": command, **(where if shown_as["type"] == "read" else {"path": shown})}
    item = CommandExecutionItem(command=command, cwd=str(workspace.cwd), command_actions=[described])

    def attempt() -> str:
        return printable(read(target.confirm()))

    async def run(_: OnOutput) -> CommandExecutionItem:
        with explaining(given):
            text = await to_thread.run_sync(retried, attempt, abandon_on_cancel=True)
        return answered(item, text)

    return Action(item, run, paths.why_not_read(target, workspace), harmless=True, reads=target.path)


def followed_by(read: Action, revise: Callable[[str], Awaitable[str]]) -> Action:
    """Adds a step to an action: `revise` takes its output, and returns the result or raises `ToolFault`."""

    async def run(on_output: OnOutput) -> CallItem:
        item = await read.run(on_output)
        assert isinstance(item, CommandExecutionItem)
        return answered(item, await revise(item.aggregated_output or ""))

    return replace(read, run=run)
