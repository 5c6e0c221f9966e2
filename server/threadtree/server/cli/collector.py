"""Sets Python's cycle collector for a server."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager

_ALLOCATIONS_BETWEEN_COLLECTIONS = 50_000
"""Reading history makes many objects and few cycles. At Python's 700, looking for cycles is much of the work."""


@contextmanager
def importing_server() -> Iterator[None]:
    """What is made meanwhile lasts as long as the process, so it is never looked through."""
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.set_threshold(_ALLOCATIONS_BETWEEN_COLLECTIONS)
        gc.enable()
