"""Parses and writes large JSON in slices, between which other requests run.

pydantic does either in one call that holds the interpreter lock, so a thread would not help. Here only the few large
containers and strings are taken apart in Python, and pydantic gets all that lies between them, a slice at a time.
"""

import re
from collections.abc import Callable, Iterator
from functools import cache
from typing import Any

from pydantic import BaseModel

from threadtree.protocol import limits
from threadtree.protocol.newer_fields import is_newer
from threadtree.protocol.threads import Turn
from threadtree.server import jsontext
from threadtree.server.pacing import Pace

SLICE_BYTES = 64 * 1024
LONG_LIST = 32
_SKIPPED_LEVELS = 12
_STRING = rb'"(?:[^"\\]++|\\.)*+"'
# Whole escapes only, and the first half of a surrogate pair only where what follows it can be seen.
_CHARACTERS = rb'(?:[^"\\]++|\\[^u]|\\u(?![dD][89abAB]).{4}|\\u.{4}\\u[dD][c-fC-F]..|\\u.{4}(?=[^\\]|\\[^u]|\\u.{4}))*+'
_SCALAR, _SPACE = rb"[-+.\w]*+", rb"[ \t\r\n]*+"
_compiled = cache(re.compile)


@cache
def _members() -> bytes:
    """The pattern of a container's members, each with its comma. It only finds their ends, and checks nothing."""
    nested = b"(?!)"
    for _ in range(_SKIPPED_LEVELS):
        nested = rb'[\[{](?:[^"\[\]{}]++|%b|%b)*+[\]}]' % (_STRING, nested)
    return rb'(?:(?:[^"\[\]{},]++|%b|%b)*+,)*+' % (_STRING, nested)


async def parse(text: bytes | bytearray) -> Any:
    """Gives and raises what `jsontext.parse` does."""
    parser = _Parser(text)
    try:
        value = await parser.value(0)
        if await parser.peek() == b"":
            return value
    except jsontext.TooManyValues:
        raise
    except ValueError:
        pass  # A slice's error has the wrong line and column.
    return jsontext.parse(bytes(text))


class _Parser:
    def __init__(self, text: bytes | bytearray) -> None:
        self._text, self._at, self._values, self._pace = text, 0, 0, Pace()

    async def peek(self) -> bytes:
        """The next byte that is not white space."""
        await self._pace.step()
        while self._take(_SPACE):
            await self._pace.step()
        return bytes(self._text[self._at : self._at + 1])

    async def value(self, depth: int) -> Any:
        match await self.peek():
            case b'"':
                return await self._string()
            case b"[":
                return await self._container([], b"[%b]", depth)
            case b"{":
                return await self._container({}, b"{%b}", depth)
            case _:
                return jsontext.parse(self._take(_SCALAR))

    async def _container(self, whole: Any, brackets: bytes, depth: int) -> Any:
        if depth >= jsontext.MAX_NESTING:
            raise jsontext.TooDeep
        self._at += 1
        self._count(1)
        add, closing = whole.extend if isinstance(whole, list) else whole.update, brackets[-1:]
        is_open = await self.peek() != closing
        while is_open:
            await self._pace.step()
            if members := self._take(_members()):
                self._count(jsontext.count_values(members))
                if not (parsed := jsontext.parse(brackets % members[:-1], depth)):
                    raise ValueError("a member is missing")
                add(parsed)
                continue
            add([await (self.value if isinstance(whole, list) else self._entry)(depth + 1)])
            if is_open := await self.peek() == b",":
                self._at += 1
                self._count(1)
        await self._expect(closing)
        return whole

    async def _entry(self, depth: int) -> tuple[str, Any]:
        name = await self._string()
        await self._expect(b":")
        return name, await self.value(depth)

    async def _string(self) -> str:
        await self._expect(b'"')
        pieces = []
        while piece := self._take(_CHARACTERS):
            pieces.append(jsontext.parse(b'"%b"' % piece))
            await self._pace.step()
        await self._expect(b'"')
        return "".join(pieces)

    async def _expect(self, byte: bytes) -> None:
        if await self.peek() != byte:
            raise ValueError(f"expected {byte!r}")
        self._at += 1

    def _take(self, pattern: bytes) -> bytes:
        """What the pattern matches from here, within a slice that ends between two characters."""
        end = self._at + SLICE_BYTES
        for _ in range(3):
            end -= end < len(self._text) and self._text[end] & 0xC0 == 0x80
        match = _compiled(pattern).match(self._text, self._at, end)
        assert match
        self._at = match.end()
        return bytes(match[0])

    def _count(self, values: int) -> None:
        self._values += values
        if self._values >= limits.JSON_VALUES:
            raise jsontext.TooManyValues


def is_large(value: object) -> bool:
    """Whether it holds a long string or a long list. It does not look into the latter."""
    if isinstance(value, str):
        return len(value) > SLICE_BYTES
    if isinstance(value, list):
        return len(value) > LONG_LIST or any(map(is_large, value))
    if isinstance(value, dict):
        return len(value) > LONG_LIST or any(map(is_large, value.values()))
    return isinstance(value, BaseModel) and any(map(is_large, vars(value).values()))


def pieces(value: Any, encode: Callable[..., bytes]) -> Iterator[bytes]:
    """Its JSON in pieces, each quick to make. A model's large fields come after its others."""
    if not is_large(value):
        yield encode(value)
    elif isinstance(value, str):
        yield b'"'
        yield from (encode(value[at : at + SLICE_BYTES])[1:-1] for at in range(0, len(value), SLICE_BYTES))
        yield b'"'
    elif isinstance(value, jsontext.EncodedList):
        yield from (b"[", *value.pieces, b"]")
    elif isinstance(value, list):
        yield b"["
        yield from _list_pieces(value, encode)
        yield b"]"
    else:
        opening, members = b"{", value
        if isinstance(value, BaseModel):
            fields = type(value).model_fields
            large = {
                name: member for name, member in vars(value).items() if is_large(member) and not is_newer(fields[name])
            }
            opening = encode(value, exclude=set(large))[:-1]
            members = {fields[name].alias or name: member for name, member in large.items()}
        yield opening
        for index, (name, member) in enumerate(members.items()):
            yield b"%b%b:" % (b"," if index or opening != b"{" else b"", encode(name))
            yield from pieces(member, encode)
        yield b"}"


def _list_pieces(values: list[Any], encode: Callable[..., bytes]) -> Iterator[bytes]:
    """Looking into each of many members would take longer than writing them. Only a turn can hold many more."""
    for at in range(0, len(values), LONG_LIST):
        some = values[at : at + LONG_LIST]
        if len(values) <= LONG_LIST or sum(len(each.items) for each in some if isinstance(each, Turn)) > LONG_LIST**2:
            for index, each in enumerate(some, at):
                yield b"," if index else b""
                yield from pieces(each, encode)
        else:
            yield b"," if at else b""
            yield encode(some)[1:-1]
