"""Where a summary comes from: the request if it has one, else a hook, else the model-free digest."""

from dataclasses import dataclass

import anyio

from threadtree.protocol.items import Summarizer
from threadtree.server.context.digest import digest
from threadtree.server.context.prompt import Step
from threadtree.server.errors import invalid
from threadtree.server.tokens import Counter


@dataclass(frozen=True, slots=True)
class Material:
    """What is to be summarised, and in how many tokens."""

    steps: list[Step]
    previous: str | None
    tokens: int
    counter: Counter


@dataclass(frozen=True, slots=True)
class Summary:
    text: str
    by: Summarizer


def supplied(text: str | None) -> Summary | None:
    if text is not None and not text.strip():
        raise invalid("summary must not be empty; leave it out to have one written")
    return None if text is None else Summary(text, "client")


def offered(text: str | None) -> Summary | None:
    """A hook's summary. A blank one is no summary."""
    return Summary(text, "client") if text and text.strip() else None


async def summarise(material: Material) -> Summary:
    text = await anyio.to_thread.run_sync(digest, material.steps, material.previous, material.tokens, material.counter)
    return Summary(text, "digest")
