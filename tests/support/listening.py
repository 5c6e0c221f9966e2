"""What a subscriber has heard of a thread."""

import socket
from urllib.parse import urlsplit

from tests.support.stdio import DEADLINE_SECONDS


def stalling_peer(peer, **options):
    """A further connection that reads only while the test does. A small buffer makes the server feel that soon."""
    address = urlsplit(peer.transport.url)
    connection = socket.socket()
    connection.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 128 * 1024)
    connection.settimeout(DEADLINE_SECONDS)
    connection.connect((address.hostname, address.port))
    connection.settimeout(None)
    return peer.another(sock=connection, max_queue=1, **options)


def commits_in(notifications, thread_id):
    return [
        {"method": each["method"], "params": each["params"]}
        for each in notifications
        if each["params"].get("threadId") == thread_id and "revision" in each["params"]
    ]


def hear_all(peer, talk):
    """Marks the present end of the thread by naming it, and takes all the peer's notifications up to that mark."""
    revision = talk.call("thread/name/set", name=f"after {talk.call('thread/read')['thread']['revision']}")["revision"]
    peer.wait_for("thread/name/updated", threadId=talk.id, revision=revision)
    heard, peer.notifications = peer.notifications, []
    return heard


def completed_ids(notifications):
    return [each["params"]["item"]["id"] for each in notifications if each["method"] == "item/completed"]
