"""Turns a file's lines into records that are each valid alone. `layout` checks how they fit together."""

from collections.abc import Iterator
from functools import cache
from typing import Annotated, Any, BinaryIO, Literal, cast

from pydantic import Field, FiniteFloat, Strict, TypeAdapter, ValidationError

from threadtree.protocol import limits
from threadtree.protocol.base import Id, Model
from threadtree.protocol.items import Attachment, BranchSummaryItem, ContextCompactionItem
from threadtree.server.context import ledger
from threadtree.server.context.summary import standing
from threadtree.server.context.user_words import Origin
from threadtree.server.context.view import RECORD_NOTES, USER_MESSAGES
from threadtree.server.errors import Refusal, describe
from threadtree.server.items.native import Native
from threadtree.server.transcripts.jsonl import Record, Warnings, read_records
from threadtree.server.transcripts.lossless import provider_data
from threadtree.server.transcripts.lossless.records import VERSION, ItemRecord, Line

_BATCH_BYTES = 4 * limits.MIB

Batch = list[tuple[int, Line]]
"""Records with their line numbers."""


class _Carried(Model):
    """The shape of a message that a compaction carries over."""

    item_id: Id
    turn_id: str | None
    role: Literal["user", "system", "developer"]
    text: str
    trimmed: bool


class _CarriedWords(_Carried):
    """The shape of one that a later compaction can choose from again."""

    label: str
    depth: int
    origin: Origin
    number: int
    range: Annotated[list[int], Field(min_length=2, max_length=2)]
    spans: list[Annotated[list[int], Field(min_length=3, max_length=3)]]
    media_note: str = ""
    answered: str = ""
    summary_id: str = ""


class _RecordNotes(Model):
    """The shape of the notes among them."""

    lead: str
    pin: str
    count: int
    answers: dict[str, str]


class _Quotation(Model):
    """The shape of a standing instruction."""

    text: str
    item_id: Id
    number: int


class _FileLists(Model):
    """The shape of the lists of files."""

    read: list[str]
    changed: list[str]


class _File(Model):
    """The shape of a file that was in use."""

    path: str
    text: str | None


_SHAPES: dict[str, Any] = {
    USER_MESSAGES: list[dict[str, Any]],
    RECORD_NOTES: _RecordNotes,
    standing.KIND: list[_Quotation],
    ledger.KIND: list[tuple[ledger.EntryKind, str, Annotated[FiniteFloat, Strict()]]],
    "files": _FileLists,
    "file": _File,
}
"""The data of each kind of attachment that the server reads again."""


@cache
def _adapter(shape: Any) -> TypeAdapter[Any]:
    return TypeAdapter(shape)


def batches(file: BinaryIO, warnings: Warnings) -> Iterator[tuple[Batch, int]]:
    """Each with the number of bytes that it took."""
    batch: Batch = []
    size = 0
    for record in read_records(file, warnings):
        _check_version(record)
        try:
            line = _adapter(Line).validate_python(record.value)
            if isinstance(line, ItemRecord):
                _check_item(line)
            batch.append((record.line, line))
        except ValueError as error:
            warnings.add(record.line, f"skipped: {describe(error) if isinstance(error, ValidationError) else error}")
        if (size := size + record.size) >= _BATCH_BYTES:
            yield batch, size
            batch, size = [], 0
    yield batch, size


def _check_version(record: Record) -> None:
    match record.value:
        case {"type": "threadtree", "version": int(version)} if version > VERSION:
            raise Refusal(
                "importFailed",
                f"the file is version {version} of Threadtree's format, and this server reads up to version {VERSION}; "
                "upgrade Threadtree",
            )


def _check_item(record: ItemRecord) -> None:
    item = record.item
    ids = [each for each in (item.id, item.parent_id, item.turn_id) if each is not None]
    if not all(0 < len(each) <= limits.ID_CHARS for each in ids):
        raise ValueError("an id is empty or too long")
    if item.truncated:
        raise ValueError("it is only part of an item")
    if record.native:
        provider_data.check(item, cast(Native, record.native))
    if isinstance(item, (ContextCompactionItem, BranchSummaryItem)):
        check_attachments(item.attachments or [])


def check_attachments(attachments: list[Attachment]) -> None:
    """Raises `ValueError` if one has data that a view or the next compaction could not read."""
    has_notes = any(each.kind == RECORD_NOTES for each in attachments)
    for attachment in attachments:
        try:
            # The data is kept as it stands, so its keys must be spelled as they are read.
            _adapter(_SHAPES.get(attachment.kind, Any)).validate_python(attachment.data, by_name=False)
            for record in attachment.data if attachment.kind == USER_MESSAGES else ():
                is_newer = has_notes or record.keys() & {"label", "spans", "summaryId"}
                (_CarriedWords if is_newer else _Carried).model_validate(record, by_name=False)
        except ValidationError:
            raise ValueError(f"its attachment of the kind {attachment.kind} is damaged") from None
