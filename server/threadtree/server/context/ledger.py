"""The ledger: the names that a compaction would hide, ranked by use and recency. It needs no model.

Each compaction ages the scores that the one before it stored, and adds only the steps that it cuts.
"""

import collections
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Literal

from threadtree.protocol.items import Attachment, CallItem, ReasoningItem
from threadtree.server.context import authorship, facts
from threadtree.server.context.prompt import Shown, Step, shown_texts, stored_texts
from threadtree.server.items import clipping
from threadtree.server.items.content import call_of
from threadtree.server.items.terms import scanned_part, strings_in, terms_in
from threadtree.server.tokens import Counter

EntryKind = Literal["changed", "read", "command", "error", "name"]

KIND = "ledger"
_LEAD = "Ledger of what came before, most used first:"
_HEADINGS: dict[EntryKind, str] = {
    "changed": "Files changed",
    "read": "Files read",
    "command": "Commands",
    "error": "Errors",
    "name": "Names",
}
_LINE_KINDS_SHARE = 0.08
"""Commands and errors are long, so together they get no more than this."""
_USED, _SEEN = 3.0, 1.0
"""What someone wrote counts for more than what a tool printed."""
_SEEN_URL = 0.2
"""An API's reply is full of links that nobody follows."""
_MARKUP = re.compile(r"</?[a-z][a-z_-]*>|\\[nt]|\bitem [0-9a-f-]{36}")
_NOISE = re.compile(r"[a-z]+|[a-z]\.[A-Za-z]+|[\d.:T-]+Z?|\d+[KMG]?[Bs]|\d+ms|/dev/null")
"""Plain words, members of one-letter variables, times and sizes. A model needs no reminder of these."""
_DRESSING = re.compile(r"^\./|\(\)$| 2>&1| \| (?:head|tail)(?: -n)?(?: -?\d+)?$")
_MAX_OF_A_SERIES = 8
"""Of names that differ only in their numbers, such as the ids in a log."""
_HALF_LIFE_STEPS = 150
_REMEMBERED = 4
"""How many times more is scored than is shown, so that a name can come back."""


@dataclass(slots=True)
class Scores:
    """The ledger's candidate entries and their scores."""

    entries: dict[str, tuple[EntryKind, float]] = field(default_factory=dict)
    """Each entry's kind and score."""

    def add_steps(self, steps: list[Step]) -> None:
        ageing = 0.5 ** (1 / _HALF_LIFE_STEPS)
        self.entries = {text: (kind, score * ageing ** len(steps)) for text, (kind, score) in self.entries.items()}
        for age, step in zip(reversed(range(len(steps))), steps, strict=True):
            for shown in step:
                for kind, text, weight in _mentions(shown):
                    known, score = self.entries.get(text, (kind, 0.0))
                    self.entries[text] = (
                        known if kind == "name" or known == "changed" else kind,
                        score + weight * ageing**age,
                    )

    def ranked(self) -> list[tuple[EntryKind, str, float]]:
        """The entries, best first. A short entry is worth more for its room than a long one."""
        entries = ((kind, text, score) for text, (kind, score) in self.entries.items())
        return sorted(entries, key=lambda entry: -entry[2] / (len(entry[1]) + 10) ** 0.5)


