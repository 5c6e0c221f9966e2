"""Moving a thread's leaf, and telling one branch what happened on another."""

from typing import Literal

from threadtree.protocol import methods
from threadtree.protocol.calls.hooks import HookBeforeNavigateParams
from threadtree.protocol.calls.tree import (
    ThreadBranchSummaryParams,
    ThreadBranchSummaryResponse,
    ThreadNavigateParams,
    ThreadNavigateResponse,
    ThreadRevertParams,
    ThreadRevertResponse,
)
from threadtree.protocol.items import BranchSummaryItem
from threadtree.protocol.notifications import MoveReason
from threadtree.server.context.budget import branch_summary_tokens
from threadtree.server.context.material import Material
from threadtree.server.context.prompt import Step
from threadtree.server.context.view import branch_steps
from threadtree.server.errors import Refusal, invalid
from threadtree.server.store import items, marks, segments
from threadtree.server.store.segments import Path, Position
from threadtree.server.store.threads import ThreadRow
from threadtree.server.store.transaction import Tx
from threadtree.server.threads import history, hooks, places, summaries
from threadtree.server.threads.caller import Caller
from threadtree.server.threads.conversation import Conversation
from threadtree.server.threads.core import check_unmoved
from threadtree.server.threads.summaries import Summary
from threadtree.server.threads.writer import Writer


async def navigate(caller: Caller, params: ThreadNavigateParams) -> ThreadNavigateResponse:
    if bool(params.item_id) == bool(params.to_root):
        raise invalid("give either itemId or toRoot: true")
    core, summary, left_id = caller.core, summaries.supplied(params.summary), None
    wants_summary = bool(params.summarize and not summary)
    if wants_summary or hooks.listeners(caller, methods.HOOK_BEFORE_NAVIGATE):
        async with core.previewing(params, ThreadNavigateResponse) as (tx, row, first_result):
            if first_result:
                return first_result
            path, left_id = await segments.path_to(tx, row.tree_id, row.leaf), row.leaf_id
            target = await segments.path_to(tx, row.tree_id, await _target(tx, row, params))
            steps = await _steps_after(tx, path, path.meets(target)) if wants_summary else []
            asked = await _hook_params(tx, row, path, target, "navigate", bool(steps), params.instructions)
        offered = summaries.offered(await hooks.ask(caller, methods.HOOK_BEFORE_NAVIGATE, asked))
        if steps:
            summary = offered or await _summarise(caller, row, steps, params.instructions)

    async def work(writer: Writer) -> ThreadNavigateResponse:
        from_id = writer.thread.leaf_id
        check_unmoved(writer.thread, left_id or from_id)
        conversation = await move(writer, await _target(writer.tx, writer.thread, params), "navigate")
        item = await conversation.add(_item(summary, from_id)) if summary else None
        return ThreadNavigateResponse(
            leaf_id=writer.thread.leaf_id, item=item, aborted_item_ids=conversation.aborted, revision=writer.revision
        )

    return await core.commit(params, ThreadNavigateResponse, work)


async def revert(caller: Caller, params: ThreadRevertParams) -> ThreadRevertResponse:
    left_id = None
    if hooks.listeners(caller, methods.HOOK_BEFORE_NAVIGATE):
        async with caller.core.previewing(params, ThreadRevertResponse) as (tx, row, first_result):
            if first_result:
                return first_result
            path, left_id = await segments.path_to(tx, row.tree_id, row.leaf), row.leaf_id
            turn = await places.turn_on(tx, row, path, params.before_turn_id)
            asked = await _hook_params(tx, row, path, Path(row.tree_id, path.between(0, turn.depth - 1)), "revert")
        await hooks.ask(caller, methods.HOOK_BEFORE_NAVIGATE, asked)

    async def work(writer: Writer) -> ThreadRevertResponse:
        path, row = await writer.path(), writer.thread
        check_unmoved(row, left_id or row.leaf_id)
        turn = await places.turn_on(writer.tx, row, path, params.before_turn_id)
        conversation = await move(writer, path.at(turn.depth - 1), "revert")
        await caller.core.finish(writer)
        return ThreadRevertResponse(
            thread=caller.core.describe(row),
            aborted_item_ids=conversation.aborted,
            revision=row.revision,
            **history.cursors_at(row),
        )

    return await caller.core.commit(params, ThreadRevertResponse, work)


async def move(writer: Writer, target: Position, reason: MoveReason) -> Conversation:
    conversation = Conversation(writer)
    if target != writer.thread.leaf:
        conversation.interrupt()
        await writer.move_to(target, reason)
    return conversation


