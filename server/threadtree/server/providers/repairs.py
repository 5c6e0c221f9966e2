"""Finds the changes that may get a refused request accepted, from the error or by short probing requests.

It only proposes: `agent.requests` tries them.
"""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import cycle
from typing import NamedTuple

import anyio

from threadtree.protocol.content import TextInput, ToolSpec
from threadtree.protocol.items import CallItem, StepItem, UserMessageItem
from threadtree.server.context.dates import is_date_note
from threadtree.server.context.prompt import Prompt, Shown
from threadtree.server.items.content import qualified
from threadtree.server.items.entry import Entry
from threadtree.server.providers.endpoints.resolution import Endpoint
from threadtree.server.providers.endpoints.rules import Rule
from threadtree.server.providers.formats import render
from threadtree.server.providers.models import Models
from threadtree.server.providers.rendering.renderer import is_provider_block
from threadtree.server.providers.reply import Ask, ModelFailure


class Repair(NamedTuple):
    """One change to a request. What it does not set stays as it is."""

    effect: str
    """What the user is told, once the request has been accepted."""
    rules: tuple[Rule, ...] = ()
    omitted_fields: tuple[str, ...] = ()
    omitted_tools: tuple[str, ...] = ()
    omitted_media: tuple[str, ...] = ()
    excluded_reasoning: tuple[str, ...] = ()
    max_output_tokens: int | None = None
    shrinks: bool = False


SHRINK = Repair("the context was made smaller", shrinks=True)

