"""The row for a thread that a file describes. A file can hold no lease, and can grant no permission."""

from pathlib import Path

from pydantic import ValidationError

from threadtree.protocol.notifications import ThreadTokenUsageUpdatedNotification
from threadtree.protocol.threads import AskForApproval, SandboxMode
from threadtree.server.errors import Refusal, describe
from threadtree.server.ids import now_us
from threadtree.server.store import threads
from threadtree.server.store.threads import ThreadRow
from threadtree.server.store.transaction import Tx
from threadtree.server.threads import bounds
from threadtree.server.transcripts.lossless.records import ThreadRecord


def row_of(record: ThreadRecord, warnings: list[str]) -> ThreadRow:
    sandbox, approval_policy = _within_defaults(record.sandbox, record.approval_policy)
    if (sandbox, approval_policy) != (record.sandbox, record.approval_policy):
        had = f"{record.sandbox} and {record.approval_policy}"
        warnings.append(f"thread {record.id} had the permissions {had}, and is given {sandbox} and {approval_policy}")
    return ThreadRow(
        id=record.id,
        tree_id=int(record.tree_id, 16),
        revision=record.revision - 1,  # The commit that stores it adds one.
        usage=_usage(record, warnings),
        name=record.name,
        archived=record.archived,
        cwd=record.cwd or str(Path.cwd()),
        approval_policy=approval_policy,
        sandbox=sandbox,
        forked_from_id=record.forked_from_id,
        forked_at_item_id=record.forked_at_item_id,
        parent_thread_id=record.parent_thread_id,
        task_turn_id=record.task_turn_id,
        bounds=_bounds(record),
        imported_records=record.imported_records,
        created_at_us=record.created_at_us or now_us(),
        updated_at_us=record.updated_at_us or now_us(),
    )


async def check_ancestry(tx: Tx, thread: ThreadRow) -> None:
    """Whoever walks from a sub-agent up to its ancestors counts on reaching an end."""
    seen = {thread.id}
    row: ThreadRow | None = thread
    while row and (parent_id := limit.parent_id if (limit := bounds.of(row)) else row.parent_thread_id):
        if parent_id in seen:
            raise Refusal("importFailed", f"thread {parent_id} would be its own ancestor; nothing was written")
        seen.add(parent_id)
        row = await threads.get(tx, parent_id)


def _within_defaults(sandbox: SandboxMode, approval: AskForApproval) -> tuple[SandboxMode, AskForApproval]:
    return (
        "read-only" if sandbox == "read-only" else "workspace-write",
        "untrusted" if approval == "untrusted" else "on-request",
    )


def _bounds(record: ThreadRecord) -> str | None:
    if record.bounds is None:
        return None
    try:
        limit = bounds.Bounds.model_validate(record.bounds)
    except ValidationError as error:
        # Going on without them would free a sub-agent of its limits.
        raise Refusal("importFailed", f"the bounds of thread {record.id} are damaged: {describe(error)}") from error
    sandbox, approval_policy = _within_defaults(limit.sandbox, limit.approval_policy)
    narrowed = {"sandbox": sandbox, "approval_policy": approval_policy, "depth": max(limit.depth, 1)}
    return limit.model_copy(update=narrowed).model_dump_json()


def _usage(record: ThreadRecord, warnings: list[str]) -> str | None:
    if record.usage is None:
        return None
    try:
        usage = ThreadTokenUsageUpdatedNotification.model_validate(record.usage)
    except ValidationError:
        warnings.append(f"the token totals of thread {record.id} are damaged, and were left out")
        return None
    return usage.model_copy(update={"thread_id": record.id}).model_dump_json()
