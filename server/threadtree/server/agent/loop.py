"""The agent's loop: fit the context, ask the model, run its calls, and again until it answers."""

from dataclasses import replace
from functools import partial
from typing import NamedTuple

import anyio

from threadtree.protocol.items import AgentMessageItem, ContextEditItem, ReasoningItem
from threadtree.server import jsontext
from threadtree.server.agent import flushing, lifecycle, mcp_sources
from threadtree.server.agent.calls import CallRunner
from threadtree.server.agent.commits import TurnCommits
from threadtree.server.agent.failures import CUT_OFF, out_of_steps, turn_error
from threadtree.server.agent.recording import Recorder
from threadtree.server.agent.spawn_tool import Delegate
from threadtree.server.agent.usage import add_usage
from threadtree.server.context.view import View
from threadtree.server.context.window import Window
from threadtree.server.errors import Refusal
from threadtree.server.jsontext import Json
from threadtree.server.providers import endpoints
from threadtree.server.providers.endpoints import Endpoint
from threadtree.server.providers.reply import Ask, Finished, ModelFailure
from threadtree.server.providers.retrying import with_retries
from threadtree.server.store.threads import ThreadRow
from threadtree.server.threads.caller import Caller
from threadtree.server.threads.conversation import Conversation
from threadtree.server.threads.drafts import Recipient
from threadtree.server.threads.fitting import Fitter
from threadtree.server.threads.running import RunningTurn
from threadtree.server.tokens import ESTIMATE
from threadtree.server.tools.action import ToolFault

_MOST_REPAIRS = 3
"""Of one request that the provider refused for its size or its reasoning."""
_MOST_USELESS_REPLIES = 8
"""In a row, whose calls were all malformed or unknown."""


class TurnOptions(NamedTuple):
    output_schema: Json | None = None
    reasoning_summary: str | None = None


class _Request(NamedTuple):
    thread: ThreadRow
    view: View
    endpoint: Endpoint
    ask: Ask

    @property
    def reasoning_ids(self) -> list[str]:
        sent = (shown.entry.item for shown in self.view.prompt.shown() if not shown.omitted)
        return [item.id for item in sent if isinstance(item, ReasoningItem)]


