"""The MCP servers that a thread's tools come from: the configured ones, and those of a client's session."""

from collections.abc import Mapping

from threadtree.server.config import McpServer
from threadtree.server.threads.core import Core


async def attach(core: Core, thread_id: str, servers: Mapping[str, McpServer]) -> None:
    """Replaces the thread's own servers. They start at first need, and hide configured ones of the same name.

    They hold secrets, so they are never stored: they end when the thread is unloaded or deleted.
    """
    core.mcp.attach(thread_id, servers)


async def detach(core: Core, thread_id: str) -> None:
    core.mcp.attach(thread_id, {})
