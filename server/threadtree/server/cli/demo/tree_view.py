"""Draws a thread's whole tree for the terminal. Stored text is shown as text, never as markup or escape codes."""

import json
from collections.abc import Mapping

from rich.text import Text
from rich.tree import Tree

from threadtree.client import Client, types


def printable(text: str) -> str:
    return "".join(c if c.isprintable() else "\N{REPLACEMENT CHARACTER}" for c in " ".join(text.split()))


def _describe(item: types.ThreadItem) -> tuple[str, str, str]:
    """A label, its style, and the item's gist."""
    match item:
        case types.UserMessageItem():
            return "user", "cyan", " ".join(part.text for part in item.content if isinstance(part, types.TextInput))
        case types.AgentMessageItem():
            return "agent", "green", item.text
        case types.DynamicToolCallItem():
            return "tool", "yellow", f"{item.tool} {json.dumps(item.arguments, ensure_ascii=False)}"
        case types.BranchSummaryItem():
            return "branch summary", "magenta", item.summary
        case types.ContextCompactionItem():
            return "compaction", "magenta", f"{item.tokens_before} to {item.tokens_after} tokens"
        case _:
            return item.type, "dim", ""


async def _branches(client: Client, thread_id: str) -> list[types.Branch]:
    page = await client.thread_tree_read(thread_id=thread_id)
    branches = page.data
    while page.next_cursor:
        page = await client.thread_tree_read(thread_id=thread_id, cursor=page.next_cursor)
        branches += page.data
    return branches


async def _items(client: Client, thread_id: str, branch: types.Branch) -> list[types.ThreadItem]:
    newest_first: list[types.ThreadItem] = []
    cursor = None
    while missing := branch.size - len(newest_first):
        page = await client.thread_items_list(
            thread_id=thread_id, leaf_id=branch.tip_id, sort_direction="desc", limit=missing, cursor=cursor
        )
        newest_first += [entry.item for entry in page.data]
        cursor = page.next_cursor
    return newest_first[::-1]


async def draw_tree(client: Client, thread_id: str, thread_names: Mapping[str, str]) -> Tree:
    """Each branch hangs under the item that it grew from."""
    root = Tree(Text("trunk", "bold"), guide_style="dim")
    nodes: dict[str, Tree] = {}
    for branch in await _branches(client, thread_id):
        parent = nodes[branch.fork_point_id].add(Text("branch", "bold")) if branch.fork_point_id else root
        for item in await _items(client, thread_id, branch):
            label, style, gist = _describe(item)
            here = [thread_names[leaf.thread_id] for leaf in branch.leaves if leaf.leaf_id == item.id]
            line = Text.assemble(
                *((f"[{printable(name)}] ", "bold") for name in here),
                (printable(label), style),
                f" {printable(gist)}" if gist else "",
                no_wrap=True,
                overflow="ellipsis",
            )
            nodes[item.id] = parent.add(line)
    return root