_LACKS = (
    r"(?:not support|unsupported|n't support|only supported|not (?:\w+ )?(?:allowed|enabled|capable|accept)"
    r"|not a (?:multi.?modal|vision|vlm)|no endpoints found|unknown variant|missing data required)"
)
_IMAGE, _DOCUMENT = r"(?:image|vision|multi.?modal|\bvlm\b)", r"(?:document|\bpdf|\bfile|audio|video)"
_ONE_IMAGE_FAULT = re.compile(
    r"format|media.?type|mime|animated|\bsize\b|dimension|pixel|base64|decod|download|uploaded"
)
_EFFECTS = {
    Rule.SYSTEM_ROLE: "developer messages are sent as system messages",
    Rule.ONE_SYSTEM_MESSAGE: "instructions in the middle of the conversation are sent as the user's",
    Rule.NO_SYSTEM_MESSAGE: "all instructions are sent as the user's",
    Rule.ALTERNATING_ROLES: "messages are joined so that the roles take turns",
    Rule.STRING_CONTENT: "text is sent as plain strings",
    Rule.PLAIN_MESSAGES: "messages are sent without reasoning or other additions",
    Rule.REASONING_CONTENT: "every reply is sent with reasoning_content",
    Rule.THOUGHT_SIGNATURES: "other models' calls are sent with a placeholder signature",
    Rule.SHORT_CALL_IDS: "call ids are shortened",
    Rule.PLAIN_SCHEMAS: "the tools' schemas are simplified",
    Rule.FEW_IMAGES: "only the newest few images are sent",
    Rule.NO_IMAGES: "it is not sent images",
    Rule.NO_DOCUMENTS: "it is sent only the text of documents",
    Rule.NO_PROVIDER_BLOCKS: "it is not sent the blocks that a provider wrote for itself",
    Rule.NO_TOOLS: "it is offered no tools, so it cannot read or change anything",
}
_SCHEMA = r"schema|function.?declarations|\btools\W+\d|function\.parameters"
# What a refusal says, and the rule that answers it. Those that lose the least come first.
_WORDINGS = [
    (Rule.SYSTEM_ROLE, r"developer|\brole\b"),
    (Rule.ONE_SYSTEM_MESSAGE, r"system (?:message|role|prompt)|role\W+system|\brole\b"),
    (Rule.ALTERNATING_ROLES, r"alternat|consecutive|successive|after role|last role|comes immediately after"),
    (Rule.REASONING_CONTENT, r"reasoning_content.{0,60}(?:must be|missing|required)|missing.{0,20}reasoning_content"),
    (Rule.THOUGHT_SIGNATURES, r"thought.?signature"),
    (Rule.SHORT_CALL_IDS, r"call.?ids?\b|tool.?use.?id|(?:tool_calls\W+\d+|tool_use)\W+id\b"),
    (Rule.STRING_CONTENT, r"must be a string|expected a string|valid string|of type string"),
    (Rule.NO_SYSTEM_MESSAGE, r"system\W+(?:message|role|prompt|instruction)|developer instruction|role\W.{0,30}system"),
    (Rule.PLAIN_SCHEMAS, _SCHEMA),
    (Rule.FEW_IMAGES, r"(?:at most|up to|too many|more than|number of|maximum of|many.)\W*\d*\W*images?"),
    (
        Rule.NO_TOOLS,
        r"(?:not|n't) support (?:tools|tool (?:use|call)|function.call)"
        r"|(?:tools|(?:tool|function).(?:use|calling))\W* (?:is|are) not (?:supported|enabled)"
        r"|that support tool use|enable-auto-tool-choice|requires --jinja"
        r"|(?:unrecogni[sz]ed|unknown|unsupported) (?:request )?(?:argument|parameter|field)[a-z ]*\W+tools\W*$",
    ),
]
_MESSAGE_ADDITIONS = re.compile(
    r"reasoning_(?:content|details|text)|extra_content|thinking_blocks|messages\W.{0,80}(?:extra|unsupported|unknown)"
    r"|(?:extra|unsupported|unknown).{0,80}messages\W"
)
_UNKNOWN_FIELD = re.compile(
    r"unrecogni[sz]ed|unknown|unexpected|unsupported"
    r"|(?:not|n't) (?:\w+ )?(?:support|permitted|allowed|recogni|valid for)"
    r"|extra.(?:input|forbidden|field)|additional propert|cannot find field|deprecated"
)
_WRONG_VALUE = re.compile(r"supported values|must be one of|unknown variant|input should be|schema for")
"""Without its field, the user's setting would be lost also once they had corrected it."""
_NEEDED_FIELDS = {"model", "messages", "input", "instructions", "system", "tools", "stream"}
_OWN_FIELDS = frozenset({"prompt_cache_key", "stream_options"})
"""No setting asks for these, so any refusal that names one is reason enough to leave it out."""
_FIELD_WORDS = {"include": "encrypted content"}
"""For a field that errors do not call by its name."""
_MIN_OUTPUT_TOKENS = 256


def named_by(failure: ModelFailure, prompt: Prompt, outside_tools: list[str], output_room: int) -> Iterator[Repair]:
    """The repairs that the refusal's words point to, the likeliest first. Some may change nothing."""
    clues = failure.clues
    if re.search(r"max_(?:completion_|output_|new_)?tokens", clues) and not failure.window:
        figures = (int(figure.replace(",", "")) for figure in re.findall(r"\b\d{3,9}\b|\b\d{1,3},\d{3}\b", clues))
        if limit := max((figure for figure in figures if _MIN_OUTPUT_TOKENS <= figure < output_room), default=None):
            yield Repair(f"its replies are limited to {limit} tokens", max_output_tokens=limit)
    if fields := _fields_named(failure):
        yield Repair(f"requests go without {', '.join(fields)}", omitted_fields=fields)
    if failure.kind != "overflow":
        yield from (_by_rule(rule) for rule, wording in _WORDINGS if re.search(wording, clues))
    if tools := _tools_named(clues, prompt, outside_tools):
        yield without_tools(tools)
    for subject, rule in ((_IMAGE, Rule.NO_IMAGES), (_DOCUMENT, Rule.NO_DOCUMENTS)):
        if re.search(rf"{_LACKS}.{{0,60}}{subject}|{subject}.{{0,60}}{_LACKS}", clues) and not _ONE_IMAGE_FAULT.search(
            clues
        ):
            yield _by_rule(rule)
    if re.search(f"{_IMAGE}|{_DOCUMENT}", clues):
        yield from without_media(prompt)
    if failure.kind == "reasoning":
        yield from _without_reasoning(prompt)
    if "must be a string" in clues:  # Groq's only word for an image that its model does not take.
        yield _by_rule(Rule.NO_IMAGES)
    if _MESSAGE_ADDITIONS.search(clues):
        yield _by_rule(Rule.PLAIN_MESSAGES)
    if failure.kind == "overflow":
        yield SHRINK


