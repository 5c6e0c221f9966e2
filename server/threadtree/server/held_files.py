"""Waits for a file that another program has open. Only on Windows does that stop a read, a write or a rename."""

import errno
import os
from collections.abc import Callable
from time import sleep
from typing import TypeVar

_PAUSES = (0.01, 0.02, 0.05, 0.1, 0.2, 0.3, 0.3)

R = TypeVar("R")


class FileHeld(OSError):
    """A file that stayed out of reach for as long as it was waited for."""

    def __init__(self) -> None:
        super().__init__(errno.EBUSY, "another program has it open, or access is denied")


def may_be_held(error: Exception) -> bool:
    """Whether the cause may be that another program has the file open. `open` reports that as it does any denial."""
    return os.name == "nt" and isinstance(error, OSError) and error.errno == errno.EACCES


def retried(attempt: Callable[[], R]) -> R:
    """Tries for a second, since a virus scanner or an indexer often holds a new file briefly. Blocks."""
    pauses = iter(_PAUSES)
    while True:
        try:
            return attempt()
        except OSError as error:
            if not may_be_held(error):
                raise
            if (pause := next(pauses, None)) is None:
                raise FileHeld from error
            sleep(pause)
