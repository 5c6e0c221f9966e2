"""The built-in tools for a client that runs its own loop, under the same permissions as in a turn."""

from typing import Any

from threadtree.protocol.calls.tools import (
    ApprovalResponse,
    ThreadToolsCallParams,
    ThreadToolsCallResponse,
    ThreadToolsListParams,
    ThreadToolsListResponse,
)
from threadtree.protocol.methods import Method
from threadtree.server import providers, tools
from threadtree.server.agent import approvals
from threadtree.server.agent.workspace import built_in_specs, workspace_of
from threadtree.server.context.content import call_of, parts_of, text_of
from threadtree.server.context.prompt import Prompt
from threadtree.server.errors import invalid
from threadtree.server.ids import new_id
from threadtree.server.store import marks
from threadtree.server.threads import bounds, places
from threadtree.server.threads.caller import Caller
from threadtree.server.tools.action import ToolFault


async def list_tools(caller: Caller, params: ThreadToolsListParams) -> ThreadToolsListResponse:
    async with caller.core.reading(params.thread_id) as (tx, row):
        specs = built_in_specs(await places.settings_at(tx, row, *marks.SETTINGS))
    specs = [spec for spec in specs if bounds.allows(row, spec.name)]
    request = providers.render(params.format, Prompt(tools=specs), for_sending=False).request
    return ThreadToolsListResponse(tools=request.get("tools", []))


async def call_tool(caller: Caller, params: ThreadToolsCallParams) -> ThreadToolsCallResponse:
    core = caller.core
    async with core.reading(params.thread_id) as (tx, row):
        workspace = workspace_of(core, row, await places.settings_at(tx, row, *marks.SETTINGS))
    offered = tools.offered(workspace.policy)
    if params.tool not in offered:
        raise invalid(f"there is no built-in tool {params.tool[:100]!r}; the tools are {', '.join(offered)}")
    caller.step_aside()

    async def ask(method: Method[Any, Any], question: Any) -> ApprovalResponse:
        answer: ApprovalResponse = await caller.peer.ask(method, question, next(core.hub.request_ids))
        return answer

    try:
        if forbidden := bounds.forbidden(row, params.tool):
            raise ToolFault(forbidden)
        action = await offered[params.tool].plan(tools.as_arguments(params.arguments), workspace)
        await approvals.authorise(core.hub, row, "", new_id(), action, ask)
        item = await action.run(lambda _: None)
    except ToolFault as fault:
        return ThreadToolsCallResponse(success=False, text=str(fault))
    return ThreadToolsCallResponse(success=not call_of(item).failed, text=text_of(parts_of(item)))
