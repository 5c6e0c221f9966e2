"""Binds each method of the table to the code that answers it."""

from threadtree.protocol.methods import CLIENT_REQUESTS, INITIALIZE
from threadtree.server.api import context, items, threads, tree, turns
from threadtree.server.api.route import Route

ROUTES: list[Route] = [*threads.ROUTES, *items.ROUTES, *tree.ROUTES, *context.ROUTES, *turns.ROUTES]
"""All but `initialize`, which belongs to the connection."""

assert sorted([INITIALIZE.name, *(route.name for route in ROUTES)]) == sorted(each.name for each in CLIENT_REQUESTS)
