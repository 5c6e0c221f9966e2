"""The methods on the tree."""

from threadtree.protocol import methods
from threadtree.protocol.calls.tree import ThreadTreeReadParams, ThreadTreeReadResponse
from threadtree.server.api.route import route
from threadtree.server.threads import branch_summaries, branches, moving
from threadtree.server.threads.caller import Caller


async def read_tree(caller: Caller, params: ThreadTreeReadParams) -> ThreadTreeReadResponse:
    async with caller.core.reading(params.thread_id) as (tx, row):
        return await branches.branches_page(tx, row, params)


ROUTES = [
    route(methods.THREAD_TREE_READ, read_tree),
    route(methods.THREAD_NAVIGATE, moving.navigate),
    route(methods.THREAD_REVERT, moving.revert),
    route(methods.THREAD_BRANCH_SUMMARY, branch_summaries.branch_summary),
]
