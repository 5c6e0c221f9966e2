"""What stays word for word across compactions: the opening task, the live request, and instructions on the way."""

from threadtree.protocol.items import InstructionItem, UserMessageItem
from threadtree.server.context.prompt import Shown
from threadtree.server.context.view import View

NOTE = (
    "Before this summary stand, word for word, the request that opened the conversation and the latest one, unless it "
    "follows below. Work on the latest. Every other request in the summary has been handled."
)


def task_of(view: View) -> list[Shown]:
    """The live request is the one that opened the latest turn. A later message in that turn only steered it."""
    shown = [each for each in (*view.carried, *(step[0] for step in view.live)) if not each.omitted]
    requests = [each for each in shown if isinstance(each.entry.item, UserMessageItem)]
    live = [each for each in requests if each.entry.item.turn_id == requests[-1].entry.item.turn_id][:1]
    opening = [each for each in requests if each.entry.item.id == view.window.opening_request_id]
    chosen = {each.entry.item.id for each in (*opening, *live)}
    kept = (each for each in shown if each.entry.item.id in chosen or isinstance(each.entry.item, InstructionItem))
    return [each for each in kept if not each.pinned]
