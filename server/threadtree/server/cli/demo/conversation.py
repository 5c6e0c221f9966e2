"""The demo's made-up conversation, as OpenAI chat messages: an agent finds out why an export repeats invoices."""

import json
from typing import Any

Message = dict[str, Any]


def _user(text: str) -> Message:
    return {"role": "user", "content": text}


def _reply(text: str) -> Message:
    return {"role": "assistant", "content": text}


def _tool(call_id: str, tool: str, output: str, **arguments: str) -> list[Message]:
    call = {"id": call_id, "type": "function", "function": {"name": tool, "arguments": json.dumps(arguments)}}
    return [
        {"role": "assistant", "content": None, "tool_calls": [call]},
        {"role": "tool", "tool_call_id": call_id, "content": output},
    ]


_EXPORT_PY = '''\
"""Writes a month of invoices as CSV for the accountants."""

import csv
import logging

log = logging.getLogger(__name__)

PAGE_SIZE = 500
COLUMNS = ("id", "customer", "issued_at", "currency", "total_cents")


def fetch_page(db, month, offset):
    return db.execute(
        "SELECT id, customer, issued_at, currency, total_cents FROM invoices"
        " WHERE issued_at >= %s AND issued_at < %s"
        " ORDER BY issued_at LIMIT %s OFFSET %s",
        (month.start, month.end, PAGE_SIZE, offset),
    ).fetchall()


def export_month(db, month, out):
    writer = csv.writer(out)
    writer.writerow(COLUMNS)
    offset = 0
    while rows := fetch_page(db, month, offset):
        writer.writerows(rows)
        log.info("offset=%d rows=%d first=%s last=%s", offset, len(rows), rows[0].id, rows[-1].id)
        offset += len(rows)
    return offset
'''

_EXPORT_LOG = "\n".join(
    f"02:00:{page:02} INFO billing.export offset={page * 500} rows=500 "
    f"first=INV-{70_001 + page * 500 - page % 3} last=INV-{70_500 + page * 500 - page % 4}"
    for page in range(40)
)

_FAILING_TEST = """\
tests/test_export.py ..F.
FAILED tests/test_export.py::test_every_invoice_appears_once
    assert len(set(exported_ids)) == len(invoices)
AssertionError: assert 19961 == 20000
1 failed, 3 passed in 2.41s
"""

INSTRUCTIONS = "You are a coding agent in the billing repository. Run the tests before you say that a fix works."

DIAGNOSIS = [
    _user("The March export lists some invoices twice. Find out why. The CSV columns must not change."),
    *_tool("call_1", "read", _EXPORT_PY, path="billing/export.py"),
    *_tool("call_2", "bash", _EXPORT_LOG, command="grep billing.export logs/nightly.log"),
    _reply(
        "Pages are ordered by issued_at alone, and the nightly run gives hundreds of invoices the same timestamp. "
        "The database may order those ties differently for each page, so some rows come twice."
    ),
]

DEAD_END = [
    _user("Just skip the ids that were already written."),
    *_tool(
        "call_3",
        "edit",
        "Edited billing/export.py.",
        path="billing/export.py",
        old="writer.writerows(rows)",
        new="writer.writerows(row for row in rows if row.id not in seen)\n        seen.update(row.id for row in rows)",
    ),
    *_tool("call_4", "bash", _FAILING_TEST, command="pytest tests/test_export.py"),
    _reply("The repeats are gone, but 39 invoices are missing: each repeated row had pushed another off its page."),
]

DEAD_END_SUMMARY = "Skipping ids already written hides the repeats, but 39 invoices stay missing. Fix the order."

FIX = [
    _user("Then make the order stable, in place of the skipping."),
    *_tool(
        "call_5",
        "edit",
        "Edited billing/export.py.",
        path="billing/export.py",
        old="ORDER BY issued_at LIMIT",
        new="ORDER BY issued_at, id LIMIT",
    ),
    *_tool("call_6", "bash", "tests/test_export.py ....\n4 passed in 2.38s\n", command="pytest tests/test_export.py"),
    _reply("Ties now break on id, so each invoice is on exactly one page. All four tests pass."),
]

SIDE_QUESTION = [
    _user("Draft a note for the accountants."),
    _reply("Please do not book the March export yet. It repeats some invoices; a corrected file will follow today."),
]
