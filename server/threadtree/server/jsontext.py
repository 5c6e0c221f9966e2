"""The one place where outside JSON text becomes values that are safe to store and to send on."""

import math
import re
import sys
from typing import Any, TypeVar

from pydantic_core import from_json, to_json

from threadtree.protocol import limits

Json = dict[str, Any]
T = TypeVar("T")

MAX_NESTING = limits.WINDOWS_NESTING_LEVELS if sys.platform == "win32" else limits.NESTING_LEVELS

# Escapes are matched from the left, so that an escaped backslash followed by "ud83d" stays what it is.
_ESCAPE = re.compile(rb"\\\\|\\ud[89ab][0-9a-f]{2}\\ud[c-f][0-9a-f]{2}|(\\ud[89a-f][0-9a-f]{2})", re.IGNORECASE)


class EncodedList(list[T]):
    """A list with its JSON, which a reply is written from. Neither it nor its members may be changed."""

    pieces: list[bytes]
    """Joined, they are what stands between the brackets."""


class TooDeep(ValueError):
    """JSON that is nested beyond the limit."""

    limit = MAX_NESTING

    def __init__(self) -> None:
        super().__init__(f"JSON nested more than {self.limit} levels deep")


class TooManyValues(ValueError):
    """JSON that has more values than the limit."""

    limit = limits.JSON_VALUES

    def __init__(self) -> None:
        super().__init__(f"more than {self.limit} JSON values")


def check_count(text: bytes) -> None:
    """Raises TooManyValues if due. Call it before parsing, since the three bytes of `[],` parse to about seventy.

    A value is counted by the comma or bracket before it, so an empty array or object counts twice.
    """
    if len(text) >= limits.JSON_VALUES and count_marks(text) >= limits.JSON_VALUES <= count_values(text):
        raise TooManyValues


def count_values(text: bytes) -> int:
    """The marks outside strings. The count stops once it is past the limit."""
    unescaped = text.replace(b"\\\\", b"").replace(b'\\"', b"")
    marks = in_string = 0
    for start in range(0, len(unescaped), limits.MIB):
        pieces = unescaped[start : start + limits.MIB].split(b'"')
        marks += count_marks(b"".join(pieces[in_string::2]))
        if marks >= limits.JSON_VALUES:
            break
        in_string = (in_string + len(pieces) - 1) % 2
    return marks


def count_marks(text: bytes) -> int:
    """The most values that the text can have, less one."""
    return text.count(b",") + text.count(b"[") + text.count(b"{")


def mend_surrogates(text: bytes) -> bytes:
    """Turns each escaped lone surrogate, as left by cutting an emoji in half, into U+FFFD."""
    # In place, since `sub` would hold a piece and a buffer for each of millions of escapes.
    mended = bytearray(text)
    for match in _ESCAPE.finditer(text):
        if match[1]:
            mended[match.start() : match.end()] = rb"\ufffd"
    return bytes(mended)


def parse(text: bytes | str, depth: int = 0) -> Any:
    """Raises ValueError, with a message fit for the user, unless this is one JSON value within the limits.

    `depth` is how many containers the value lies in.
    """
    encoded = text.encode() if isinstance(text, str) else text
    check_count(encoded)
    try:
        value = from_json(encoded, allow_inf_nan=False)
    except ValueError as error:
        if "recursion limit" in str(error):
            raise TooDeep from None
        mended = mend_surrogates(encoded)
        if mended == encoded:
            raise
        return parse(mended, depth)
    _check(value, depth)
    return value


def _check(value: Any, depth: int) -> None:
    level: list[Any] = [[value]]
    for _ in range(MAX_NESTING + 1 - depth):
        below = []
        for container in level:
            for member in container.values() if type(container) is dict else container:
                if (kind := type(member)) is str:
                    continue
                if kind is dict or kind is list:
                    below.append(member)
                elif kind is float and math.isinf(member):
                    raise ValueError("a number is too large for a 64-bit float")
        if not (level := below):
            return
    raise TooDeep


def dump(value: Any) -> str:
    """Compact JSON with non-ASCII text left as it is, since escapes cost a model several times the tokens."""
    return to_json(value).decode()
