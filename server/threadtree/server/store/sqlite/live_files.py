"""Tells which files this process must not open.

Closing any handle on a file drops all of a process's POSIX locks on it, SQLite's included. Another server could then
take the database for unused, and remove its log from under this one.
"""

import os
from pathlib import Path


def is_open_database(path: Path) -> bool:
    """Whether it belongs to a SQLite database in use, going by the shared-memory file that one has beside it."""
    real = os.path.realpath(path)
    return os.path.lexists(real.removesuffix("-wal").removesuffix("-shm") + "-shm")
