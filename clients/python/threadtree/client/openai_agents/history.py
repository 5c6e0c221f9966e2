"""What the SDK reads: a thread's context, with the originals wherever the policy has left them alone. No I/O."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from threadtree.client.openai_agents.items import (
    RECORD,
    TEXT_OUTPUTS,
    Json,
    calls_answered,
    group_starts,
    is_output,
    kind_of,
)

_CALLS = ("dynamicToolCall", "commandExecution", "fileChange", "mcpToolCall")
_SILENT = ("instructions", "tools", "range", "filler", "settings", "contextEdit")


class Shown(NamedTuple):
    item_id: str
    item: Json


def is_record(item: Json) -> bool:
    return item.get("customType") == RECORD


def live_ids(context: Json) -> list[str]:
    """The items after the summary, or all of them if there is none."""
    ids: list[str] = []
    for entry in context["manifest"]:
        if entry["kind"] == "contextCompaction" and entry["state"] != "omitted":
            ids.clear()
        elif entry["kind"] not in _SILENT:
            ids.append(entry["itemId"])
    return ids


def history_of(context: Json, stored: Sequence[Json]) -> list[Shown]:
    """`stored` is the path from the first of the `live_ids` on, oldest first."""
    rendered = _rendered(context)
    live = set(live_ids(context))
    trimmed = {entry["itemId"] for entry in context["manifest"] if entry["state"] == "trimmed"} & _edited(
        stored, "trim"
    )
    excluded = _edited(stored, "exclude")
    outputs = {shown.item_id: shown.item["output"] for shown in rendered if is_output(shown.item)}
    position = {item["id"]: index for index, item in enumerate(stored)}

    groups: list[tuple[int, list[Shown]]] = []
    recorded: set[str] = set()
    changed: set[str] = set()
    for record in filter(is_record, stored):
        group = [Shown(*pair) for pair in zip(record["data"]["itemIds"], record["data"]["items"], strict=True)]
        ids = {shown.item_id for shown in group}
        calls = {
            shown.item_id for shown in group if kind_of(shown.item).removesuffix("_output") + "_output" in TEXT_OUTPUTS
        }
        # With a part gone, the provider would refuse the rest under its ids. The server's rendering has none.
        if ids & changed or ids - live or ids & excluded or ids & trimmed - calls:
            changed |= ids
            continue
        recorded |= ids
        shortened = [
            Shown(item_id, {**item, "output": outputs[item_id]} if item_id in trimmed and is_output(item) else item)
            for item_id, item in group
        ]
        groups.append((position[record["id"]], shortened))

    place = -1
    for shown in rendered:
        if shown.item_id in live:
            place = max(place, position[shown.item_id])
        if shown.item_id not in recorded:
            groups.append((place, [shown]))
    history = [shown for _, group in sorted(groups, key=lambda group: group[0]) for shown in group]
    if any(entry["kind"] == "range" for entry in context["manifest"]):
        # An output that came late is an item of its own, so a cut can have taken its call.
        answered = calls_answered([shown.item for shown in history])
        return [shown for index, shown in enumerate(history) if index in answered or not is_output(shown.item)]
    return history


def newest(items: list[Json], limit: int) -> list[Json]:
    """The newest whole groups within the limit, or else the newest one: the SDK takes no items to mean no history."""
    starts = group_starts(items) or [0]
    return items[next((start for start in starts if len(items) - start <= limit), starts[-1]) :]


def _edited(stored: Sequence[Json], action: str) -> set[str]:
    targets: set[str] = set()
    for edit in (item for item in stored if item["type"] == "contextEdit"):
        if edit["action"] == action:
            targets.update(edit["targetIds"])
        elif edit["action"] == "include":
            targets.difference_update(edit["targetIds"])
    return targets


def _rendered(context: Json) -> list[Shown]:
    """Pairs the request with the manifest. Both have the same order, but that a reply's outputs follow its calls."""
    manifest, request = context["manifest"], context["request"]["input"]
    sent = [entry for entry in manifest if entry["kind"] not in _SILENT and entry["state"] != "omitted"]
    spoken = [item for item in request if not is_output(item)]
    # What no item holds comes first: the thread's instructions, and the filler for a model that speaks first.
    unheld = len(spoken) - len(sent)
    if any(entry["kind"] == "filler" for entry in manifest):
        filler = next(item for item in spoken if item.get("role") == "user")
        request, unheld = [item for item in request if item is not filler], unheld - 1
    return [Shown("", item) for item in request[:unheld]] + list(_paired(request[unheld:], sent))


def _paired(request: Sequence[Json], sent: Sequence[Json]) -> Iterator[Shown]:
    others = iter(sent)
    calls = (entry for entry in sent if entry["kind"] in _CALLS)
    for item in request:
        entry = next(calls if is_output(item) else others)
        if not (is_output(item) and entry["state"] == "placeholder"):
            yield Shown(entry["itemId"], item)
