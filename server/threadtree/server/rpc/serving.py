"""The life of a server process."""

import logging

from threadtree.server.api import ROUTES
from threadtree.server.config import Config
from threadtree.server.errors import Refusal
from threadtree.server.rpc.dispatch import Dispatcher
from threadtree.server.rpc.stdio import serve_stdio
from threadtree.server.threads.core import Core, open_core


async def serve(config: Config) -> None:
    async with open_core(config) as core:
        core.tasks.start_soon(_open_database, core)
        await serve_stdio(core, Dispatcher(ROUTES))


async def _open_database(core: Core) -> None:
    """A bad database does not end the server. Each call that needs it gets the cause, which an editor can show."""
    try:
        async with core.disk.read():
            pass
    except Refusal as refusal:
        logging.getLogger(__name__).error("%s", refusal.message)
