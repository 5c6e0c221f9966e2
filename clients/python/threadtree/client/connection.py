"""JSON-RPC over a transport: it pairs answers with calls, and knows nothing of what a method means."""

import itertools
import json
from collections.abc import AsyncIterator, Iterator, Mapping, Sequence
from contextlib import asynccontextmanager, contextmanager, suppress
from dataclasses import dataclass, field
from typing import Any, Self

import anyio
from pydantic import BaseModel

from threadtree.client.background import running
from threadtree.client.errors import ConnectionLost, RequestError
from threadtree.client.notifications import NotificationStream
from threadtree.client.transport import Transport


@dataclass
class _Call:
    ended: anyio.Event = field(default_factory=anyio.Event)
    response: dict[str, Any] | None = None


def _as_json(value: object) -> object:
    match value:
        case BaseModel():
            return value.model_dump(by_alias=True, exclude_unset=True)
        case Mapping():
            return dict(value)
        case Sequence() if not isinstance(value, bytes | bytearray | memoryview):
            return list(value)
    raise TypeError(f"{type(value).__name__} is not JSON")


def _encode(message: dict[str, Any]) -> bytes:
    text = json.dumps(message, default=_as_json, ensure_ascii=False, allow_nan=False, separators=(",", ":"))
    # A lone surrogate has no UTF-8 form. This writes its JSON escape, and the server repairs it.
    return text.encode("utf-8", "backslashreplace")


class Connection:
    def __init__(self, transport: Transport) -> None:
        self._transport = transport
        self._ids = itertools.count(1)
        self._calls: dict[int, _Call] = {}
        self._unaddressed: list[dict[str, Any]] = []
        self._streams: list[NotificationStream] = []
        self._lost: str | None = None
        # One task writes, so that a cancelled call never leaves half a message on the wire.
        self._outbox, self._to_write = anyio.create_memory_object_stream[bytes]()

    @classmethod
    @asynccontextmanager
    async def open(cls, transport: Transport) -> AsyncIterator[Self]:
        connection = cls(transport)
        with connection._outbox, connection._to_write:
            async with running(connection._read, connection._write):
                try:
                    yield connection
                finally:
                    for stream in connection._streams:
                        stream.end()
                    connection._lose("the client was closed")

    async def request(self, method: str, params: Mapping[str, Any]) -> Any:
        if self._lost is not None:
            raise ConnectionLost(self._lost)
        call_id = next(self._ids)
        message = _encode({"jsonrpc": "2.0", "id": call_id, "method": method, "params": params})
        call = self._calls[call_id] = _Call()
        try:
            # The outbox closes only after the connection is lost, which has ended this call.
            with suppress(anyio.BrokenResourceError, anyio.ClosedResourceError):
                await self._outbox.send(message)
        except BaseException:
            self._calls.pop(call_id, None)
            self._settle_unaddressed()
            raise
        await call.ended.wait()
        if call.response is None:
            raise ConnectionLost(self._lost)
        if error := call.response.get("error"):
            raise RequestError(error["code"], error["message"], error["data"])
        return call.response["result"]

    @contextmanager
    def notifications(self, capacity: int) -> Iterator[NotificationStream]:
        if self._lost is not None:
            raise ConnectionLost(self._lost)
        self._streams.append(stream := NotificationStream(capacity))
        try:
            yield stream
        finally:
            self._streams.remove(stream)
            stream.end()

    async def _write(self) -> None:
        try:
            with suppress(anyio.ClosedResourceError):
                async for message in self._to_write:
                    await self._transport.send(message)
        except ConnectionLost as loss:
            self._lose(str(loss))

    async def _read(self) -> None:
        try:
            while True:
                self._route(await self._transport.receive())
        except ConnectionLost as loss:
            self._lose(str(loss))

    def _route(self, data: bytes) -> None:
        try:
            message = json.loads(data)
        except ValueError:
            message = None
        match message:
            case {"method": str(method)}:
                for stream in self._streams:
                    stream.put(method, message.get("params", {}))
            case {"id": None, "error": _}:
                self._unaddressed.append(message)
            case {"id": int(call_id)}:
                self._settle(call_id, message)
            case _:
                raise ConnectionLost(f"the server sent something that is not JSON-RPC: {data[:200]!r}")
        self._settle_unaddressed()

    def _settle(self, call_id: int, response: dict[str, Any] | None) -> None:
        if call := self._calls.pop(call_id, None):
            call.response = response
            call.ended.set()

    def _settle_unaddressed(self) -> None:
        """A request too large or deep to parse is refused with no id. It is the one left when the rest are answered."""
        if len(self._calls) <= len(self._unaddressed):
            for call_id, response in zip(list(self._calls), self._unaddressed, strict=False):
                self._settle(call_id, response)
            self._unaddressed.clear()

    def _lose(self, cause: str) -> None:
        self._lost = self._lost or cause
        for call_id in list(self._calls):
            self._settle(call_id, None)
        for stream in self._streams:
            stream.end(ConnectionLost(self._lost))
        self._to_write.close()
