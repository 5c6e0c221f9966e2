"""Runs one turn and follows it to its end: its events, its result, and the calls that steer or stop it."""

from __future__ import annotations

from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass
from functools import cache
from typing import Any, Final, Literal, Self, TypedDict

import anyio
from pydantic import TypeAdapter

from threadtree.client.errors import ClientError, ConflictError, SubscriptionLost
from threadtree.client.generated import types
from threadtree.client.generated.methods import Methods
from threadtree.client.notifications import CAPACITY, Notification, NotificationStream
from threadtree.client.session import Session

TurnInput = str | Sequence["types.UserInput"]

# Leaving a block must not wait out a whole series of reconnects.
_INTERRUPT_SECONDS = 5


class TurnOptions(TypedDict, total=False):
    """The optional arguments of `turn_start`."""

    request_key: str | None
    expected_revision: int | None
    client_user_message_id: str | None
    model: str | None
    effort: str | None
    summary: Literal["auto", "concise", "detailed", "none"] | None
    cwd: str | None
    approval_policy: types.AskForApproval | None
    sandbox_policy: types.SandboxPolicy | None
    output_schema: dict[str, Any] | None


@dataclass(frozen=True)
class TurnResult:
    """A turn that has ended."""

    text: str
    """The whole of its last agent message. Empty if it has none."""
    items: list[types.ThreadItem]
    """Its items in order, truncated as in a page."""
    # From Python 3.15, `dataclass` looks up an annotation's first name. A bare `types.Turn` would load the item types.
    turn: Final[types.Turn]

    @property
    def status(self) -> types.TurnStatus:
        return self.turn.status


class TurnFailed(ClientError):
    """The turn failed, or something other than its `TurnRun` interrupted it. `result` has what it left."""

    def __init__(self, result: TurnResult) -> None:
        super().__init__(result)
        self.result = result

    def __str__(self) -> str:
        turn = self.result.turn
        return f"the turn ended as {turn.status}" + (f": {turn.error.message}" if turn.error else "")


class TurnRun:
    """A turn from `Client.stream_turn`, and an async iterator of its notifications."""

    def __init__(self, client: Methods, thread_id: str) -> None:
        self.thread_id = thread_id
        self.id = ""
        self.warnings: list[str] = []
        """Those of `turn/start`."""
        self._client = client
        self._early: list[tuple[str, dict[str, Any]]] = []
        self._events = NotificationStream(CAPACITY)
        self._items: dict[str, dict[str, Any]] = {}
        self._heard_start = self._interrupted = self._reported = False
        self._ending: types.Turn | ClientError | None = None
        self._ended = anyio.Event()
        self._result: TurnResult | None = None

    @classmethod
    @asynccontextmanager
    async def open(
        cls, client: Methods, session: Session, thread_id: str, input: TurnInput, options: TurnOptions
    ) -> AsyncIterator[Self]:
        # `turn/start` subscribes too, but not if it steers a running turn or is a repeat.
        if not session.follows(thread_id):
            await client.thread_resume(thread_id=thread_id, exclude_turns=True)
        run = cls(client, thread_id)
        with session.watching(thread_id, run._hear, run._end):
            await run._start(input, options)
            try:
                yield run
            finally:
                if run._ending is None:
                    with anyio.move_on_after(_INTERRUPT_SECONDS, shield=True), suppress(ClientError):
                        await run.interrupt()
                        await run._ended.wait()
                    run._end(SubscriptionLost("the turn's block was left before it ended"))
            if not (run._reported or run._interrupted):
                await run.result()

    def __aiter__(self) -> Self:
        return self

    async def __anext__(self) -> Notification:
        if (event := await anext(self._events, None)) is None:
            await self.result()
            raise StopAsyncIteration
        return event

    async def text(self) -> AsyncIterator[str]:
        """Reads the notifications, and gives only the deltas of agent messages."""
        async for event in self:
            if isinstance(event.params, types.AgentMessageDeltaNotification):
                yield event.params.delta

    async def result(self) -> TurnResult:
        """Waits for the end, whether or not the notifications are read. Raises `TurnFailed`."""
        await self._ended.wait()
        self._reported = True
        assert self._ending is not None
        if isinstance(self._ending, ClientError):
            raise self._ending
        result = self._result = self._result or await self._read_result(self._ending)
        if result.status == "completed" or (result.status == "interrupted" and self._interrupted):
            return result
        raise TurnFailed(result)

    async def steer(self, input: TurnInput) -> None:
        """Adds input. Raises `ConflictError` if the turn has ended."""
        await self._client.turn_steer(thread_id=self.thread_id, input=_parts(input), expected_turn_id=self.id)

    async def interrupt(self) -> None:
        """Stops the turn, unless it has ended."""
        if self._ending is None:
            self._interrupted = True
            with suppress(ConflictError):  # It ended while the call was on its way.
                await self._client.turn_interrupt(thread_id=self.thread_id, turn_id=self.id)

    async def _start(self, input: TurnInput, options: TurnOptions) -> None:
        client, thread_id = self._client, self.thread_id
        may_repeat = options.get("request_key") or options.get("client_user_message_id")
        before = (await client.thread_read(thread_id=thread_id)).thread.revision if may_repeat else -1
        started = await client.turn_start(thread_id=thread_id, input=_parts(input), **options)
        self.id, self.warnings = started.turn.id, started.warnings or []
        while self._early:
            self._hear(*self._early.pop(0))
        # A repeat gets the first answer again, which says `inProgress` of a turn that may be long over.
        if started.revision <= before and (turn := await self._stored_turn()).status != "inProgress":
            self._end(turn)

    async def _stored_turn(self) -> types.Turn:
        async for turn in self._client.iter_thread_turns_list(thread_id=self.thread_id):
            if turn.id == self.id:
                return turn
        raise SubscriptionLost(f"the repeated turn {self.id} is no longer on the thread's path")

    def _hear(self, method: str, params: dict[str, Any]) -> None:
        if not self.id:
            self._early.append((method, params))
        elif self.id in (params.get("turnId"), params.get("turn", {}).get("id")):
            self._events.put(method, params)
            if method == "turn/started":
                self._heard_start = True
            elif method in ("item/started", "item/completed"):
                self._items[params["item"]["id"]] = params["item"]
            elif method == "turn/completed":
                self._end(types.Turn.model_validate(params["turn"]))

    def _end(self, ending: types.Turn | ClientError) -> None:
        self._ending = self._ending or ending
        self._events.end()
        self._ended.set()

    async def _read_result(self, turn: types.Turn) -> TurnResult:
        client, thread_id = self._client, self.thread_id
        if self._heard_start:
            items = _items_type().validate_python(list(self._items.values()))
        else:
            entries = client.iter_thread_items_list(thread_id=thread_id, turn_id=self.id, sort_direction="asc")
            items = [entry.item async for entry in entries]
        last = next((item for item in reversed(items) if isinstance(item, types.AgentMessageItem)), None)
        whole = (await client.item_read(thread_id=thread_id, item_id=last.id)).item if last and last.truncated else last
        return TurnResult(whole.text if isinstance(whole, types.AgentMessageItem) else "", items, turn)


@cache
def _items_type() -> TypeAdapter[list[types.ThreadItem]]:
    return TypeAdapter(list[types.ThreadItem])


def _parts(input: TurnInput) -> Sequence[types.UserInput]:
    return [types.TextInput(type="text", text=input)] if isinstance(input, str) else input
