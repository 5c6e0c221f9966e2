"""What carries messages between a client and a server."""

from typing import Protocol


class Transport(Protocol):
    """Carries whole messages of UTF-8 JSON, in order. One task sends, and one receives.

    Once the other side is gone, both methods raise `ConnectionLost` with all that is known of the cause.
    """

    async def send(self, message: bytes) -> None: ...

    async def receive(self) -> bytes: ...