def ledger_for(
    previous: Iterable[Attachment], steps: list[Step], visible: str, tokens: int, counter: Counter
) -> Attachment:
    """Builds a compaction's ledger. `visible` is the text that is sent anyway, whose names need no room here."""
    scores = Scores({text: (kind, score) for a in previous if a.kind == KIND for kind, text, score in a.data})
    scores.add_steps(steps)
    ranked, sent = scores.ranked(), set(terms_in(visible))
    said, series = set(map(_same_as, sent)), collections.Counter[str]()
    chosen: dict[EntryKind, list[str]] = {kind: [] for kind in _HEADINGS}
    left, left_for_lines = tokens - counter.count(_LEAD) - 6 * len(_HEADINGS), tokens * _LINE_KINDS_SHARE
    for kind, text, _ in ranked:
        is_line = kind in ("command", "error")
        if left <= 0:
            break
        if (key := _same_as(text)) in said or (is_line and key.rstrip("…") in visible):
            continue
        series[shape := re.sub(r"\d+", "0", text)] += 1
        if kind == "name" and series[shape] > _MAX_OF_A_SERIES:
            continue
        if (cost := counter.count(f" {text}") + is_line) <= min(left, left_for_lines if is_line else left):
            chosen[kind].append(text)
            said.add(key)
            left, left_for_lines = left - cost, left_for_lines - cost * is_line
    count = sum(map(len, chosen.values()))
    sections = (
        f"{_HEADINGS[kind]}:" + "".join(_separator(kind) + text for text in texts)
        for kind, texts in chosen.items()
        if texts
    )
    data = [[kind, text, round(score, 3)] for kind, text, score in ranked[: (count + len(sent)) * _REMEMBERED]]
    return Attachment(kind=KIND, text="\n".join([_LEAD, *sections]) if count else "", data=data)


def names_to_keep(hidden: list[Shown], visible: str, tokens: int, counter: Counter) -> dict[str, list[str]]:
    """For results about to be masked: by item id, the best names that would otherwise be seen nowhere."""
    scores, holder, sent = Scores(), dict[str, str](), set(terms_in(visible))
    scores.add_steps([[shown] for shown in hidden])
    for shown in hidden:
        holder |= dict.fromkeys(terms_in("\n".join(stored_texts(shown))), shown.entry.item.id)
    kept: dict[str, list[str]] = {}
    for _, text, _ in scores.ranked():
        if text in holder and text not in sent:
            if (tokens := tokens - counter.count(f" {text}")) < 0:
                break
            kept.setdefault(holder[text], []).append(text)
    return kept


def visible_text(shown: Iterable[Shown], *, results: bool = True) -> str:
    texts: list[str] = []
    for each in shown:
        item = each.entry.item
        if not each.omitted and not isinstance(item, ReasoningItem):
            texts += strings_in(call_of(item).arguments) if isinstance(item, CallItem) else ()
            texts += shown_texts(each) if results or not isinstance(item, CallItem) else ()
    return "\n".join(texts)


def _same_as(entry: str) -> str:
    """One spelling for entries that say the same, such as a command with and without a filter on its output."""
    return _DRESSING.sub("", entry)


def _names_in(text: str, *, quoted: bool = False) -> Iterator[str]:
    plain = _MARKUP.sub(" ", scanned_part(text, times=2))  # One call, which no other thread can interrupt.
    return (term for term in terms_in(plain, quoted=quoted) if not _NOISE.fullmatch(term))


def _separator(kind: str) -> str:
    return "\n" if kind in ("command", "error") else " "


def _mentions(shown: Shown) -> Iterator[tuple[EntryKind, str, float]]:
    """The names in an item, with weights. A result counts as stored, even if masked; what a client hid does not."""
    item = shown.entry.item
    if shown.omitted or shown.trimmed_by_client:
        return
    text = "\n".join(stored_texts(shown))
    if not isinstance(item, CallItem):
        own = authorship.own_text(text) if item.type == "userMessage" else text
        yield from (("name", term, _USED) for term in _names_in(own, quoted=True))
        return
    call, files = call_of(item), facts.Files()
    files.note_call(item)
    yield from (("changed", path, _USED) for path in files.changed)
    yield from (("read", path, _USED) for path in files.read)
    yield from (("name", term, _USED) for term in _names_in("\n".join([call.name, *strings_in(call.arguments)])))
    yield from (("name", term, _SEEN_URL if "://" in term else _SEEN) for term in _names_in(text))
    if command := facts.command_of(item):
        yield "command", clipping.one_line(command, 120), _USED
    if error := facts.error_of(item, shown):
        yield "error", clipping.one_line(error, 160), _USED
