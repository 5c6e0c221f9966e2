"""The model APIs' own spellings: messages in, requests out. No I/O, and no decision about what fits."""

from threadtree.server.providers.formats import parse_messages, render, withhold
from threadtree.server.providers.outline import Rendered
from threadtree.server.providers.usage import parse_usage

__all__ = ["Rendered", "parse_messages", "parse_usage", "render", "withhold"]
