"""What a prompt costs in tokens."""

from typing import NamedTuple

from threadtree.protocol.items import CallItem, CustomItem, ReasoningItem, StepItem
from threadtree.server.context.content import Image, call_of
from threadtree.server.context.prompt import Prompt, Shown, Step
from threadtree.server.jsontext import dump
from threadtree.server.tokens import Counter

MESSAGE_TOKENS = 4
"""What a role and its delimiters take."""
IMAGE_TOKENS = 1_600
"""Providers scale an image down until it costs about this much."""
_FILLER_TOKENS = 16
_OPAQUE_CHARS_PER_TOKEN = 8


class Size(NamedTuple):
    tokens: int
    counted: int
    """By the local counter alone."""
    counter: str


def cost_of(shown: Shown, counter: Counter) -> int:
    if shown.omitted:
        return 0
    if shown.replacement is not None:
        return fixed_cost_of(shown, counter) + counter.count(shown.replacement)
    known = shown.entry.measures
    if counter.name not in known:
        parts = sum(IMAGE_TOKENS if isinstance(part, Image) else counter.count(part) for part in shown.parts)
        known[counter.name] = fixed_cost_of(shown, counter) + max(parts, _opaque_cost_of(shown))
    return known[counter.name]


def fixed_cost_of(shown: Shown, counter: Counter) -> int:
    """The part that no trim can remove."""
    if not isinstance(shown.entry.item, CallItem):
        return MESSAGE_TOKENS
    call = call_of(shown.entry.item)
    return 4 * MESSAGE_TOKENS + counter.count(call.name + dump(call.arguments))


def step_cost(step: Step, counter: Counter) -> int:
    return sum(cost_of(shown, counter) for shown in step)


def instructions_cost(prompt: Prompt, counter: Counter) -> int:
    texts = (prompt.instructions, prompt.developer_instructions)
    return sum(MESSAGE_TOKENS + counter.count(text) for text in texts if text)


def tools_cost(prompt: Prompt, counter: Counter) -> int:
    return sum(2 * MESSAGE_TOKENS + counter.count(tool.model_dump_json()) for tool in prompt.tools)


def head_cost(prompt: Prompt, counter: Counter) -> int:
    """Everything but the steps. It allows for the user message that a format may need to open or close with."""
    return instructions_cost(prompt, counter) + tools_cost(prompt, counter) + (_FILLER_TOKENS if prompt.steps else 0)


def size_of(prompt: Prompt, counter: Counter) -> Size:
    """Anchors on the newest reply whose reported input is still what precedes it, and counts from that reply on.

    The reported output is not used: it includes reasoning that may never be sent again.
    """
    anchored, tail = None, 0
    for step in reversed(prompt.steps):
        tail += step_cost(step, counter)
        if anchored is None and (reported := _reported_input(step, prompt.model)):
            anchored = reported + tail
    counted = head_cost(prompt, counter) + tail
    return Size(anchored or counted, counted, f"usage+{counter.name}" if anchored else counter.name)


def _reported_input(step: Step, model: str | None) -> int:
    for shown in step:
        item = shown.entry.item
        if isinstance(item, StepItem) and item.usage and not step[0].prefix_changed:
            return item.usage.input_tokens if item.model is None or model in (None, item.model) else 0
    return 0


def _opaque_cost_of(shown: Shown) -> int:
    """Encrypted reasoning and a provider's own blocks cost tokens that their visible text does not show."""
    item, native = shown.entry.item, shown.entry.native
    if isinstance(item, ReasoningItem) or (isinstance(item, CustomItem) and item.step_id):
        return len(dump([native, getattr(item, "data", None)])) // _OPAQUE_CHARS_PER_TOKEN
    return 0
