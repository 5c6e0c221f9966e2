"""What the server adds to a thread in order to run it: built-in tools, and a word on where it is working."""

import sys
from pathlib import Path

from threadtree.protocol.content import ToolSpec
from threadtree.protocol.items import SettingsItem
from threadtree.server import tools
from threadtree.server.context.content import qualified
from threadtree.server.providers import endpoints
from threadtree.server.store.threads import ThreadRow
from threadtree.server.threads.core import Core
from threadtree.server.tools.action import Workspace

_DEFAULT_ROLE = (
    "You are a careful assistant who works in the user's project through tools. Look at files before you change them, "
    "make the smallest change that does the job, and check it. Finish with a short, plain account of what you did."
)


def workspace_of(core: Core, thread: ThreadRow, settings: SettingsItem) -> Workspace:
    return Workspace(
        cwd=Path(thread.cwd),
        sandbox=thread.sandbox,
        policy=core.limits_of(settings)[0],
        command_timeout=core.config.command_timeout,
        secret_variables=endpoints.key_variables(core.config) | {"THREADTREE_TOKEN"},
    )


def built_in_specs(settings: SettingsItem) -> list[ToolSpec]:
    """A client's tool takes the place of a built-in one with its name."""
    taken = {qualified(tool.namespace, tool.name) for tool in settings.tools or ()}
    return [tool.spec for tool in tools.BUILT_IN.values() if tool.spec.name not in taken]


def environment_of(thread: ThreadRow, settings: SettingsItem) -> str:
    """It is in every request's prefix, so it holds nothing that changes by itself, such as the time."""
    place = f"The working folder is {thread.cwd}, on {sys.platform}."
    return place if settings.instructions else f"{_DEFAULT_ROLE}\n\n{place}"
