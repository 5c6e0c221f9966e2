"""The `shell` tool: a command line, in the sandbox unless it was approved to leave it."""

import os
import re
import shutil
import sys
from pathlib import Path

from anyio import to_thread
from pydantic import Field

from threadtree.protocol.items import CommandExecutionItem
from threadtree.server.jsontext import Json
from threadtree.server.tools import paths, processes, sandbox
from threadtree.server.tools.action import Action, OnOutput, Tool, ToolFault, Workspace
from threadtree.server.tools.arguments import Arguments, SystemText, checked, declare
from threadtree.server.tools.looking import as_command
from threadtree.server.tools.text_files import explaining

_MOST_SECONDS = 3_600
_MOST_CHARS = 1 << 20
_SECRET_NAME = re.compile(
    r"THREADTREE_.*|.*_API_KEY|ANTHROPIC_\w*TOKEN|OPENAI_\w*KEY|AWS_BEARER_TOKEN_BEDROCK|HF_TOKEN"
)


class _Shell(Arguments):
    command: SystemText
    timeout: float | None = Field(default=None, gt=0, allow_inf_nan=False, description="Seconds")
    outside_sandbox_reason: str | None = Field(
        default=None, max_length=2_000, description="Only to ask the user for network or wider write access"
    )


class _Output:
    """Streams the output up to the limit, and keeps its two ends."""

    def __init__(self, on_output: OnOutput) -> None:
        self._on_output = on_output
        self._start: list[str] = []
        self._beyond = ""
        self._length = 0

    def add(self, text: str) -> None:
        room = max(0, _MOST_CHARS - self._length)
        self._length += len(text)
        if within := text[:room]:
            self._start.append(within)
            self._on_output(within)
        self._beyond = (self._beyond + text[room:])[-_MOST_CHARS // 2 :]

    def text(self) -> str:
        start, half = "".join(self._start), _MOST_CHARS // 2
        if not self._beyond:
            return start
        marker = f"[{self._length - _MOST_CHARS} characters of output are left out here.]"
        return f"{start[:half]}\n{marker}\n{(start + self._beyond)[-half:]}"


async def _plan(given: Json, workspace: Workspace) -> Action:
    call = checked(_Shell, given)
    if not call.command.strip():
        raise ToolFault("The command is empty.")
    seconds = min(call.timeout or workspace.command_timeout, max(_MOST_SECONDS, workspace.command_timeout))
    bubblewrap, beyond_sandbox = await _confinement(call, workspace)
    item = as_command(call.command, workspace)

    def command_line() -> list[str]:
        cwd = paths.real(workspace.cwd)
        if not cwd.is_dir():
            raise ToolFault(f"The working folder {workspace.cwd} does not exist.")
        command = _in_shell(call.command)
        writable = workspace.sandbox == "workspace-write"
        return sandbox.confined(bubblewrap, command, cwd, writable=writable) if bubblewrap else command

    async def run(on_output: OnOutput) -> CommandExecutionItem:
        output = _Output(on_output)
        with explaining("The command could not start"):
            command = await to_thread.run_sync(command_line)
            code = await processes.run(command, workspace.cwd, _environment(workspace), seconds, output.add)
        text = output.text()
        if code is None:
            text = "\n".join(filter(None, [text, f"[Stopped at the time limit of {seconds:g} s.]"]))
        status = "completed" if code == 0 else "failed"
        return item.model_copy(update={"status": status, "aggregated_output": text, "exit_code": code})

    return Action(item, run, beyond_sandbox, reads=Path(workspace.cwd.anchor))


async def _confinement(call: _Shell, workspace: Workspace) -> tuple[str | None, str | None]:
    """The program that confines the command, or else why it needs approval, if it does."""
    if workspace.sandbox == "danger-full-access":
        return None, None
    if reason := (call.outside_sandbox_reason or "").strip():
        return None, f"The command asks to run outside the sandbox: {reason.rstrip('.')}."
    if program := await to_thread.run_sync(sandbox.bubblewrap):
        return program, None
    return None, "The command would run without a sandbox, because bubblewrap is missing or does not work here."


def _in_shell(command: str) -> list[str]:
    if sys.platform == "win32":
        return ["powershell", "-NoProfile", "-NonInteractive", "-Command", command]
    return [shutil.which("bash") or "/bin/sh", "-c", "--", command]


def _environment(workspace: Workspace) -> dict[str, str]:
    secret = {name.upper() for name in workspace.secret_variables}
    return {
        name: value
        for name, value in os.environ.items()
        if name.upper() not in secret and not _SECRET_NAME.fullmatch(name.upper())
    }


TOOL = Tool(declare("shell", "Run a command in the working folder. Background processes end with it.", _Shell), _plan)
