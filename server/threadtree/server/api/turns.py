"""The methods that run a model or a tool."""

from threadtree.protocol import methods
from threadtree.server.agent import direct_calls, spawning, turns
from threadtree.server.api.route import route

ROUTES = [
    route(methods.TURN_START, turns.start),
    route(methods.TURN_STEER, turns.steer),
    route(methods.TURN_INTERRUPT, turns.interrupt),
    route(methods.THREAD_COMPACT_START, turns.start_compaction),
    route(methods.THREAD_TOOLS_LIST, direct_calls.list_tools),
    route(methods.THREAD_TOOLS_CALL, direct_calls.call_tool),
    route(methods.THREAD_SPAWN, spawning.spawn),
]
