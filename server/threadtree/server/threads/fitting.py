"""Carries out the planner's moves on a window, without storing them, until the context fits."""

from dataclasses import dataclass
from typing import Literal

import anyio

from threadtree.protocol import methods
from threadtree.protocol.base import ApiFormat
from threadtree.protocol.calls.hooks import HookBeforeCompactParams
from threadtree.protocol.items import ContextCompactionItem, ContextEditItem, Item
from threadtree.server import providers
from threadtree.server.context import costs
from threadtree.server.context.attachments import attachments_for
from threadtree.server.context.content import parts_of, text_of
from threadtree.server.context.material import Material
from threadtree.server.context.planning import SMALL_SUMMARY_TOKENS, Cut, Planner, Trim
from threadtree.server.context.view import View, view_of
from threadtree.server.context.window import Window
from threadtree.server.errors import Refusal, invalid
from threadtree.server.ids import new_id
from threadtree.server.threads import hooks, summaries
from threadtree.server.threads.caller import Caller
from threadtree.server.threads.core import Core
from threadtree.server.threads.summaries import Summary
from threadtree.server.tokens import Counter

_MOST_MOVES = 6


@dataclass(frozen=True, slots=True)
class Cause:
    """Why a compaction is being made, and at which stored leaf."""

    reason: Literal["manual", "threshold", "overflow"]
    leaf_id: str
    instructions: str | None = None


@dataclass(frozen=True, slots=True)
class Fitter:
    caller: Caller
    thread_id: str
    counter: Counter
    format: ApiFormat | None = None
    """Without one, everything is counted that any format could send."""
    model: str | None = None
    max_output: int = 0
    account: str | None = None

    @property
    def core(self) -> Core:
        return self.caller.core

    def view(self, window: Window) -> View:
        view = view_of(window, self.model)
        view.prompt.account = self.account
        if not self.model and (named := self.core.config.models.get(view.prompt.model or "")):
            view.prompt.model = named.model or view.prompt.model
        if self.format:
            providers.withhold(self.format, view.prompt)
        return view

    async def planner(self, window: Window) -> Planner:
        policy, size = self.core.limits_of(window.settings)
        return await anyio.to_thread.run_sync(
            lambda: Planner(self.view(window), policy, size, self.counter, self.max_output)
        )

    async def fit(self, window: Window, *, overflowed: bool) -> tuple[Window, list[Item]]:
        """The window once it fits, and the items that make it so."""
        decisions: list[Item] = []
        if not self.core.limits_of(window.settings)[0].auto_compact:
            return window, decisions
        leaf_id = window.leaf.item.id
        for _ in range(_MOST_MOVES):
            planner = await self.planner(window)
            move = planner.next_move(overflowed=overflowed and not decisions)
            if move is None:
                return window, decisions
            if isinstance(move, Trim):
                decisions.append(_edit(move))
            else:
                cause = Cause("overflow" if overflowed else "threshold", leaf_id)
                try:
                    decisions.append(await self.compaction(window, planner, move, cause))
                except Refusal as refusal:
                    if refusal.kind != "cancelled" or overflowed or planner.size.tokens > planner.ceiling:
                        raise
                    self.caller.warn(
                        self.thread_id, f"the context still fits, so it was left as it is: {refusal.message}"
                    )
                    return window, decisions
            window = window.extended(decisions[-1])
        raise planner.too_large()

    async def compaction(
        self, window: Window, planner: Planner, cut: Cut, cause: Cause, summary: Summary | None = None
    ) -> ContextCompactionItem:
        in_force = window.compaction.item if window.compaction else None
        previous = in_force if isinstance(in_force, ContextCompactionItem) else None
        policy = self.core.limits_of(window.settings)[0]
        item = ContextCompactionItem(
            id=new_id(),
            summary="",
            summarizer="digest",
            first_kept_item_id=cut.first_kept_id,
            tokens_before=planner.size.tokens,
            attachments=attachments_for(cut, previous, policy, self.counter),
        )
        if summary and (fault := self._fault_in(summary, cut)):
            raise invalid(fault)
        room = cut.summary_tokens - costs.MESSAGE_TOKENS - self.counter.count(text_of(parts_of(item)))
        material = Material(
            "compaction", cut.steps, previous.summary if previous else None, room, self.counter, cause.instructions
        )
        asked = HookBeforeCompactParams(
            thread_id=self.thread_id,
            leaf_id=cause.leaf_id,
            reason=cause.reason,
            first_item_id=cut.steps[0][0].entry.item.id if cut.steps else None,
            first_kept_item_id=cut.first_kept_id,
            previous_summary=material.previous,
            tokens_before=planner.size.tokens,
            max_summary_tokens=room,
            wants_summary=summary is None,
            instructions=cause.instructions,
        )
        offered = summaries.offered(await hooks.ask(self.caller, methods.HOOK_BEFORE_COMPACT, asked))
        if offered and not summary and (fault := self._fault_in(offered, cut)):
            self.caller.warn(self.thread_id, f"a hook's summary was not used: {fault}")
            offered = None
        summary = (
            summary or offered or await summaries.summarise(self.caller, self.thread_id, window.settings, material)
        )
        item = item.model_copy(update={"summary": summary.text, "summarizer": summary.by})
        if summary.by == "digest":
            attachments = attachments_for(cut, previous, policy, self.counter, summary.text)
            item = item.model_copy(update={"attachments": attachments})
        after = costs.size_of(self.view(window.extended(item)).prompt, self.counter)
        return item.model_copy(update={"tokens_after": after.tokens})

    def _fault_in(self, summary: Summary, cut: Cut) -> str | None:
        if (size := self.counter.count(summary.text)) >= max(cut.replaced_tokens, SMALL_SUMMARY_TOKENS):
            return f"the summary takes {size} tokens, and what it would replace only {cut.replaced_tokens}"
        return None


def _edit(trim: Trim) -> ContextEditItem:
    targets = list(trim.replacements)
    return ContextEditItem(
        id=new_id(), action="trim", target_ids=targets, replacements=trim.replacements, reason=trim.reason
    )
