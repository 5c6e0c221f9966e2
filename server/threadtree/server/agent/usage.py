"""A thread's running total of tokens. A fork starts its own at zero."""

from threadtree.protocol import methods
from threadtree.protocol.content import TokenUsageBreakdown
from threadtree.protocol.notifications import ThreadTokenUsage, ThreadTokenUsageUpdatedNotification
from threadtree.server.store.threads import ThreadRow
from threadtree.server.threads.events import Notice, notice


def add_usage(thread: ThreadRow, turn_id: str, last: TokenUsageBreakdown, window: int) -> Notice:
    total = last
    if thread.usage:
        before = ThreadTokenUsageUpdatedNotification.model_validate_json(thread.usage).token_usage.total
        total = last.model_copy(update={name: min(count + getattr(before, name), 2**53 - 1) for name, count in last})
    usage = ThreadTokenUsage(total=total, last=last, model_context_window=window)
    updated = ThreadTokenUsageUpdatedNotification(thread_id=thread.id, turn_id=turn_id, token_usage=usage)
    thread.usage = updated.model_dump_json()
    return notice(methods.THREAD_TOKEN_USAGE_UPDATED, updated)
