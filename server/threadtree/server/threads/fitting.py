"""Carries out the planner's moves on a window, without storing them, until the context fits."""

from dataclasses import dataclass

import anyio

from threadtree.protocol.base import ApiFormat
from threadtree.protocol.items import ContextCompactionItem, ContextEditItem, Item
from threadtree.server import providers
from threadtree.server.context import costs
from threadtree.server.context.attachments import attachments_for
from threadtree.server.context.content import parts_of, text_of
from threadtree.server.context.planning import SMALL_SUMMARY_TOKENS, Cut, Planner, Trim
from threadtree.server.context.view import View, view_of
from threadtree.server.context.window import Window
from threadtree.server.errors import invalid
from threadtree.server.ids import new_id
from threadtree.server.threads import summaries
from threadtree.server.threads.core import Core
from threadtree.server.threads.summaries import Material, Summary
from threadtree.server.tokens import Counter

_MOST_MOVES = 6


@dataclass(frozen=True, slots=True)
class Fitter:
    core: Core
    counter: Counter
    format: ApiFormat | None = None
    """Without one, everything is counted that any format could send."""
    model: str | None = None
    max_output: int = 0

    def view(self, window: Window) -> View:
        view = view_of(window, self.model)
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
        for _ in range(_MOST_MOVES):
            planner = await self.planner(window)
            move = planner.next_move(overflowed=overflowed and not decisions)
            if move is None:
                return window, decisions
            decisions.append(_edit(move) if isinstance(move, Trim) else await self.compaction(window, planner, move))
            window = window.extended(decisions[-1])
        raise planner.too_large()

    async def compaction(
        self, window: Window, planner: Planner, cut: Cut, summary: Summary | None = None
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
        if summary and (size := self.counter.count(summary.text)) >= max(cut.replaced_tokens, SMALL_SUMMARY_TOKENS):
            raise invalid(f"the summary takes {size} tokens, and what it would replace only {cut.replaced_tokens}")
        room = cut.summary_tokens - costs.MESSAGE_TOKENS - self.counter.count(text_of(parts_of(item)))
        material = Material(cut.steps, previous.summary if previous else None, room, self.counter)
        summary = summary or await summaries.summarise(material)
        item = item.model_copy(update={"summary": summary.text, "summarizer": summary.by})
        if summary.by == "digest":
            attachments = attachments_for(cut, previous, policy, self.counter, summary.text)
            item = item.model_copy(update={"attachments": attachments})
        after = costs.size_of(self.view(window.extended(item)).prompt, self.counter)
        return item.model_copy(update={"tokens_after": after.tokens})


def _edit(trim: Trim) -> ContextEditItem:
    targets = list(trim.replacements)
    return ContextEditItem(
        id=new_id(), action="trim", target_ids=targets, replacements=trim.replacements, reason=trim.reason
    )
