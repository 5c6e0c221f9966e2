"""Shortening text to a size. Python cuts between code points, so no cut can leave half a character."""

from collections.abc import Callable, Sequence

from threadtree.server.tokens import Counter

_MOST_CHARS_PER_TOKEN = 8


def ends(text: str, head: int, tail: int, item_id: str) -> str:
    """The text's two ends, around a marker that says exactly what is missing and where to find it."""
    if head + tail >= len(text):
        return text
    marker = f"[{len(text) - head - tail} characters left out here, from offset {head} of item {item_id}]"
    return "\n".join(filter(None, [text[:head], marker, text[len(text) - tail :]]))


def fit(shorten: Callable[[int], str], chars: int, tokens: int, counter: Counter) -> str:
    """About the longest `shorten(n)`, for n up to `chars`, that takes at most `tokens`; else `shorten(0)`."""
    chars = min(chars, max(tokens, 0) * _MOST_CHARS_PER_TOKEN)
    while (cost := counter.count(text := shorten(chars))) > tokens and chars:
        chars = max(min(chars - 1, int(chars * tokens / cost * 0.97)), 0)
    return text


def one_line(text: str, chars: int) -> str:
    flat = " ".join(text[: chars * 4].split())
    return flat if len(flat) <= chars and len(text) <= chars * 4 else f"{flat[:chars].rstrip()}…"


def fair_share(needs: Sequence[int], total: int) -> int:
    """The highest cap at which the needs, each held to it, add up to no more than `total`."""
    for index, need in enumerate(ordered := sorted(needs)):
        if need > (share := total // (len(ordered) - index)):
            return max(share, 0)
        total -= need
    return max(needs, default=0)
