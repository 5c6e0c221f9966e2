"""Who is connected, which threads are loaded, and who hears of what."""

from collections.abc import Awaitable, Callable, Iterable
from dataclasses import dataclass, field
from typing import Protocol

import anyio
from anyio.abc import TaskGroup

from threadtree.protocol import methods
from threadtree.protocol.notifications import ThreadClosedNotification
from threadtree.protocol.threads import ThreadStatus
from threadtree.server.threads.events import Notice, notice


class Peer(Protocol):
    def notify(self, notice: Notice) -> None:
        """Must neither wait nor fail: one peer's trouble is its own."""


@dataclass(slots=True)
class LiveThread:
    subscribers: set[Peer] = field(default_factory=set)
    expiry: anyio.CancelScope | None = None


class Hub:
    """A thread stays loaded for a grace period after its last subscriber leaves, so that a client can come back."""

    def __init__(self, tasks: TaskGroup, grace_seconds: float, on_unload: Callable[[str], Awaitable[None]]) -> None:
        self._tasks, self._grace_seconds, self._on_unload = tasks, grace_seconds, on_unload
        self.peers: set[Peer] = set()
        self.loaded: dict[str, LiveThread] = {}

    def status_of(self, thread_id: str) -> ThreadStatus:
        return ThreadStatus(type="idle" if thread_id in self.loaded else "notLoaded")

    def subscribe(self, peer: Peer, thread_id: str) -> None:
        live = self.loaded.setdefault(thread_id, LiveThread())
        live.subscribers.add(peer)
        self._stop_expiry(live)
        if peer not in self.peers:
            self.unsubscribe(peer, thread_id)

    def unsubscribe(self, peer: Peer, thread_id: str) -> None:
        live = self.loaded[thread_id]
        live.subscribers.remove(peer)
        if not live.subscribers:
            live.expiry = anyio.CancelScope()
            self._tasks.start_soon(self._expire, thread_id, live.expiry)

    def disconnect(self, peer: Peer) -> None:
        self.peers.discard(peer)
        for thread_id, live in self.loaded.items():
            if peer in live.subscribers:
                self.unsubscribe(peer, thread_id)

    def forget(self, thread_id: str) -> None:
        if live := self.loaded.pop(thread_id, None):
            self._stop_expiry(live)

    def publish(self, thread_id: str, notices: Iterable[Notice]) -> None:
        live = self.loaded.get(thread_id)
        subscribers = live.subscribers if live else ()
        for each in notices:
            for peer in self.peers if each.to_everyone else subscribers:
                peer.notify(each)

    def broadcast(self, each: Notice) -> None:
        for peer in self.peers:
            peer.notify(each)

    @staticmethod
    def _stop_expiry(live: LiveThread) -> None:
        if live.expiry:
            live.expiry.cancel()
            live.expiry = None

    async def _expire(self, thread_id: str, scope: anyio.CancelScope) -> None:
        with scope:
            await anyio.sleep(self._grace_seconds)
        if not scope.cancel_called:
            del self.loaded[thread_id]
            await self._on_unload(thread_id)
            self.broadcast(notice(methods.THREAD_CLOSED, ThreadClosedNotification(thread_id=thread_id)))
