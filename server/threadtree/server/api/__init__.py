"""Binds each method of the table to the code that answers it."""

from threadtree.server.api import context, items, memory, threads, tree, turns
from threadtree.server.api.route import Route

ROUTES: list[Route] = [*threads.ROUTES, *items.ROUTES, *tree.ROUTES, *context.ROUTES, *turns.ROUTES, *memory.ROUTES]
"""All but `initialize`, which belongs to the connection, and those that `compat.codex` answers."""
