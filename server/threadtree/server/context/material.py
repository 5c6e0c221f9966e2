"""What is to be summarised, and the same as plain text for a model to read."""

from dataclasses import dataclass
from typing import Literal

from threadtree.protocol.items import CallItem, ReasoningItem
from threadtree.server.context import clipping
from threadtree.server.context.content import Image, call_of
from threadtree.server.context.prompt import Shown, Step
from threadtree.server.jsontext import dump
from threadtree.server.tokens import Counter

_SPEAKERS = {"userMessage": "User", "agentMessage": "Assistant", "instruction": "Instruction"}
_CALL_CHARS = 2_000


@dataclass(frozen=True, slots=True)
class Material:
    purpose: Literal["compaction", "branch"]
    steps: list[Step]
    previous: str | None
    """The summary of what came before the steps."""
    tokens: int
    """The most that the summary may take."""
    counter: Counter
    instructions: str | None = None

    def transcript(self) -> list[str]:
        """A passage for each item. As text it needs no tools declared, and no call can lose its result."""
        shown = (each for step in self.steps for each in step if not each.omitted)
        return [_passage(each) for each in shown if not isinstance(each.entry.item, ReasoningItem)]


def pieces_of(passages: list[str], tokens: int, counter: Counter) -> tuple[list[str], list[str]]:
    """The leading passages that fit, and the rest. One that is too long alone is split, so nothing is skipped."""
    for index, passage in enumerate(passages):
        if (cost := counter.count(passage) + 2) > tokens:
            if index:
                return passages[:index], passages[index:]
            head = clipping.fit(lambda chars, text=passage: text[: max(chars, 1)], len(passage), tokens, counter)  # type: ignore[misc]
            return [head], [*filter(None, [passage[len(head) :]]), *passages[1:]]
        tokens -= cost
    return passages, []


def _passage(shown: Shown) -> str:
    item = shown.entry.item
    texts = ["[image]" if isinstance(part, Image) else part for part in shown.parts]
    if not isinstance(item, CallItem):
        return f"[{_SPEAKERS.get(item.type, 'Note')}] " + "\n".join(texts)
    call = call_of(item)
    result = clipping.ends(texts, _CALL_CHARS * 3 // 4, _CALL_CHARS // 4, item.id)
    outcome = "Failed" if call.failed else "Result"
    return f"[Tool call] {call.name} {clipping.one_line(dump(call.arguments), _CALL_CHARS)}\n[{outcome}] {result}"
