"""A client for Threadtree. It imports nothing from the server, which it runs as a process."""

from threadtree.client import errors
from threadtree.client.blocking import BlockingClient
from threadtree.client.client import Client
from threadtree.client.errors import ClientError, ConnectionLost, NotificationOverflow, RequestError
from threadtree.client.generated import types
from threadtree.client.generated.handlers import BlockingHandlers, Handlers
from threadtree.client.notifications import Notification, NotificationStream
from threadtree.client.session import Reconnect
from threadtree.client.transport import Transport

__all__ = [
    "BlockingClient",
    "BlockingHandlers",
    "Client",
    "ClientError",
    "ConnectionLost",
    "Handlers",
    "Notification",
    "NotificationOverflow",
    "NotificationStream",
    "Reconnect",
    "RequestError",
    "Transport",
    "errors",
    "types",
]
