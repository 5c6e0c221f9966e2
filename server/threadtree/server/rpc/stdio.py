"""One connection on stdin and stdout, a message a line.

Threads do the reading and writing: they work alike on pipes, files and consoles on every system.
"""

import asyncio
import codecs
import os
import queue
import sys
import threading
from collections.abc import AsyncIterator, Iterator
from contextlib import suppress

import anyio

from threadtree.protocol import limits
from threadtree.server.rpc import envelope
from threadtree.server.rpc.connection import Connection
from threadtree.server.rpc.dispatch import Dispatcher
from threadtree.server.rpc.envelope import Incoming
from threadtree.server.threads.core import Core

_READ_BYTES = 256 * 1024
_QUEUED_BYTES = 64 * limits.MIB


async def serve_stdio(core: Core, dispatcher: Dispatcher) -> None:
    # From here on, whatever else writes to stdout, a library or a child process, writes to stderr.
    wire = _Output(os.dup(sys.stdout.fileno()))
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())
    await Connection(core, dispatcher, wire).serve(_messages(sys.stdin.fileno()))
    await wire.aclose()


class _Output:
    def __init__(self, descriptor: int) -> None:
        self._queue: queue.SimpleQueue[bytes | None] = queue.SimpleQueue()
        self._queued = self._written = 0
        self._thread = threading.Thread(target=self._write, args=(descriptor,), daemon=True)
        self._thread.start()

    def send(self, message: bytes) -> None:
        self._queued += len(message)
        self._queue.put(message)

    async def drained(self) -> None:
        while self._queued - self._written > _QUEUED_BYTES and self._thread.is_alive():
            await anyio.sleep(0.005)

    async def aclose(self) -> None:
        self._queue.put(None)
        await anyio.to_thread.run_sync(self._thread.join, abandon_on_cancel=True)

    def _write(self, descriptor: int) -> None:
        with suppress(OSError), open(descriptor, "wb", buffering=_READ_BYTES) as output:
            while (message := self._queue.get()) is not None:
                output.write(message)
                output.write(b"\n")
                self._written += len(message)
                if self._queue.empty():
                    output.flush()


async def _messages(descriptor: int) -> AsyncIterator[Incoming | list[Incoming]]:
    loop, arrived, room = asyncio.get_running_loop(), asyncio.Queue[bytes](), threading.Semaphore(16)

    def pump() -> None:
        with suppress(RuntimeError):  # The loop may have closed.
            with suppress(OSError):
                while room.acquire() and (chunk := os.read(descriptor, _READ_BYTES)):
                    loop.call_soon_threadsafe(arrived.put_nowait, chunk)
            loop.call_soon_threadsafe(arrived.put_nowait, b"")

    threading.Thread(target=pump, daemon=True).start()
    lines = _Lines()
    while True:
        chunk = await arrived.get()
        room.release()
        for message in lines.feed(chunk or b"\n"):
            yield message
        if not chunk:
            return


class _Lines:
    """Splits on LF alone. Of a line that is too long, it keeps only the start."""

    def __init__(self) -> None:
        self._pending = bytearray()
        self._too_long = False

    def feed(self, chunk: bytes) -> Iterator[Incoming | list[Incoming]]:
        *ends, rest = chunk.split(b"\n")
        for end in ends:
            self._extend(end)
            line, too_long = bytes(self._pending).removeprefix(codecs.BOM_UTF8), self._too_long
            self._pending, self._too_long = bytearray(), False
            if too_long:
                yield envelope.oversized(line)
            elif line and not line.isspace():
                yield envelope.read(line)
        self._extend(rest)

    def _extend(self, part: bytes) -> None:
        self._pending += part
        self._too_long |= len(self._pending) > limits.MESSAGE_BYTES
        if self._too_long:
            del self._pending[envelope.HEAD_BYTES :]
