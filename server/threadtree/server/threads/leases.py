"""A running turn holds a short, renewed lease on its thread. An idle thread holds none."""

import os
import secrets
import socket

from threadtree.server.errors import Refusal
from threadtree.server.ids import now_ms
from threadtree.server.store.threads import ThreadRow


def new_owner() -> str:
    return f"{os.getpid()} {secrets.token_hex(4)} {socket.gethostname()}"


def is_held(thread: ThreadRow) -> bool:
    return thread.lease_owner is not None and thread.lease_until_ms > now_ms() and not _has_died(thread.lease_owner)


def busy(thread: ThreadRow) -> Refusal:
    message = f"thread {thread.id} already has an active writer: a turn is running. Wait for it, or interrupt it"
    return Refusal("busy", message, thread_id=thread.id, revision=thread.revision)


def _has_died(owner: str) -> bool:
    """Spares the wait for a lease to run out. Being wrong is safe, since an owner checks its lease at each write."""
    pid, _, host = owner.split(" ", 2)
    # On Windows, signal 0 is a real signal.
    if os.name != "posix" or host != socket.gethostname():
        return False
    try:
        os.kill(int(pid), 0)
    except OSError as error:
        return isinstance(error, ProcessLookupError)
    return False
