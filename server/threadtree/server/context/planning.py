"""Decides what has to give for a context to fit: which text to trim, and where to cut. It changes nothing itself."""

from bisect import bisect_left
from dataclasses import dataclass
from functools import partial

from threadtree.protocol.items import CustomItem, ReasoningItem, UserMessageItem
from threadtree.protocol.policy import Policy
from threadtree.server.context import clipping, costs
from threadtree.server.context.content import parts_of
from threadtree.server.context.prompt import Shown, Step
from threadtree.server.context.view import View
from threadtree.server.context.window import INSTRUCTION_SETTINGS, TOOL_SETTINGS
from threadtree.server.errors import Refusal
from threadtree.server.tokens import Counter

_LEAST_ROOM = 192
"""What a summary needs to say anything at all, its lead-in included."""
SMALL_SUMMARY_TOKENS = 512
"""A summary this small does no harm even where it replaces less."""
_TAIL_SHARE = 0.7
"""Of the room beside the summary. The rest keeps the next reply from setting off another compaction."""
_AFTER_OVERFLOW = 0.6


@dataclass(frozen=True, slots=True)
class Trim:
    replacements: dict[str, str]
    reason: str


@dataclass(frozen=True, slots=True)
class Cut:
    steps: list[Step]
    """What the summary has to cover, beside the summary before it. Pinned steps stay, so they are not here."""
    first_kept_id: str | None
    replaced_tokens: int
    summary_tokens: int
    """The most that the summary may take, with its lead-in and attachments."""


