"""A connection's requests on one thread run in the order that they came."""

import anyio

from threadtree.server.rpc.envelope import Request


class Ticket:
    """A request's place in line. `line` holds the last ticket of each thread."""

    def __init__(self, line: dict[str | None, "Ticket"], request: Request) -> None:
        thread_id = request.params.get("threadId") if isinstance(request.params, dict) else None
        self._line, self._key = line, thread_id if isinstance(thread_id, str) else None
        self._done: anyio.Event = anyio.Event()
        self._ahead = line[self._key]._done if self._key in line else None
        line[self._key] = self

    async def wait(self) -> None:
        if self._ahead:
            await self._ahead.wait()

    def give_up(self) -> None:
        self._done.set()
        if self._line.get(self._key) is self:
            del self._line[self._key]
