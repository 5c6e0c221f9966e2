"""The envelope of a rollout's lines. The oldest files have none."""

from contextlib import suppress
from datetime import UTC, datetime
from typing import Any

from threadtree.server.jsontext import Json

_BARE_HEADER = {"id", "timestamp", "instructions", "git"}


def recognises(record: Json) -> bool:
    if record.get("type") in ("session_meta", "response_item"):
        return isinstance(record.get("payload"), dict)
    return _is_bare_header(record) or record.get("record_type") == "state"


def unwrap(record: Json) -> tuple[Any, Any]:
    """Its type and payload, as a file with envelopes would have them."""
    if "payload" in record:
        return record.get("type"), record["payload"]
    if "record_type" in record:
        return record["record_type"], record
    return "session_meta" if _is_bare_header(record) else "response_item", record


def time_of(holder: Json) -> int | None:
    with suppress(ValueError, TypeError):
        moment = datetime.fromisoformat(holder.get("timestamp", ""))
        return round(moment.replace(tzinfo=moment.tzinfo or UTC).timestamp() * 1000)
    return None


def _is_bare_header(record: Json) -> bool:
    return isinstance(record.get("id"), str) and "timestamp" in record and record.keys() <= _BARE_HEADER
