"""Results, notifications and requests as Codex's clients can read them. What needs no change is returned as it is."""

from typing import Any, TypeVar

from threadtree.protocol import methods
from threadtree.protocol.base import Model
from threadtree.protocol.calls.items import ThreadItemEntry, ThreadTurnsListResponse
from threadtree.protocol.calls.threads import MissedNotification, ThreadResumeResponse
from threadtree.protocol.calls.tools import CommandExecutionRequestApprovalParams
from threadtree.protocol.notifications import ItemEvent, TurnCompletedNotification
from threadtree.protocol.threads import Thread, Turn
from threadtree.server.compat.codex import items

M = TypeVar("M", bound=Model)

_KNOWN_TO_CODEX: list[methods.Notification[Any]] = [
    methods.THREAD_STARTED,
    methods.THREAD_STATUS_CHANGED,
    methods.THREAD_CLOSED,
    methods.THREAD_DELETED,
    methods.THREAD_NAME_UPDATED,
    methods.THREAD_ARCHIVED,
    methods.THREAD_UNARCHIVED,
    methods.THREAD_REVERTED,
    methods.THREAD_TOKEN_USAGE_UPDATED,
    methods.TURN_STARTED,
    methods.TURN_COMPLETED,
    methods.ITEM_STARTED,
    methods.ITEM_COMPLETED,
    methods.ITEM_AGENT_MESSAGE_DELTA,
    methods.ITEM_REASONING_SUMMARY_PART_ADDED,
    methods.ITEM_REASONING_SUMMARY_DELTA,
    methods.ITEM_REASONING_TEXT_DELTA,
    methods.ITEM_COMMAND_OUTPUT_DELTA,
    methods.SERVER_REQUEST_RESOLVED,
    methods.ERROR,
    methods.WARNING,
]
_PARAMS_TYPES: dict[str, type[Model]] = {each.name: each.params for each in _KNOWN_TO_CODEX}


def of_notification(method: str, params: Model) -> Model | None:
    """None if it is not to be sent."""
    if method not in _PARAMS_TYPES:
        return None
    if isinstance(params, ItemEvent):
        return _with_item_shown(params)
    if isinstance(params, TurnCompletedNotification) and (turn := _turn(params.turn)) is not params.turn:
        return params.model_copy(update={"turn": turn})
    return params


def of_request(params: M) -> M:
    if isinstance(params, CommandExecutionRequestApprovalParams):
        actions = items.command_actions(params.command_actions, params.command)
        return params.model_copy(update={"command_actions": actions})
    return params


def of_result(result: Model) -> Model:
    """Methods that Codex lacks answer as they do for anyone: whoever calls one knows its types."""
    if isinstance(result, ThreadTurnsListResponse):
        return result.model_copy(update={"data": list(map(_turn, result.data))})
    if isinstance(result, ThreadResumeResponse) and result.missed:
        result = result.model_copy(update={"missed": list(filter(None, map(_missed, result.missed)))})
    if isinstance(thread := getattr(result, "thread", None), Thread) and thread.turns:
        return result.model_copy(update={"thread": thread.model_copy(update={"turns": list(map(_turn, thread.turns))})})
    return result


def of_entries(entries: list[ThreadItemEntry]) -> list[ThreadItemEntry]:
    return list(filter(None, map(_with_item_shown, entries)))


Holder = TypeVar("Holder", bound=ItemEvent | ThreadItemEntry)


def _with_item_shown(holder: Holder) -> Holder | None:
    if (item := items.shown(holder.item)) is holder.item:
        return holder
    return item and holder.model_copy(update={"item": item})  # type: ignore[return-value]


def _turn(turn: Turn) -> Turn:
    shown = list(filter(None, map(items.shown, turn.items)))
    return turn if shown == turn.items else turn.model_copy(update={"items": shown})


def _missed(missed: MissedNotification) -> MissedNotification | None:
    params_type = _PARAMS_TYPES.get(missed.method)
    shown = params_type and of_notification(missed.method, params_type.model_validate(missed.params))
    return MissedNotification(method=missed.method, params=shown.model_dump()) if shown else None
