"""The run of messages that all three APIs share: who speaks, in what order, and where a filler must."""

import copy
from abc import ABC, abstractmethod
from collections.abc import Iterable
from dataclasses import dataclass
from typing import ClassVar, Literal, NamedTuple

from threadtree.protocol.base import ApiFormat
from threadtree.server.context.content import Part, text_of
from threadtree.server.context.prompt import Prompt, Shown, Step
from threadtree.server.jsontext import Json
from threadtree.server.providers.calls import CALL_TYPES, CallWriter
from threadtree.server.providers.dialect import Dialect
from threadtree.server.providers.native import own, replayable

OPENING_FILLER = "(The conversation begins.)"

_REPLY_TYPES = CALL_TYPES | {"agentMessage", "reasoning"}
_SILENT_TYPES = ("settings", "contextEdit")


class Rendered(NamedTuple):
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


class Renderer(ABC):
    """Writes steps as one API's messages, with the user speaking before the model does.

    More steps only ever add to the end, so one can be kept, and given the next.
    """

    dialect: ClassVar[Dialect]

    def __init__(self) -> None:
        self._messages: list[Json] = []
        self._fillers: list[str] = []
        self._calls = CallWriter(self.dialect)
        self._opened = False

    def add(self, steps: Iterable[Step]) -> None:
        """They must have been through `withhold`."""
        for step in steps:
            sent: list[Shown] = []
            others: list[Shown] = []
            for shown in step:
                if shown.omitted:
                    continue
                if is_reply_part(shown):
                    sent.append(shown)
                elif not is_state(shown):
                    others.append(shown)
            if sent:
                self._open()
                self._add_reply(Reply(step, sent))
            for shown in others:
                item, kept = shown.entry.item, kept_of(self.dialect.format, shown)
                said = Said(item.role if item.type == "instruction" else "user", shown.parts, kept)
                self._opened = self._opened or said.role == "user"
                self._add_said(said)

    def request(self, prompt: Prompt, *, for_sending: bool) -> Rendered:
        """The steps so far, under the prompt's instructions and tools. Its ending is written on a copy."""
        ending = copy.copy(self)
        ending._messages = [*self._messages[:-1], *map(_detached, self._messages[-1:])]
        ending._fillers = [*self._fillers]
        if for_sending:
            ending._open()
        return Rendered(ending._finish(prompt, for_sending), ending._fillers)

    def _open(self) -> None:
        if not self._opened:
            self._opened = True
            self._fillers.append(OPENING_FILLER)
            self._add_said(Said("user", [OPENING_FILLER], {}))

    @abstractmethod
    def _add_said(self, said: Said) -> None: ...

    @abstractmethod
    def _add_reply(self, reply: Reply) -> None: ...

    @abstractmethod
    def _finish(self, prompt: Prompt, for_sending: bool) -> Json: ...


def _detached(message: Json) -> Json:
    """Only the last message is ever added to, and only its list of blocks."""
    return {key: list(value) if key == "content" and type(value) is list else value for key, value in message.items()}
