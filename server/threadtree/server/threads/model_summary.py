"""Has a model write a summary: in pieces that fit its window, and in a bounded number of calls."""

import re
from dataclasses import dataclass

from threadtree.protocol.content import TextInput
from threadtree.protocol.items import AgentMessageItem, UserMessageItem
from threadtree.server import providers
from threadtree.server.context import summary_prompts
from threadtree.server.context.entry import Entry
from threadtree.server.context.material import Material, pieces_of
from threadtree.server.context.prompt import Prompt, Shown
from threadtree.server.providers.endpoints import Endpoint
from threadtree.server.providers.reply import Ask, Done, ModelFailure, ReplyEvent
from threadtree.server.providers.retrying import with_retries
from threadtree.server.threads.core import Core

_MOST_SETBACKS = 3
_PROMPT_TOKENS = 500
_LEAST_PIECE_TOKENS = 256
_STUB = re.compile(r"\W*(?:(?:no summary(?: available)?|n/?a|none|null|todo|tbd|stub|placeholder)\W*)?", re.IGNORECASE)


class Unusable(Exception):
    """The model gave no summary that can be stored. The text says why."""


@dataclass(slots=True)
class ModelSummariser:
    core: Core
    endpoint: Endpoint
    window: int
    material: Material

    async def write(self) -> str:
        """Each piece updates the summary of those before it."""
        material, setbacks, share = self.material, 0, 1.0
        summary, remaining = material.previous, material.transcript()
        while True:
            carried = material.counter.count(f"{summary or ''}{material.instructions or ''}")
            room = self.window - self.endpoint.output_room(self.window) - carried - _PROMPT_TOKENS
            piece, rest = pieces_of(remaining, max(int(room * 0.9 * share), _LEAST_PIECE_TOKENS), material.counter)
            try:
                summary = await self._ask(summary_prompts.request(material, summary, piece, shorter=setbacks > 0))
            except (Unusable, ModelFailure) as fault:
                setbacks += 1
                if setbacks == _MOST_SETBACKS or (isinstance(fault, ModelFailure) and fault.kind != "overflow"):
                    raise Unusable(str(fault)) from None
                if isinstance(fault, ModelFailure):
                    share = sum(map(material.counter.count, piece)) / 2 / max(room, 1)
            else:
                if not (remaining := rest):
                    return summary

    async def _ask(self, text: str) -> str:
        endpoint, material, said = self.endpoint, self.material, list[str]()
        message = Shown(Entry(UserMessageItem(content=[TextInput(text=text)]), 0, 0))
        prompt = Prompt(instructions=summary_prompts.ROLE, steps=[[message]])
        # The limit is the model's own, not the summary's size: reasoning may use much of it.
        ask = Ask(
            providers.render(endpoint.format, prompt, for_sending=True).request, endpoint.output_room(self.window)
        )

        def keep(event: ReplyEvent) -> None:
            if isinstance(event, Done) and isinstance(event.arrival.item, AgentMessageItem):
                said.append(event.arrival.item.text)

        finished = await with_retries(
            self.core.config, lambda: self.core.models.stream(endpoint, ask, keep), lambda _: said.clear()
        )
        summary = "\n\n".join(said).strip()
        if finished.cut_off:
            raise Unusable("its summary was cut off")
        if _STUB.fullmatch(summary[:200]):
            raise Unusable("its summary was empty")
        if (size := material.counter.count(summary)) > material.tokens:
            raise Unusable(f"its summary took {size} tokens, and there is room for {material.tokens}")
        return summary
