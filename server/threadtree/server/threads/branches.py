"""The map of a tree: each segment as a branch."""

from collections import defaultdict

from threadtree.protocol.calls.tree import Branch, ItemLabel, ThreadLeaf, ThreadTreeReadParams, ThreadTreeReadResponse
from threadtree.server.store import items, landmarks, segments
from threadtree.server.store.items import Form
from threadtree.server.store.segments import Position, Segment
from threadtree.server.store.threads import ThreadRow
from threadtree.server.store.transaction import Tx
from threadtree.server.threads import paging
from threadtree.server.threads.writer import preview_of

_PREVIEW_ITEMS = 4


async def branches_page(tx: Tx, thread: ThreadRow, params: ThreadTreeReadParams) -> ThreadTreeReadResponse:
    [after] = paging.place_of(params.cursor, "branch", int) if params.cursor else [0]
    limit, tree_id = paging.limit_of(params), thread.tree_id
    found = await segments.after(tx, tree_id, after, limit + 1)
    if not found:
        return ThreadTreeReadResponse(data=[], next_cursor=None)
    labels, leaves = defaultdict(list), defaultdict(list)
    for number, item_id, label in await landmarks.labels_on(tx, tree_id, after + 1, found[-1].segment):
        labels[number].append(ItemLabel(item_id=item_id, label=label))
    for number, thread_id, leaf_id in await landmarks.leaves_on(tx, tree_id, after + 1, found[-1].segment):
        leaves[number].append(ThreadLeaf(thread_id=thread_id, leaf_id=leaf_id))
    on_path = {span.segment for span in (await segments.path_to(tx, tree_id, thread.leaf)).spans}
    page = [
        await _branch(tx, each, each.segment in on_path, labels[each.segment], leaves[each.segment])
        for each in found[:limit]
    ]
    page = page[: paging.count_within_bytes(len(branch.model_dump_json().encode()) for branch in page)]
    more = paging.cursor("branch", found[len(page) - 1].segment) if len(found) > len(page) else None
    return ThreadTreeReadResponse(data=page, next_cursor=more)


async def _branch(tx: Tx, segment: Segment, on_path: bool, labels: list[ItemLabel], leaves: list[ThreadLeaf]) -> Branch:
    depths = range(segment.first_depth, segment.last_depth + 1)
    opening = await items.at(
        tx, segment.tree_id, [Position(segment.segment, d) for d in depths[:_PREVIEW_ITEMS]], Form.PAGED
    )
    return Branch(
        id=opening[0].item.id,
        parent_branch_id=await segments.first_id(tx, segment.tree_id, segment.parent) if segment.parent else None,
        fork_point_id=opening[0].item.parent_id,
        tip_id=await items.id_at(tx, segment.tree_id, Position(segment.segment, segment.last_depth)),
        depth=segment.first_depth,
        size=len(depths),
        preview=next(filter(None, (preview_of(entry.item) for entry in opening)), ""),
        thread_id=segment.owner_id,
        on_path=on_path,
        labels=labels,
        leaves=leaves,
    )
