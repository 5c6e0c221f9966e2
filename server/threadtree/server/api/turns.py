"""The methods that run a model or a tool."""

from threadtree.protocol import methods
from threadtree.protocol.calls.tools import ThreadToolsCallParams, ThreadToolsCallResponse
from threadtree.server.agent import direct_calls, spawning, turns
from threadtree.server.api.route import route
from threadtree.server.threads import bounds
from threadtree.server.threads.caller import Caller


async def call_tool(caller: Caller, params: ThreadToolsCallParams) -> ThreadToolsCallResponse:
    async with caller.core.reading(params.thread_id) as (_, row):
        if refusal := bounds.forbidden(row, params.tool):
            return ThreadToolsCallResponse(success=False, text=refusal)
    return await direct_calls.call_tool(caller, params)


ROUTES = [
    route(methods.TURN_START, turns.start),
    route(methods.TURN_STEER, turns.steer),
    route(methods.TURN_INTERRUPT, turns.interrupt),
    route(methods.THREAD_COMPACT_START, turns.start_compaction),
    route(methods.THREAD_TOOLS_LIST, direct_calls.list_tools),
    route(methods.THREAD_TOOLS_CALL, call_tool),
    route(methods.THREAD_SPAWN, spawning.spawn),
]
