"""One request, as the operations see it."""

from collections.abc import Callable
from dataclasses import dataclass

from threadtree.server.threads.core import Core
from threadtree.server.threads.hub import Peer


@dataclass(frozen=True, slots=True)
class Caller:
    core: Core
    peer: Peer
    step_aside: Callable[[], None]
    """Lets the connection's later requests on this thread go first. Call it before any long wait."""
