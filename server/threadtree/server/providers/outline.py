"""The run of messages that all three APIs share: who speaks, in what order, and where a filler must."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from threadtree.protocol.base import ApiFormat
from threadtree.server.context.content import Part, text_of
from threadtree.server.context.prompt import Prompt, Shown, Step
from threadtree.server.jsontext import Json
from threadtree.server.providers.calls import CALL_TYPES
from threadtree.server.providers.native import own, replayable

OPENING_FILLER = "(The conversation begins.)"

_REPLY_TYPES = CALL_TYPES | {"agentMessage", "reasoning"}
_SILENT_TYPES = ("settings", "contextEdit")


@dataclass(frozen=True, slots=True)
class Rendered:
    request: Json
    fillers: list[str]
    """The text of each message that no item holds."""


@dataclass(slots=True)
class Said:
    """A message that is not the model's."""

    role: Literal["user", "system", "developer"]
    parts: list[Part]
    kept: Json

    @property
    def fields(self) -> Json:
        return replayable(self.kept.get("fields"))

    @property
    def text(self) -> str:
        return text_of(self.parts)


@dataclass(slots=True)
class Reply:
    step: Step
    sent: list[Shown]

    def message_fields(self, format: ApiFormat) -> Json:
        """They are kept with the first item, and hold even if that one is omitted."""
        return replayable(own(format, self.step[0].entry.native).get("message"))


def is_provider_block(shown: Shown) -> bool:
    return shown.entry.native is not None and "replay" in shown.entry.native


def is_reply_part(shown: Shown) -> bool:
    return shown.entry.item.type in _REPLY_TYPES or is_provider_block(shown)


def is_state(shown: Shown) -> bool:
    """Whether it is an item that never has anything to say to a model."""
    item = shown.entry.item
    if item.type == "custom":
        return not item.text and not is_provider_block(shown)
    return item.type in _SILENT_TYPES


def kept_of(format: ApiFormat, shown: Shown) -> Json:
    """A trimmed message is new text, of which nothing kept is true."""
    return own(format, shown.entry.native) if shown.replacement is None else {}


def outline(format: ApiFormat, prompt: Prompt, fillers: list[str], for_sending: bool) -> Iterator[Said | Reply]:
    """The messages, with the user speaking before the model does. Notes in `fillers` what it makes up."""
    opened = False
    for step in prompt.steps:
        sent: list[Shown] = []
        others: list[Shown] = []
        for shown in step:
            if not shown.omitted and not is_state(shown):
                (sent if is_reply_part(shown) else others).append(shown)
        if sent:
            if not opened:
                opened = True
                yield _opening(fillers)
            yield Reply(step, sent)
        for shown in others:
            item = shown.entry.item
            said = Said(item.role if item.type == "instruction" else "user", shown.parts, kept_of(format, shown))
            opened = opened or said.role == "user"
            yield said
    if for_sending and not opened:
        yield _opening(fillers)


def _opening(fillers: list[str]) -> Said:
    fillers.append(OPENING_FILLER)
    return Said("user", [OPENING_FILLER], {})
