"""One request, as the operations see it."""

from collections.abc import Callable
from dataclasses import dataclass, field

from threadtree.server.threads.core import Core
from threadtree.server.threads.peers import Peer


@dataclass(frozen=True, slots=True)
class Caller:
    core: Core
    peer: Peer
    step_aside: Callable[[], None]
    """Lets the connection's later requests on this thread go first. Call it before any long wait."""
    reply_next: Callable[[], None]
    """Puts the reply ahead of whatever is notified from now on. Nothing slow may follow it."""
    warnings: list[str] = field(default_factory=list)
    """The fallbacks that ran. They go into the result."""

    def warn(self, thread_id: str, message: str) -> None:
        self.warnings.append(message)
        self.core.hub.warn(thread_id, message)