async def branch_summary(caller: Caller, params: ThreadBranchSummaryParams) -> ThreadBranchSummaryResponse:
    if bool(params.from_item_id) == bool(params.from_thread_id):
        raise invalid("give either fromItemId or fromThreadId")
    core, summary = caller.core, summaries.supplied(params.summary)
    async with core.previewing(params, ThreadBranchSummaryResponse) as (tx, row, first_result):
        if first_result:
            return first_result
        path = await segments.path_to(tx, row.tree_id, row.leaf)
    async with core.reading(params.from_thread_id or row.id) as (tx, source):
        if source.tree_id != row.tree_id:
            raise invalid(f"thread {source.id} is in another tree, so it shares no history with this one")
        # The summary keeps its source alive through deletes, so that source must be the end of a settled step.
        named = await places.position_of(tx, source, params.from_item_id or source.leaf_id)
        end = await places.settled_at(tx, row.tree_id, named)
        from_id = await items.id_at(tx, row.tree_id, end)
        other = await segments.path_to(tx, row.tree_id, end)
    shared = await _shared_depth(caller, row, path, source, other)
    if shared == other.depth:
        raise Refusal("conflict", "that branch has nothing that this thread's path lacks", thread_id=row.id)
    if not summary:
        async with core.reading(source.id) as (tx, _):
            steps = await _steps_after(tx, other, shared)
        summary = await _summarise(caller, row, steps, params.instructions)

    async def work(writer: Writer) -> ThreadBranchSummaryResponse:
        if params.summary is None:
            check_unmoved(writer.thread, row.leaf_id)
        in_this_store = await items.positions_of(writer.tx, row.tree_id, [from_id])
        item = await Conversation(writer).add(_item(summary, from_id if in_this_store else None))
        return ThreadBranchSummaryResponse(item=item, revision=writer.revision)

    return await core.commit(params, ThreadBranchSummaryResponse, work)


async def _hook_params(
    tx: Tx,
    thread: ThreadRow,
    path: Path,
    target: Path,
    reason: Literal["navigate", "revert"],
    wants_summary: bool = False,
    instructions: str | None = None,
) -> HookBeforeNavigateParams:
    return HookBeforeNavigateParams(
        thread_id=thread.id,
        leaf_id=thread.leaf_id,
        reason=reason,
        target_id=await items.id_at(tx, thread.tree_id, target.leaf),
        common_ancestor_id=await items.id_at(tx, thread.tree_id, path.at(path.meets(target))),
        wants_summary=wants_summary,
        instructions=instructions,
    )


async def _target(tx: Tx, thread: ThreadRow, params: ThreadNavigateParams) -> Position:
    if params.item_id is None:
        return await places.root_of(tx, await segments.path_to(tx, thread.tree_id, thread.leaf))
    position = await places.position_of(tx, thread, params.item_id)
    # The thread's own unsettled step will be aborted by the move, and is then as good a place as any.
    in_own_step = position.segment == thread.leaf_segment and thread.open_depth is not None
    return await (places.step_end if in_own_step else places.settled_at)(tx, thread.tree_id, position)


async def _shared_depth(caller: Caller, thread: ThreadRow, path: Path, source: ThreadRow, other: Path) -> int:
    core = caller.core
    if core.store_of(thread.id) is core.store_of(source.id):
        return path.meets(other)

    async def id_on(row: ThreadRow, on: Path, depth: int) -> str:
        async with core.reading(row.id) as (tx, _):
            return await items.id_at(tx, row.tree_id, on.at(depth))

    # Memory and disk number their segments apart, but an id they share has the same ancestors in both.
    low, high = 0, min(path.depth, other.depth)
    while low < high:
        middle = (low + high + 1) // 2
        same = await id_on(thread, path, middle) == await id_on(source, other, middle)
        low, high = (middle, high) if same else (low, middle - 1)
    return low


async def _steps_after(tx: Tx, path: Path, depth: int) -> list[Step]:
    return branch_steps(await items.between(tx, path, depth + 1, path.depth, items.Form.PAGED))


async def _summarise(caller: Caller, thread: ThreadRow, steps: list[Step], instructions: str | None) -> Summary:
    core = caller.core
    async with core.reading(thread.id) as (tx, _):
        settings = await places.settings_at(tx, thread, *marks.SETTINGS)
    policy, window = core.limits_of(settings)
    tokens = branch_summary_tokens(policy, window)
    material = Material("branch", steps, None, tokens, await core.counters.best(), policy, instructions)
    return await summaries.summarise(caller, thread.id, settings, material)


def _item(summary: Summary, from_id: str | None) -> BranchSummaryItem:
    return BranchSummaryItem(summary=summary.text, summarizer=summary.by, from_item_id=from_id)
