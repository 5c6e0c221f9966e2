"""One client: its handshake, the order of its requests, and what is sent back. It knows no transport."""

from collections.abc import AsyncIterator
from typing import Protocol

import anyio
from anyio.abc import TaskGroup

from threadtree.protocol.calls.handshake import InitializeCapabilities, InitializeParams
from threadtree.protocol.methods import INITIALIZE
from threadtree.server.api.route import parse_params
from threadtree.server.errors import Refusal
from threadtree.server.jsontext import Json
from threadtree.server.rpc import envelope
from threadtree.server.rpc.dispatch import Dispatcher
from threadtree.server.rpc.envelope import Answer, Incoming, Malformed, Request
from threadtree.server.rpc.handshake import greeting
from threadtree.server.threads.caller import Caller
from threadtree.server.threads.core import Core
from threadtree.server.threads.events import Notice

_MOST_IN_FLIGHT = 256


class Wire(Protocol):
    def send(self, message: bytes) -> None:
        """Queues a message, and never waits."""

    async def drained(self) -> None:
        """Waits until the queue is short, so that a client that does not read cannot make it grow by asking."""


class _Ticket:
    """A request's place in line. A connection's requests on one thread run in the order that they came."""

    def __init__(self, line: dict[object, "_Ticket"], request: Request) -> None:
        thread_id = request.params.get("threadId") if isinstance(request.params, dict) else None
        self._line, self._key = line, thread_id if isinstance(thread_id, str) else None
        self._done = anyio.Event()
        self._ahead = line[self._key]._done if self._key in line else None
        line[self._key] = self

    async def wait(self) -> None:
        if self._ahead:
            await self._ahead.wait()

    def give_up(self) -> None:
        self._done.set()
        if self._line.get(self._key) is self:
            del self._line[self._key]


class Connection:
    def __init__(self, core: Core, dispatcher: Dispatcher, wire: Wire) -> None:
        self._core, self._dispatcher, self._wire = core, dispatcher, wire
        self._capabilities: InitializeCapabilities | None = None
        self._line: dict[object, _Ticket] = {}
        self._slots = anyio.Semaphore(_MOST_IN_FLIGHT, fast_acquire=True)

    async def serve(self, messages: AsyncIterator[Incoming | list[Incoming]]) -> None:
        """Returns once the messages have ended and each has been answered."""
        try:
            async with anyio.create_task_group() as tasks:
                async for message in messages:
                    await self._wire.drained()
                    await self._slots.acquire()
                    self._accept(message, tasks)
        finally:
            self._core.hub.disconnect(self)

    def notify(self, notice: Notice) -> None:
        if self._capabilities and notice.method not in (self._capabilities.opt_out_notification_methods or ()):
            notice.line = notice.line or envelope.encode(
                {"jsonrpc": "2.0", "method": notice.method, "params": notice.params}
            )
            self._wire.send(notice.line)

    def _accept(self, message: Incoming | list[Incoming], tasks: TaskGroup) -> None:
        """Whatever depends on the order of arrival is settled here, before any task runs."""
        members = [self._admit(member) for member in (message if isinstance(message, list) else [message])]
        tasks.start_soon(self._answer, members, isinstance(message, list))

    def _admit(self, member: Incoming) -> tuple[Request, _Ticket] | Json | None:
        """A request to run, a reply that is ready, or nothing."""
        if isinstance(member, Answer):
            return None
        if isinstance(member, Malformed):
            return member.reply
        try:
            if member.method == INITIALIZE.name:
                return self._initialize(member)
            if self._capabilities is None and member.method in self._dispatcher:
                raise Refusal("invalidRequest", "Not initialized")
        except Refusal as refusal:
            return envelope.error_reply(member.id, refusal) if member.wants_reply else None
        return member, _Ticket(self._line, member)

    def _initialize(self, request: Request) -> Json | None:
        if self._capabilities:
            raise Refusal("invalidRequest", "Already initialized")
        params = parse_params(InitializeParams, request.params if isinstance(request.params, dict) else {})
        self._capabilities = params.capabilities or InitializeCapabilities()
        self._core.hub.peers.add(self)
        return (
            {"jsonrpc": "2.0", "id": request.id, "result": greeting(self._core.config)} if request.wants_reply else None
        )

    async def _answer(self, members: list[tuple[Request, _Ticket] | Json | None], is_batch: bool) -> None:
        replies = [await self._run(*member) if isinstance(member, tuple) else member for member in members]
        if sent := [reply for reply in replies if reply]:
            self._wire.send(envelope.encode(sent if is_batch else sent[0]))
        self._slots.release()

    async def _run(self, request: Request, ticket: _Ticket) -> Json | None:
        try:
            await ticket.wait()
            await self._wire.drained()
            reply = await self._dispatcher.run(Caller(self._core, self, ticket.give_up), request)
        finally:
            ticket.give_up()
        return reply if request.wants_reply else None
