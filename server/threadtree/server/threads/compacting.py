"""A compaction that a client asks for, and its undoing."""

import anyio

from threadtree.protocol.calls.context import (
    ThreadCompactParams,
    ThreadCompactResponse,
    ThreadCompactUndoParams,
    ThreadCompactUndoResponse,
)
from threadtree.protocol.items import ContextCompactionItem, ContextEditItem
from threadtree.server.context.window import Window
from threadtree.server.errors import Refusal
from threadtree.server.store import segments
from threadtree.server.store.threads import ThreadRow
from threadtree.server.threads import places, summaries
from threadtree.server.threads.caller import Caller
from threadtree.server.threads.compaction import Cause
from threadtree.server.threads.conversation import Conversation
from threadtree.server.threads.core import check_unmoved
from threadtree.server.threads.fitting import Fitter
from threadtree.server.threads.summaries import Summary
from threadtree.server.threads.writer import Writer


async def compact(caller: Caller, params: ThreadCompactParams) -> ThreadCompactResponse:
    core, summary, kept_depth = caller.core, summaries.supplied(params.summary), None
    async with core.previewing(params, ThreadCompactResponse) as (tx, row, first_result):
        if first_result:
            return first_result
        window = await core.windows.read(tx, row)
        if kept_id := params.first_kept_item_id:
            path = await segments.path_to(tx, row.tree_id, row.leaf)
            kept_depth = (await places.positions_on(tx, row, path, [kept_id]))[kept_id].depth
            if kept_depth < window.entries[0].depth:
                message = f"item {kept_id} is behind the compaction in force; undo that first, or keep a later item"
                raise Refusal("conflict", message, item_ids=[kept_id])
    if (item := await requested(caller, row, window, params.instructions, summary, kept_depth)) is None:
        raise Refusal("conflict", "there is nothing before the cut to compact", thread_id=row.id)

    async def work(writer: Writer) -> ThreadCompactResponse:
        check_unmoved(writer.thread, row.leaf_id)
        return ThreadCompactResponse(item=await Conversation(writer).add(item), revision=writer.revision)

    return await core.commit(params, ThreadCompactResponse, work)


async def requested(
    caller: Caller,
    thread: ThreadRow,
    window: Window,
    instructions: str | None,
    summary: Summary | None = None,
    kept_depth: int | None = None,
) -> ContextCompactionItem | None:
    """The compaction, not yet stored. None if it would replace nothing."""
    fitter = Fitter(caller, thread.id, await caller.core.counters.best())
    view = await anyio.to_thread.run_sync(fitter.view, window)
    planner = await fitter.planner(view)
    cut = planner.requested_cut(kept_depth, latest=thread.open_depth)
    if not cut.replaced_tokens:
        return None
    item, _ = await fitter.compacted(view, planner.size, cut, Cause("manual", thread.leaf_id, instructions, summary))
    return item


async def undo(caller: Caller, params: ThreadCompactUndoParams) -> ThreadCompactUndoResponse:
    async def work(writer: Writer) -> ThreadCompactUndoResponse:
        compaction = (await caller.core.windows.read(writer.tx, writer.thread)).compaction
        if compaction is None:
            raise Refusal("conflict", "no compaction is in force on this thread", thread_id=params.thread_id)
        item = await Conversation(writer).add(ContextEditItem(action="exclude", target_ids=[compaction.item.id]))
        return ThreadCompactUndoResponse(item=item, revision=writer.revision)

    return await caller.core.commit(params, ThreadCompactUndoResponse, work)
