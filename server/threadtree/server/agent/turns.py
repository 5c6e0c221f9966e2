"""Starting, steering and interrupting turns."""

from collections.abc import Callable
from functools import partial
from typing import TypeVar

from threadtree.protocol.base import WriteResponse
from threadtree.protocol.calls.threads import ThreadOverrides
from threadtree.protocol.calls.turns import (
    InputParams,
    ThreadCompactStartParams,
    ThreadCompactStartResponse,
    TurnInterruptParams,
    TurnInterruptResponse,
    TurnStartParams,
    TurnStartResponse,
    TurnSteerParams,
    TurnSteerResponse,
)
from threadtree.protocol.items import CustomItem, Item, UserMessageItem
from threadtree.protocol.threads import SANDBOX_MODES
from threadtree.server.agent import equipping, lifecycle, spawning, stopping
from threadtree.server.agent.commits import TurnCommits
from threadtree.server.agent.loop import TurnOptions
from threadtree.server.errors import Refusal, invalid
from threadtree.server.threads import compacting, leases, overrides, reporting, typed_input
from threadtree.server.threads.caller import Caller
from threadtree.server.threads.conversation import Conversation
from threadtree.server.threads.describe import turn_of
from threadtree.server.threads.running import RunningTurn
from threadtree.server.threads.writer import Writer

R = TypeVar("R", bound=WriteResponse)
_OPENER = "threadtree/turn"
"""A turn is keyed by its first item, so one that has no user message opens with a `custom` item of this type."""


async def start(caller: Caller, params: TurnStartParams) -> TurnStartResponse:
    core = caller.core
    async with core.previewing(params, TurnStartResponse, while_running=True) as (_, row, first_result):
        if first_result:
            return first_result
    message = await _message(params, params.cwd or row.cwd)

    def response(writer: Writer) -> TurnStartResponse:
        assert writer.turn
        return TurnStartResponse(turn=turn_of(writer.turn, "inProgress"), revision=writer.revision)

    if (run := core.hub.running(row.id)) and run.steerable and message:
        if result := await _steer(caller, run, params, message, TurnStartResponse, response):
            return result
        await run.ended.wait()

    async def work(writer: Writer) -> TurnStartResponse:
        # A sub-agent that holds its task is run in that same turn, since the turn's end is its result.
        takes_up_task = not message and not writer.step and writer.turn and writer.turn.id == writer.thread.task_turn_id
        if not takes_up_task:
            Conversation(writer).interrupt()
        await _configure(caller, writer, params)
        await writer.add(message or CustomItem(custom_type=_OPENER, data="continue"), opens_turn=True)
        options = TurnOptions(params.output_schema, params.summary)
        lifecycle.launch(caller, writer, partial(spawning.run_loop, options), steerable=True)
        return response(writer)

    if params.expected_revision is None:
        await reporting.collect(core, row.id)
    return await core.commit(params, TurnStartResponse, work)


async def steer(caller: Caller, params: TurnSteerParams) -> TurnSteerResponse:
    async with caller.core.previewing(params, TurnSteerResponse, while_running=True) as (_, row, first_result):
        if first_result:
            return first_result
    if (message := await _message(params, row.cwd)) is None:
        raise invalid("input must not be empty")
    run = await _running(caller, row.id, "steer")
    if run.turn_id != params.expected_turn_id:
        raise Refusal("conflict", f"expected active turn id `{params.expected_turn_id}` but found `{run.turn_id}`")
    if not run.steerable:
        raise leases.busy(row)

    def response(writer: Writer) -> TurnSteerResponse:
        return TurnSteerResponse(turn_id=run.turn_id, revision=writer.revision)

    if result := await _steer(caller, run, params, message, TurnSteerResponse, response):
        return result
    raise Refusal("conflict", "no active turn to steer", thread_id=row.id)


async def interrupt(caller: Caller, params: TurnInterruptParams) -> TurnInterruptResponse:
    core = caller.core
    if not core.hub.running(params.thread_id):
        async with core.reading(params.thread_id) as (_, row):
            holds_task = params.turn_id == row.task_turn_id == row.open_turn_id
        if await (stopping.stop if holds_task else stopping.stop_children)(core, row.id):
            return TurnInterruptResponse()
    run = await _running(caller, params.thread_id, "interrupt")
    if run.turn_id != params.turn_id:
        raise Refusal("conflict", f"expected active turn id {params.turn_id} but found {run.turn_id}")
    await run.interrupt()
    return TurnInterruptResponse()


async def start_compaction(caller: Caller, params: ThreadCompactStartParams) -> ThreadCompactStartResponse:
    async def compact(background: Caller, run: RunningTurn, commits: TurnCommits) -> None:
        async with run.replying:
            async with background.core.reading(run.thread_id) as (tx, row):
                window = await background.core.windows.read(tx, row)
            item = await compacting.requested(background, row, window, params.instructions)
            async with commits.writing() as writer:
                if item:
                    await Conversation(writer).add(item)
                    await background.core.finish(writer)
                else:
                    background.warn(row.id, "there is nothing to compact")
                lifecycle.complete(background.core, writer)

    async def work(writer: Writer) -> ThreadCompactStartResponse:
        Conversation(writer).interrupt()
        opener = await writer.add(CustomItem(custom_type=_OPENER, data="compact"), opens_turn=True)
        lifecycle.launch(caller, writer, compact, steerable=False)
        return ThreadCompactStartResponse(turn_id=opener.turn_id or "", revision=writer.revision)

    return await caller.core.commit(params, ThreadCompactStartResponse, work)


async def _message(params: InputParams, cwd: str) -> UserMessageItem | None:
    content = await typed_input.with_images_read(params.input, cwd)
    return UserMessageItem(content=content, client_id=params.client_user_message_id) if content else None


async def _running(caller: Caller, thread_id: str, verb: str) -> RunningTurn:
    if run := caller.core.hub.running(thread_id):
        return run
    async with caller.core.reading(thread_id) as (_, row):
        if leases.is_held(row):
            raise Refusal("busy", f"another server is running this turn, and only it can {verb} it", thread_id=row.id)
    raise Refusal("conflict", f"no active turn to {verb}", thread_id=thread_id)


async def _steer(
    caller: Caller,
    run: RunningTurn,
    params: InputParams,
    message: Item,
    result_type: type[R],
    respond: Callable[[Writer], R],
) -> R | None:
    """None if the turn ended first."""

    async def work(writer: Writer) -> R:
        if writer.thread.lease_owner != run.owner or run.scope.cancel_called:
            raise _TurnEnded
        await writer.add(message)
        return respond(writer)

    # The revision was checked on arrival. Cutting off the reply raises it again.
    unchecked = params.model_copy(update={"expected_revision": None})
    try:
        async with run.steering():
            return await caller.core.commit(unchecked, result_type, work, while_running=True)
    except _TurnEnded:
        return None


class _TurnEnded(Exception):
    pass


async def _configure(caller: Caller, writer: Writer, params: TurnStartParams) -> None:
    sandbox = SANDBOX_MODES[params.sandbox_policy.type] if params.sandbox_policy else None
    asked = ThreadOverrides(cwd=params.cwd, model=params.model, approval_policy=params.approval_policy, sandbox=sandbox)
    await overrides.apply(caller.core, writer, asked)
    await equipping.equip(caller.core, writer, params.effort)