def guessed(failure: ModelFailure, prompt: Prompt) -> Iterator[Repair]:
    """For a refusal whose words do not help: a repair for each thing in the history that some server refuses."""
    yield from without_media(prompt)
    sent = [shown for shown in prompt.shown() if not (shown.omitted or is_date_note(shown))]
    speakers = zip(sent, cycle(("userMessage", "agentMessage")))
    if failure.kind == "overflow" or all(shown.entry.item.type == usual for shown, usual in speakers):
        return
    forms = (Rule.SYSTEM_ROLE, Rule.ONE_SYSTEM_MESSAGE, Rule.ALTERNATING_ROLES, Rule.STRING_CONTENT)
    yield Repair("messages are sent in their plainest form", rules=(*forms, Rule.SHORT_CALL_IDS))
    yield from _without_reasoning(prompt)
    if any(map(is_provider_block, sent)):
        yield _by_rule(Rule.NO_PROVIDER_BLOCKS)
    if any(isinstance(shown.entry.item, CallItem) for shown in sent):
        yield _by_rule(Rule.REASONING_CONTENT)
        yield _by_rule(Rule.PLAIN_MESSAGES)


def without_tools(names: Iterable[str]) -> Repair:
    tools = tuple(names)
    return Repair(f"it is not offered {', '.join(tools)}", omitted_tools=tools)


def _by_rule(rule: Rule) -> Repair:
    return Repair(_EFFECTS[rule], rules=(rule,))


def _fields_named(failure: ModelFailure) -> tuple[str, ...]:
    clues = failure.clues
    if not _UNKNOWN_FIELD.search(clues) or _WRONG_VALUE.search(clues):
        return tuple(sorted(each for each in failure.sent_fields & _OWN_FIELDS if each in clues))

    def is_named(field: str) -> bool:
        return (
            re.search(rf"(?<![\w.])(?:body\.)?{re.escape(_FIELD_WORDS.get(field, field))}(?!\w|\.\w)", clues)
            is not None
        )

    # A name that is also a plain word, such as `text` or `store`, counts only where it is set off as a name.
    def stands_out(field: str) -> bool:
        return (
            not field.isalpha()
            or re.search(rf"[\"'`.]{field}\b|: {field}\b|{field}:|support {field}$", clues) is not None
        )

    fields = failure.sent_fields - _NEEDED_FIELDS
    return tuple(sorted(each for each in fields if is_named(each) and (each in _FIELD_WORDS or stands_out(each))))


def _tools_named(clues: str, prompt: Prompt, outside_tools: list[str]) -> list[str]:
    """Of the client's and the MCP servers' tools, those that a refusal gives by name, by position or by number."""
    offered = [qualified(tool.namespace, tool.name) for tool in prompt.tools]
    if limit := re.search(r"tools\W.{0,80}(?:maximum (?:length|number of items is)|at most) (\d{1,9})\b", clues):
        named = offered[int(limit[1]) :] if not re.search(r"tools\W+\d", clues) else []
        if named:
            return [name for name in named if name in outside_tools]
    if not re.search(rf"{_SCHEMA}|function|tool", clues):
        return []
    words = set(re.findall(r"[\w-]+", clues))
    named = [name for name in offered if name.lower() in words and (not name.isalpha() or f"'{name.lower()}'" in clues)]
    # Gemini counts its declarations inside the first of its `tools`.
    places = re.findall(r"declarations\W+(\d{1,9})\b", clues) or re.findall(r"\btools\W(\d{1,9})\b", clues)
    named = named or [offered[int(place)] for place in places if int(place) < len(offered)]
    return [name for name in dict.fromkeys(named) if name in outside_tools]


