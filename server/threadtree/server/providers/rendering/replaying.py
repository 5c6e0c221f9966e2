"""Whether a block that a provider ran itself can be sent again where it now stands."""

from collections.abc import Iterable, Iterator
from itertools import chain, takewhile
from typing import Any

from threadtree.protocol.items import CustomItem
from threadtree.server.context.prompt import Prompt, Shown, Step
from threadtree.server.items.native import has
from threadtree.server.items.traits import CALL_TYPES
from threadtree.server.jsontext import Json

_ID_CHARS = 64
_ID_PREFIXES = {"function_call": "fc", "custom_tool_call": "ctc"}


def is_legal_id(item_id: object, item_type: str) -> bool:
    """For an item of the Responses API."""
    prefix = _ID_PREFIXES.get(item_type, "")
    if not isinstance(item_id, str):
        return False
    return 0 < len(item_id) <= _ID_CHARS and item_id.isprintable() and item_id.startswith(prefix)


def omit_misplaced(blocks: list[Shown], step: Step, prompt: Prompt) -> None:
    """`blocks` are the step's, and have each been judged alone."""
    sent = [shown for shown in blocks if not shown.omitted]
    for shown in sent:
        if is_provider_result(shown) and not _has_call(_block(shown)["tool_use_id"], step, prompt):
            shown.omit("The provider's call that this block answers is not sent.")
    bound = [shown for shown in sent if has(shown.entry.native, "bound")]
    if bound and not _has_new_ids(step, _ids_in(_before(step, prompt))):
        for shown in bound:
            shown.omit("This block needs its id, and an id of its reply is repeated or illegal.")


def omit_unnamed_reasoning(prompt: Prompt, first_step: int) -> None:
    """In Responses reasoning must have its id, and a reply keeps all of its ids or none."""
    steps = prompt.steps[first_step:]
    if not any(shown.entry.item.type == "reasoning" for step in steps for shown in step):
        return
    earlier = _sent_before(prompt, first_step, _ids_in(chain.from_iterable(steps))) if first_step else set()
    for step in steps:
        named = [s for s in step if s.entry.item.type == "reasoning" and not s.omitted and _id_of(s) is not None]
        if named and (is_altered(step) or not _has_new_ids(step, earlier)):
            for shown in named:
                shown.omit("This reasoning needs its id, which only a reply that is sent whole and once can keep.")
        earlier.update(_ids_in(shown for shown in step if not shown.omitted))


def _sent_before(prompt: Prompt, first_step: int, ids: set[str]) -> set[str]:
    """The ids sent by those earlier steps that hold one of `ids`. Hardly any does, and a memo rules out the rest."""
    held = prompt.per_step("provider ids", lambda step: tuple(_ids_in(step)))
    steps = (step for step, own in zip(prompt.steps[:first_step], held, strict=False) if not ids.isdisjoint(own))
    return _ids_in(shown for step in steps for shown in step if not shown.omitted)


def is_altered(step: Step) -> bool:
    return any(s.omitted or (s.replacement is not None and s.entry.item.type not in CALL_TYPES) for s in step)


def is_signed_compaction(shown: Shown) -> bool:
    """Anthropic's summary on demand, which it takes only as a request's first block."""
    block = _block(shown) if shown.entry.item.type == "custom" else {}
    return block.get("type") == "compaction" and bool(block.get("signature"))


def is_paused(step: Step) -> bool:
    """Whether a reply ends in a call that the provider has yet to run. It goes on if it is sent back as it is."""
    last = next((shown for shown in reversed(step) if not shown.omitted), None)
    if last is None or last.entry.item.type != "custom" or not _block(last).get("type", "").endswith("_tool_use"):
        return False
    return not any(shown.entry.item.type in CALL_TYPES and not shown.omitted for shown in step)


def is_provider_result(shown: Shown) -> bool:
    return shown.entry.item.type == "custom" and bool(_block(shown).get("type", "").endswith("_tool_result"))


def is_resumed(paused: Step, later: list[Step]) -> bool:
    """Whether a later reply holds the result of the call that a reply paused at, so the provider did run it."""
    call_id = _block(next(shown for shown in reversed(paused) if not shown.omitted)).get("id")
    results = (shown for step in later for shown in step if not shown.omitted and is_provider_result(shown))
    return any(_block(shown)["tool_use_id"] == call_id for shown in results)


def omit_compacted(prompt: Prompt) -> None:
    """Omits what the last signed compaction that is sent stands for."""
    everything = list(prompt.shown())
    last = max(
        (at for at, shown in enumerate(everything) if not shown.omitted and is_signed_compaction(shown)), default=0
    )
    for shown in everything[:last]:
        shown.prefix_changed = True
        if not shown.omitted:
            shown.omit("The provider's own compaction stands for it.")
    if last:
        everything[last].prefix_changed = True


def _block(shown: Shown) -> Json:
    item = shown.entry.item
    return item.data if isinstance(item, CustomItem) and has(shown.entry.native, "replay") else {}


def _before(step: Step, prompt: Prompt) -> Iterator[Shown]:
    return (shown for each in takewhile(lambda each: each is not step, prompt.steps) for shown in each)


def _has_call(call_id: object, step: Step, prompt: Prompt) -> bool:
    """The call is in an earlier reply if a tool of the client's ran in between."""

    def is_call(shown: Shown) -> bool:
        block = _block(shown)
        return not shown.omitted and block.get("id") == call_id and block["type"].endswith("_tool_use")

    return any(map(is_call, step)) or any(map(is_call, _before(step, prompt)))


def _has_new_ids(step: Step, earlier: set[str]) -> bool:
    named = [(item_id, _type_of(shown)) for shown in step if (item_id := _id_of(shown)) is not None]
    if not all(is_legal_id(*each) for each in named):
        return False
    ids = {item_id for item_id, _ in named}
    results = {each for shown in step if isinstance(each := _result_id_of(shown), str)}
    return len(ids) == len(named) and ids.isdisjoint(results) and ids.isdisjoint(earlier)


def _ids_in(items: Iterable[Shown]) -> set[str]:
    kept = (shown for shown in items if shown.entry.native)
    return {each for shown in kept for each in (_id_of(shown), _result_id_of(shown)) if isinstance(each, str)}


def _id_of(shown: Shown) -> Any:
    native = shown.entry.native or {}
    return (native.get("fields") or native.get("verbatim") or _block(shown)).get("id")


def _result_id_of(shown: Shown) -> Any:
    return ((shown.entry.native or {}).get("result") or {}).get("fields", {}).get("id")


def _type_of(shown: Shown) -> str:
    if has(shown.entry.native, "freeform"):
        return "custom_tool_call"
    return "function_call" if shown.entry.item.type in CALL_TYPES else ""
