"""Stores what the server adds to a thread's requests, so that the path alone decides their prefix."""

from threadtree.protocol.content import ToolSpec
from threadtree.protocol.items import SettingsItem
from threadtree.server.agent import spawn_tool
from threadtree.server.agent.workspace import built_in_specs, environment_of
from threadtree.server.context.content import qualified
from threadtree.server.providers import endpoints
from threadtree.server.store import marks
from threadtree.server.store.threads import ThreadRow
from threadtree.server.threads import bounds, overrides, places
from threadtree.server.threads.conversation import Conversation
from threadtree.server.threads.core import Core
from threadtree.server.threads.writer import Writer


async def equip(core: Core, writer: Writer, effort: str | None = None) -> None:
    await overrides.read_bootstrap(core, writer)
    await writer.flush()
    settings = await places.settings_at(writer.tx, writer.thread, *marks.SETTINGS)
    endpoints.require(core.config, settings.model, settings.model_provider)
    await Conversation(writer).configure(
        settings,
        effort=effort,
        built_in_tools=offered(core, writer.thread, settings),
        environment=environment_of(writer.thread, settings),
    )


def offered(core: Core, thread: ThreadRow, settings: SettingsItem) -> list[ToolSpec]:
    policy = core.limits_of(settings)[0]
    specs = built_in_specs(settings)
    taken = any(qualified(tool.namespace, tool.name) == spawn_tool.NAME for tool in settings.tools or ())
    spawning = [spawn_tool.spec(policy)] if policy.spawn_modes and not taken else []
    # A fork is told of the same tools as its parent, even those that it may not call, to share the prompt cache.
    if (limits := bounds.of(thread)) and limits.mode == "fork":
        return specs + spawning
    depth, max_depth = bounds.depths(thread, policy)
    return [spec for spec in specs + (spawning if depth < max_depth else []) if bounds.allows(thread, spec.name)]