class Planner:
    def __init__(self, view: View, policy: Policy, window: int, counter: Counter, max_output: int = 0) -> None:
        self._view, self._policy, self._window, self._counter = view, policy, window, counter
        self._costs = [0 if step[0].pinned else costs.step_cost(step, counter) for step in view.live]
        self._pins = [shown for shown in view.prompt.shown() if shown.pinned]
        self._protected = costs.head_cost(view.prompt, counter) + costs.step_cost(self._pins, counter)
        self.ceiling = window - max_output
        self.size = costs.size_of(view.prompt, counter)
        self.limit = min(self.ceiling, window - self._scaled(policy.reserve_tokens, policy.reserve_max_share))
        """The size above which the policy acts."""
        if self._protected > self.limit * 0.75:
            # Little can be freed, so use some of the reserve rather than compact before every request.
            self.limit = max(self.limit, min(self.ceiling, (self._protected + self.ceiling + _LEAST_ROOM) // 2))
        self._room = max(self.limit - self._protected, _LEAST_ROOM)

    def next_move(self, *, overflowed: bool = False) -> Trim | Cut | None:
        if not self._policy.auto_compact or (self.size.tokens <= self.limit and not overflowed):
            return None
        if self._protected + _LEAST_ROOM > self.ceiling:
            raise self.too_large()
        if overflowed:
            unprotected = self.size.counted - self._protected
            self._room = max(min(self._room, int(unprotected * _AFTER_OVERFLOW)), _LEAST_ROOM)
        beside_summary = self._room - self._summary_tokens()
        if self._costs and self._costs[-1] > beside_summary:
            trim = self._trim(self._view.live[-1], int(beside_summary * _TAIL_SHARE))
            return trim or self.cut_at(len(self._costs))
        cut = self.cut_at(self._policy_cut() or self._least_cut())
        return cut if cut.replaced_tokens else None

    def requested_cut(self, kept_depth: int | None, *, latest: int | None) -> Cut:
        """Someone asked for a compaction, so there is one even if the policy would keep everything.

        It keeps the step at `kept_depth` if that is given, and never falls after the depth `latest`.
        """
        ends = [step[-1].entry.depth for step in self._view.live]
        if kept_depth is None:
            index = self._policy_cut() or self._least_cut() or len(ends)
        else:
            index = bisect_left(ends, kept_depth)
        return self.cut_at(index if latest is None else min(index, bisect_left(ends, latest)))

    def cut_at(self, index: int) -> Cut:
        """Keeps the live steps from `index` on."""
        live, summary = self._view.live, self._view.summary
        replaced = sum(self._costs[:index]) + (costs.cost_of(summary, self._counter) if summary else 0)
        return Cut(
            steps=[step for step in live[:index] if not step[0].pinned],
            first_kept_id=self._first_id(live[index]) if index < len(live) else None,
            replaced_tokens=replaced,
            summary_tokens=min(self._summary_tokens(), max(replaced // 2, SMALL_SUMMARY_TOKENS)),
        )

    def too_large(self) -> Refusal:
        settings = self._view.window.sources_of([*INSTRUCTION_SETTINGS, *TOOL_SETTINGS])
        ids = [*settings, *(shown.entry.item.id for shown in self._pins)]
        return Refusal(
            "tooLarge",
            f"the instructions, tools and pinned items take {self._protected} tokens, which leaves no room for the "
            f"conversation in the {self.ceiling} that a request may take; shorten or unpin: {', '.join(ids)}",
            item_ids=ids,
            limit=self.ceiling,
        )

    def _first_id(self, step: Step) -> str:
        entries = self._view.window.entries
        return entries[step[0].entry.step_depth - entries[0].depth].item.id

    def _scaled(self, tokens: int, max_share: float) -> int:
        return min(tokens, int(self._window * max_share))

    def _summary_tokens(self) -> int:
        wanted = self._scaled(self._policy.summary_max_tokens, self._policy.summary_max_share)
        return max(min(wanted, self._room // 2), _LEAST_ROOM // 2)

    def _policy_cut(self) -> int:
        """Keeps the newest steps that fit the policy's tail, and always the last."""
        keep = self._scaled(self._policy.keep_recent_tokens, self._policy.keep_recent_max_share)
        left = min(keep, int((self._room - self._summary_tokens()) * _TAIL_SHARE))
        for index in reversed(range(len(self._costs))):
            left -= self._costs[index]
            if left < 0:
                return min(index + 1, len(self._costs) - 1)
        return 0

    def _least_cut(self) -> int:
        """Keeps the last request and what followed it, or else the last step."""
        live = self._view.live
        requests = [index for index, step in enumerate(live) if isinstance(step[0].entry.item, UserMessageItem)]
        return requests[-1] if requests and sum(self._costs[: requests[-1]]) else max(len(live) - 1, 0)

    def _trim(self, step: Step, tokens: int) -> Trim | None:
        """Shares `tokens` among a step's texts. None if what cannot be trimmed already takes more."""
        counter = self._counter
        texts = [shown for shown in step if not shown.omitted and is_trimmable(shown)]
        needs = [costs.cost_of(shown, counter) - costs.fixed_cost_of(shown, counter) for shown in texts]
        share = clipping.fair_share(needs, tokens - costs.step_cost(step, counter) + sum(needs))
        replacements = {}
        for shown, need in zip(texts, needs, strict=True):
            if need > share:
                item = shown.entry.item
                parts = [part for part in parts_of(item) if isinstance(part, str)]
                text = "\n".join(parts)
                short = clipping.fit(partial(_both_ends, parts, item.id), len(text), share, counter)
                replacements[item.id] = short if short != text else f"{text}\n[images left out; see item {item.id}]"
        saved = sum(need for need in needs if need > share) - sum(map(counter.count, replacements.values()))
        if costs.step_cost(step, counter) - saved > tokens / _TAIL_SHARE or not replacements:
            return None
        return Trim(replacements, "the newest step alone did not fit the window")


def branch_summary_tokens(policy: Policy, window: int) -> int:
    """Half of a compaction's, since a path may gather several."""
    return max(min(policy.summary_max_tokens, int(window * policy.summary_max_share)) // 2, _LEAST_ROOM)


def is_trimmable(shown: Shown) -> bool:
    """Reasoning and a provider's own blocks are valid only as they were written."""
    item = shown.entry.item
    return not isinstance(item, ReasoningItem) and not (isinstance(item, CustomItem) and item.step_id)


def _both_ends(texts: list[str], item_id: str, chars: int) -> str:
    return clipping.ends(texts, chars - chars // 3, chars // 3, item_id)
