"""What every kind of trim shares."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from threadtree.protocol.items import CallItem, CustomItem, ReasoningItem
from threadtree.server.context.content import Image, parts_of
from threadtree.server.context.prompt import Shown, Step


class Trim(NamedTuple):
    replacements: dict[str, str]
    reason: str


def trim_of(replacements: dict[str, str], reason: str) -> Trim | None:
    return Trim(replacements, reason) if replacements else None


def is_trimmable(shown: Shown) -> bool:
    """Reasoning and a provider's own blocks are valid only as they were written."""
    item = shown.entry.item
    return not isinstance(item, ReasoningItem) and not (isinstance(item, CustomItem) and item.step_id)


def results_in(steps: Iterable[Step]) -> Iterator[Shown]:
    """The results that a policy may trim as a matter of course: not those that a client has decided about."""
    for step in steps:
        for shown in step:
            decided = shown.omitted or shown.pinned or shown.restored or shown.trimmed_by_client
            if isinstance(shown.entry.item, CallItem) and not decided:
                yield shown


def stored_texts(shown: Shown) -> list[str]:
    """A trim always starts from these, so that its marker is true of the stored item."""
    return [part for part in parts_of(shown.entry.item) if isinstance(part, str)]


def images_note(shown: Shown) -> str:
    """A line to end a replacement with, since one is only text. Empty if the item has no image."""
    count = sum(isinstance(part, Image) for part in parts_of(shown.entry.item))
    return f"\n[{count} image{'s' if count > 1 else ''} left out; see item {shown.entry.item.id}]" if count else ""


def chars_shown(shown: Shown) -> int:
    return sum(len(part) for part in shown.parts if isinstance(part, str))
