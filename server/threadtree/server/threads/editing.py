"""A client's own edits to a context."""

from threadtree.protocol.calls.context import ThreadContextEditParams, ThreadContextEditResponse
from threadtree.protocol.items import ContextCompactionItem, ContextEditItem
from threadtree.server.context.entry import Entry
from threadtree.server.context.prompt import Shown
from threadtree.server.context.trims import is_trimmable
from threadtree.server.context.view import is_visible, view_of
from threadtree.server.errors import Refusal, invalid
from threadtree.server.store import items
from threadtree.server.threads import places
from threadtree.server.threads.caller import Caller
from threadtree.server.threads.conversation import Conversation
from threadtree.server.threads.writer import Writer, is_open


async def edit(caller: Caller, params: ThreadContextEditParams) -> ThreadContextEditResponse:
    targets, given = list(dict.fromkeys(params.target_ids)), params.replacements or {}
    if given.keys() - (targets if params.action == "trim" else ()):
        raise invalid("replacements are for the targets of a trim, by item id")

    async def work(writer: Writer) -> ThreadContextEditResponse:
        tx, row = writer.tx, writer.thread
        await places.positions_on(tx, row, await writer.path(), targets)
        prompt = view_of(await caller.core.windows.read(tx, row)).prompt
        pinned = {shown.entry.item.id for shown in prompt.shown() if shown.pinned}
        for entry in (await items.by_ids(tx, row.tree_id, targets, items.Form.PAGED)).values():
            _check(entry, params, pinned)
        notes = {each: given.get(each) or f"[The text of item {each} was left out.]" for each in targets}
        item = ContextEditItem(
            action=params.action, target_ids=targets, replacements=notes if params.action == "trim" else None
        )
        return ThreadContextEditResponse(item=await Conversation(writer).add(item), revision=writer.revision)

    return await caller.commit_between_replies(params, ThreadContextEditResponse, work)


def _check(target: Entry, params: ThreadContextEditParams, pinned: set[str]) -> None:
    item, action = target.item, params.action
    switches_compaction = isinstance(item, ContextCompactionItem) and action in ("exclude", "include")
    if not (is_visible(item) or switches_compaction) or (action == "trim" and not is_trimmable(Shown(target))):
        raise invalid(f"{action} does not apply to item {item.id}, of type {item.type}")
    if action in ("exclude", "trim") and item.id in pinned:
        raise Refusal("conflict", f"item {item.id} is pinned; unpin it first", item_ids=[item.id])
    if action == "trim" and is_open(item):
        raise Refusal("conflict", f"item {item.id} has no result to trim yet", item_ids=[item.id])
