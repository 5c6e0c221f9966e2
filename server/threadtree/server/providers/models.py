"""Calls models over HTTP."""

from threadtree.server.config import Config
from threadtree.server.providers.endpoints import Endpoint
from threadtree.server.providers.reply import Ask, Emit, Finished


class Models:
    def __init__(self, config: Config) -> None:
        self._config = config

    async def stream(self, endpoint: Endpoint, ask: Ask, emit: Emit) -> Finished:
        raise NotImplementedError

    async def aclose(self) -> None:
        pass
