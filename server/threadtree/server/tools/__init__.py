"""The built-in tools."""

from typing import Any

from threadtree.server.jsontext import Json
from threadtree.server.tools.action import Tool

BUILT_IN: dict[str, Tool] = {}


def as_arguments(given: Any) -> Json:
    raise NotImplementedError
