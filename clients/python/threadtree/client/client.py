"""The client: a connection, the handshake, and the generated methods."""

import os
import sys
from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import AbstractContextManager, asynccontextmanager
from typing import Any, Self

from threadtree.client.connection import Connection
from threadtree.client.generated import types
from threadtree.client.generated.methods import Methods
from threadtree.client.notifications import NotificationStream
from threadtree.client.stdio import spawn_server
from threadtree.client.transport import Transport
from threadtree.protocol import VERSION

# -P keeps the working folder, which may be anyone's project, off the server's import path.
_SERVE = (sys.executable, "-P", "-m", "threadtree.server", "serve")


class Client(Methods):
    """Open one with `spawn` or `connect`. Any number of tasks may call it at once."""

    server_info: types.InitializeResponse

    def __init__(self, connection: Connection) -> None:
        self._connection = connection

    @classmethod
    @asynccontextmanager
    async def spawn(
        cls,
        *,
        db: str | os.PathLike[str] | None = None,
        args: Sequence[str] = (),
        command: Sequence[str] = _SERVE,
        env: Mapping[str, str] | None = None,
        cwd: str | os.PathLike[str] | None = None,
        client_info: types.ClientInfo | None = None,
    ) -> AsyncIterator[Self]:
        """Runs a server for the length of the block.

        Args:
            db: The database. By default, the one in the user's data folder.
            args: More options for `threadtree serve`.
            command: What to run instead of this installation's `threadtree serve`.
            env: Variables to add to the server's environment.
            cwd: The server's working folder.
            client_info: How to introduce this client.
        """
        database = [] if db is None else [f"--db={os.fspath(db)}"]
        async with (
            spawn_server([*command, *database, *args], env or {}, cwd) as transport,
            cls.connect(transport, client_info=client_info) as client,
        ):
            yield client

    @classmethod
    @asynccontextmanager
    async def connect(cls, transport: Transport, *, client_info: types.ClientInfo | None = None) -> AsyncIterator[Self]:
        """Talks to a server over a transport that the caller opens and closes."""
        async with Connection.open(transport) as connection:
            client = cls(connection)
            client.server_info = await client.initialize(
                client_info=client_info or types.ClientInfo(name="threadtree-python", version=VERSION),
                capabilities=types.InitializeCapabilities(tree_api=True),
            )
            yield client

    async def request(self, method: str, params: Mapping[str, Any] | None = None) -> Any:
        """Sends any request, and returns its result as plain JSON. Cancelling ends the wait, not the request."""
        return await self._connection.request(method, params or {})

    def notifications(self, *, capacity: int = 100_000) -> AbstractContextManager[NotificationStream]:
        """Collects the notifications that arrive during the block, holding at most `capacity` unread."""
        return self._connection.notifications(capacity)
