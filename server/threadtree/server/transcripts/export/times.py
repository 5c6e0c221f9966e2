"""Stored times as text."""

from datetime import UTC, datetime, timedelta

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_END_OF_9999_MS = 253_402_300_799_999


def iso_time(at_ms: int) -> str:
    """An imported file may give any time, and a calendar holds only some."""
    moment = _EPOCH + timedelta(milliseconds=min(max(at_ms, 0), _END_OF_9999_MS))
    return moment.isoformat(timespec="milliseconds").replace("+00:00", "Z")
