"""Which MCP servers each thread has."""

from collections.abc import Mapping

from threadtree.server.config import McpServer


class Pool:
    def __init__(self) -> None:
        self._attached: dict[str, dict[str, McpServer]] = {}

    def attach(self, thread_id: str, servers: Mapping[str, McpServer]) -> None:
        self._attached[thread_id] = dict(servers)
