"""A connection's requests on one thread run in the order that they came."""

import anyio

from threadtree.server.rpc.envelope import Request


class Ticket:
    """A request's place in line. `line` holds the last ticket of each thread."""

    def __init__(self, line: dict[str | None, "Ticket"], request: Request) -> None:
        thread_id = request.params.get("threadId") if isinstance(request.params, dict) else None
        self._line, self._key = line, thread_id if isinstance(thread_id, str) else None
        self._done: anyio.Event = anyio.Event()
        self._ahead: Ticket | None = line.get(self._key)
        line[self._key] = self

    async def wait(self) -> None:
        # A ticket that was given up before its turn does not free its followers from those ahead of it.
        ahead = self._ahead
        while ahead:
            await ahead._done.wait()
            ahead = ahead._ahead
        self._ahead = None

    def give_up(self) -> None:
        self._done.set()
        if self._ahead is None and self._line.get(self._key) is self:
            del self._line[self._key]
