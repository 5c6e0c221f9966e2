# Generated from Threadtree's method table. Do not edit.
"""A typed slot for each request that the server may send. A handler takes the client and the params."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Generic, TypeVar

from pydantic import BaseModel

from . import types

C = TypeVar("C")

SERVER_REQUESTS: dict[str, tuple[str, type[BaseModel]]] = {
    "hook/beforeFork": ("hook_before_fork", types.HookBeforeForkParams),
    "hook/beforeNavigate": ("hook_before_navigate", types.HookBeforeNavigateParams),
    "hook/beforeCompact": ("hook_before_compact", types.HookBeforeCompactParams),
}
"""By method: the name of its slot, and the type of its params."""


@dataclass(frozen=True, kw_only=True)
class Handlers(Generic[C]):
    hook_before_fork: (
        Callable[[C, types.HookBeforeForkParams], Awaitable[types.HookBeforeForkResponse | None]] | None
    ) = None
    """May cancel a fork."""
    hook_before_navigate: (
        Callable[[C, types.HookBeforeNavigateParams], Awaitable[types.HookBeforeNavigateResponse | None]] | None
    ) = None
    """May cancel a move or a revert, or supply the branch summary."""
    hook_before_compact: (
        Callable[[C, types.HookBeforeCompactParams], Awaitable[types.HookBeforeCompactResponse | None]] | None
    ) = None
    """May cancel a compaction, or supply its summary."""


@dataclass(frozen=True, kw_only=True)
class BlockingHandlers(Generic[C]):
    hook_before_fork: Callable[[C, types.HookBeforeForkParams], types.HookBeforeForkResponse | None] | None = None
    """May cancel a fork."""
    hook_before_navigate: (
        Callable[[C, types.HookBeforeNavigateParams], types.HookBeforeNavigateResponse | None] | None
    ) = None
    """May cancel a move or a revert, or supply the branch summary."""
    hook_before_compact: Callable[[C, types.HookBeforeCompactParams], types.HookBeforeCompactResponse | None] | None = (
        None
    )
    """May cancel a compaction, or supply its summary."""
