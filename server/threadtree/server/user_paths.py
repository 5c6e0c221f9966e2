"""Paths as users write them."""

import os
from pathlib import Path


def expanded(given: str | Path) -> Path:
    """`Path.expanduser` raises for a name such as `~draft`, where a shell leaves it as it is."""
    return Path(os.path.expanduser(given))  # noqa: PTH111
