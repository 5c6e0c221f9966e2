"""What the client raises."""

from typing import Any


class ClientError(Exception):
    """The base of the errors below."""


class RequestError(ClientError):
    """The server refused a request. `kind` says why, and may be newer than this client."""

    def __init__(self, code: int, message: str, data: dict[str, Any]) -> None:
        super().__init__(code, message, data)
        self.code = code
        self.message = message
        self.data = data
        self.kind: str = data["kind"]

    def __str__(self) -> str:
        return f"{self.kind}: {self.message}"


class ConnectionLost(ClientError):
    """No answer will come. A write in flight may have been stored: retry it with the same `request_key`."""


class NotificationOverflow(ClientError):
    """A notification stream was read too slowly, and has ended rather than skip any."""