def without_media(prompt: Prompt) -> Iterator[Repair]:
    """First only what this model has not yet taken, so that one bad image costs few others."""
    held: list[str] = []
    taken = 0
    for step in prompt.steps:
        if any(isinstance(item := shown.entry.item, StepItem) and item.model == prompt.model for shown in step):
            taken = len(held)
        held += [shown.entry.item.id for shown in step if not shown.omitted and _has_media(shown)]
    for ids in dict.fromkeys(map(tuple, (held[taken:][-1:], held[taken:], held))):
        if ids:
            yield Repair(f"it is not sent the images or documents of {', '.join(ids)}", omitted_media=ids)


def _has_media(shown: Shown) -> bool:
    native = shown.entry.native or {}
    records = [*native.get("blocks", ()), *native.get("result", {}).get("blocks", ())]
    attached = shown.replacement is None and any("whole" in record for record in records)
    return attached or not all(isinstance(part, str) for part in shown.sent_parts)


def _without_reasoning(prompt: Prompt) -> Iterator[Repair]:
    sent = (shown.entry.item for shown in prompt.shown() if not shown.omitted)
    if ids := tuple(item.id for item in sent if item.type == "reasoning"):
        yield Repair("its earlier reasoning is left out", excluded_reasoning=ids)


MAX_PROBES = 32
"""Enough for two bad tools among 128. After that, a group that holds a bad tool is given up whole."""


async def is_request_at_fault(models: Models, endpoint: Endpoint, ask: Ask, prompt: Prompt) -> bool:
    """Whether a server that failed on this request answers a greeting, and then fails on the request again."""
    if await _failure(models, endpoint, _greeting(endpoint, ask, prompt, [])):
        return False
    return _is_refusal(await _failure(models, endpoint, ask))


async def refused_tools(models: Models, endpoint: Endpoint, ask: Ask, prompt: Prompt, suspects: list[str]) -> list[str]:
    """Those of `suspects` that the server refuses. Empty if they are not what it refuses."""
    probes = 0

    async def is_refused(tools: list[ToolSpec]) -> bool:
        nonlocal probes
        probes += 1
        return _is_refusal(await _failure(models, endpoint, _greeting(endpoint, ask, prompt, tools)))

    async def among(tools: list[ToolSpec]) -> list[ToolSpec]:
        """These are refused together."""
        if len(tools) == 1 or probes + 2 > MAX_PROBES:
            return tools
        halves = (tools[: len(tools) // 2], tools[len(tools) // 2 :])
        return [tool for half in halves if await is_refused(half) for tool in await among(half)]

    offered = [tool for tool in prompt.tools if qualified(tool.namespace, tool.name) in suspects]
    if not offered or not await is_refused(offered) or await is_refused([]):
        return []
    return [qualified(tool.namespace, tool.name) for tool in await among(offered)]


def _greeting(endpoint: Endpoint, ask: Ask, prompt: Prompt, tools: list[ToolSpec]) -> Ask:
    steps = [[Shown(Entry(UserMessageItem(content=[TextInput(text="Say OK.")]), 0, 0))]]
    rendered = render(endpoint.format, Prompt(tools=tools, steps=steps, rules=prompt.rules), for_sending=True)
    return replace(ask, request=rendered.request)


async def _failure(models: Models, endpoint: Endpoint, ask: Ask) -> ModelFailure | None:
    with anyio.CancelScope() as scope:  # The first sign of a reply is the answer.
        try:
            await models.stream(endpoint, ask, lambda _: scope.cancel())
        except ModelFailure as failure:
            return failure
    return None


def _is_refusal(failure: ModelFailure | None) -> bool:
    return failure is not None and (failure.kind == "badRequest" or failure.may_be_crash)
