"""The demo's tree: every item, with names in place of ids."""

from collections.abc import Mapping

from rich.tree import Tree

from threadtree.client import Client
from threadtree.server.cli.history.prefixes import branches_of
from threadtree.server.cli.history.tree_view import draw_branches


async def draw_tree(client: Client, thread_id: str, thread_names: Mapping[str, str]) -> Tree:
    branches = await branches_of(client, thread_id)
    return await draw_branches(client, thread_id, branches, thread_name=thread_names.__getitem__)
