"""What an MCP server offers and answers, in no SDK's types."""

from dataclasses import dataclass

from threadtree.server.jsontext import Json


@dataclass(frozen=True, slots=True)
class ListedTool:
    name: str
    description: str
    input_schema: Json
    read_only: bool
    """The server's own claim."""


class McpFailure(Exception):
    """The text says what the server did, as in "it closed the connection"."""


class Disconnected(McpFailure):
    """The connection is of no more use."""


class SessionExpired(Disconnected):
    """The request was refused unread, so it is safe to send again."""
