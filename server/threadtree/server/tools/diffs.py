"""The hunks of a unified diff. No I/O."""

import re
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher

_CONTEXT_LINES = 3
_MOST_COMPARED_LINES = 3_000
"""Comparing takes quadratic time, so a longer changed stretch is shown as replaced whole."""

_Step = tuple[str, int, int, int, int]


def unified(before: str, after: str) -> str:
    old, new = _lines(before), _lines(after)
    start = _shared(old, new)
    end = _shared(old[start:][::-1], new[start:][::-1])
    start, end = max(0, start - _CONTEXT_LINES), max(0, end - _CONTEXT_LINES)
    old, new = old[start : len(old) - end], new[start : len(new) - end]
    hunks: Sequence[Sequence[_Step]]
    if max(len(old), len(new)) > _MOST_COMPARED_LINES:
        hunks = [[("replace", 0, len(old), 0, len(new))]]
    else:
        hunks = list(SequenceMatcher(None, old, new).get_grouped_opcodes(_CONTEXT_LINES))
    lines = (line for hunk in hunks for line in _hunk(hunk, old, new, start))
    return "".join(line if line.endswith("\n") else f"{line}\n\\ No newline at end of file\n" for line in lines)


def _hunk(steps: Sequence[_Step], old: list[str], new: list[str], skipped: int) -> Iterator[str]:
    def span(start: int, end: int) -> str:
        return f"{skipped + start + (end > start)},{end - start}"

    yield f"@@ -{span(steps[0][1], steps[-1][2])} +{span(steps[0][3], steps[-1][4])} @@\n"
    for kind, old_start, old_end, new_start, new_end in steps:
        yield from ((" " if kind == "equal" else "-") + line for line in old[old_start:old_end])
        if kind != "equal":
            yield from ("+" + line for line in new[new_start:new_end])


def _lines(text: str) -> list[str]:
    return re.findall(r"[^\n]*\n|[^\n]+", text.replace("\r\n", "\n"))


def _shared(one: list[str], other: list[str]) -> int:
    differing = (index for index, (a, b) in enumerate(zip(one, other, strict=False)) if a != b)
    return next(differing, min(len(one), len(other)))