class Loop:
    def __init__(
        self, options: TurnOptions, caller: Caller, run: RunningTurn, commits: TurnCommits, delegate: Delegate
    ) -> None:
        self._options, self._caller, self._run, self._commits = options, caller, run, commits
        self._core, self._delegate = caller.core, delegate
        self._completed = False
        self._catalog: mcp_sources.Catalog | None = None

    async def run(self) -> None:
        run, useless = self._run, 0
        for _ in range(self._core.config.max_steps):
            calls = None
            async with run.replying:
                with anyio.CancelScope() as run.reply_scope:
                    calls = None if run.steers_waiting else await self._reply()
            if self._completed:
                return
            if calls and calls.planned:
                await calls.run_all()
                useless = useless + 1 if all(isinstance(call.work, ToolFault) for call in calls.planned) else 0
                if useless == _MOST_USELESS_REPLIES:
                    raise Refusal("conflict", f"the model made {useless} replies in a row with no usable tool call")
        raise Refusal("conflict", out_of_steps(self._core.config.max_steps))

    async def _reply(self) -> CallRunner:
        """Gets one reply stored, repairing the request if the provider refuses it in a way that we can mend."""
        overflow, repairs = None, 0
        while True:
            request = await self._prepare(overflow)
            try:
                return await with_retries(self._core.config, partial(self._attempt, request), self._tell_retry)
            except ModelFailure as failure:
                repairs, overflow = repairs + 1, failure if failure.kind == "overflow" else None
                if repairs > _MOST_REPAIRS or not await self._repair(request, failure):
                    raise
                self._tell_retry(failure)

    async def _repair(self, request: _Request, failure: ModelFailure) -> bool:
        policy, size = self._core.limits_of(request.view.window.settings)
        if failure.kind == "reasoning" and request.reasoning_ids:
            await self._exclude(request.reasoning_ids, "the provider refused this reasoning")
            return True
        if failure.kind == "overflow" and failure.window and 256 <= failure.window < size:
            self._caller.warn(self._run.thread_id, f"the model's window is {failure.window} tokens, not {size}")
            async with self._commits.writing() as writer:
                await Conversation(writer).configure(context_window=failure.window)
        return failure.kind == "overflow" and policy.auto_compact

    async def _read(self) -> tuple[ThreadRow, Window]:
        async with self._core.reading(self._run.thread_id) as (tx, row):
            return row, await self._core.windows.read(tx, row)

    async def _read_with_mcp_tools(self) -> tuple[ThreadRow, Window]:
        """The servers are asked once a turn, here and not in `turn/start`, so that the wait can be interrupted."""
        row, window = await self._read()
        if self._catalog is None:
            self._catalog = await mcp_sources.catalog_of(
                self._core, row, partial(self._core.hub.warn, self._run.audience)
            )
            if self._catalog.servers:
                row, window = await self._read()  # They may have taken long.
        if (specs := self._catalog.specs(row, window.settings)) == (window.settings.mcp_tools or []):
            return row, window
        async with self._commits.writing() as writer:
            await Conversation(writer).configure(mcp_tools=specs)
        return await self._read()

    async def _prepare(self, overflow: ModelFailure | None) -> _Request:
        core, options = self._core, self._options
        row, window = await self._read_with_mcp_tools()
        settings = window.settings
        endpoint = endpoints.require(core.config, settings.model, settings.model_provider)
        policy, size = core.limits_of(settings)
        counter = await core.counters.best() if policy.auto_compact else ESTIMATE
        room = endpoint.output_room(size)
        draft = core.windows.draft_for(row.id, Recipient(endpoint.format, endpoint.model, endpoint.account))
        fitter = Fitter(self._caller, row.id, counter, endpoint.format, endpoint.model, room, draft)
        effort = settings.effort or endpoint.effort
        ask = Ask({}, room, f"{row.tree_id:016x}", effort, options.reasoning_summary, options.output_schema)
        flush = partial(flushing.flush, self._caller, row, endpoint, ask)
        fitted = await fitter.fit(window, overflowed=overflow is not None, flush=flush)
        if fitted.decisions:
            async with self._commits.writing() as writer:
                for item in fitted.decisions:
                    await Conversation(writer).add(item)
        elif overflow:
            raise overflow
        rendered = await anyio.to_thread.run_sync(draft.render, fitted.view.prompt)
        return _Request(row, fitted.view, endpoint, replace(ask, request=rendered.request))

    async def _attempt(self, request: _Request) -> CallRunner:
        core, run = self._core, self._run
        recorder = Recorder(core.hub, run, self._commits, request.endpoint)
        assert self._catalog
        settings = request.view.window.settings
        calls = CallRunner(core, run, self._commits, request.thread, settings, self._delegate, self._catalog)
        outcome: Finished | ModelFailure | None = None
        try:
            async with anyio.create_task_group() as tasks:
                tasks.start_soon(recorder.record)
                try:
                    outcome = await core.models.stream(request.endpoint, request.ask, recorder.emit)
                except ModelFailure as failure:
                    outcome = failure
                finally:
                    recorder.close()
            if isinstance(outcome, ModelFailure):
                raise outcome
            assert outcome
            await recorder.planned(calls.plan)
        except BaseException:
            with anyio.CancelScope(shield=True):
                await self._keep_partial(recorder, failed=isinstance(outcome, ModelFailure))
            raise
        with anyio.CancelScope(shield=True):
            await self._finish(request, recorder, calls, outcome)
        return calls

    async def _keep_partial(self, recorder: Recorder, *, failed: bool) -> None:
        """The model sees what it had said when the user cut it off, but not what a failure left behind."""
        async with self._commits.writing() as writer:
            await recorder.store_partial(writer)
            ids, writer.step = [entry.item.id for entry in writer.step], []
        if failed and ids:
            await self._exclude(ids, "the reply failed part of the way through")

    async def _finish(self, request: _Request, recorder: Recorder, calls: CallRunner, finished: Finished) -> None:
        core, run = self._core, self._run
        if finished.usage:
            for observer in core.observers:
                observer.model_replied(finished.usage)
        async with self._commits.writing() as writer:
            await recorder.store_rest(writer, finished.usage)
            if finished.usage:
                told = add_usage(
                    writer.thread, run.turn_id, finished.usage, core.limits_of(request.view.window.settings)[1]
                )
            said = [entry for entry in writer.step if isinstance(entry.item, AgentMessageItem)]
            if not calls.planned:
                writer.step = []
            await core.finish(writer)
            if finished.usage:
                writer.tx.after_commit.append(partial(core.hub.tell, run.thread_id, told))
            if not calls.planned and not run.steers_waiting:
                answer = said[-1] if said else None
                if doubt := self._doubt(answer.item if answer else None, finished):
                    writer.tx.after_commit.append(partial(core.hub.warn, run.thread_id, doubt))
                lifecycle.complete(core, writer, answer)
                self._completed = True

    def _doubt(self, answer: object, finished: Finished) -> str | None:
        if finished.cut_off:
            return CUT_OFF
        if not isinstance(answer, AgentMessageItem):
            return "the model ended the turn without a message"
        if self._options.output_schema is not None:
            try:
                jsontext.parse(answer.text)
            except ValueError:
                return "the reply is not JSON: the model's server did not enforce outputSchema"
        return None

    async def _exclude(self, item_ids: list[str], reason: str) -> None:
        async with self._commits.writing() as writer:
            await Conversation(writer).add(ContextEditItem(action="exclude", target_ids=item_ids, reason=reason))

    def _tell_retry(self, failure: ModelFailure) -> None:
        lifecycle.tell_error(self._core, self._run, turn_error(failure), will_retry=True)
