"""An async client for Threadtree. It imports nothing from the server, which it runs as a process."""

from threadtree.client.client import Client
from threadtree.client.errors import ClientError, ConnectionLost, NotificationOverflow, RequestError
from threadtree.client.generated import types
from threadtree.client.notifications import Notification, NotificationStream
from threadtree.client.transport import Transport

__all__ = [
    "Client",
    "ClientError",
    "ConnectionLost",
    "Notification",
    "NotificationOverflow",
    "NotificationStream",
    "RequestError",
    "Transport",
    "types",
]
