"""Pi's own reader opens what we export."""

import json
import subprocess
from pathlib import Path

import pytest

from tests.support.programs import missing, require_program
from tests.transcripts.exported import ENCRYPTED, PNG, grow_tree

READER = Path(__file__).parent / "pi_reader"


def text(words):
    return {"type": "text", "text": words}


@pytest.mark.exhaustive
def test_pi_finds_the_same_messages(server, tmp_path):
    node = require_program("node")
    if not (READER / "node_modules" / "@mariozechner" / "pi-coding-agent").is_dir():
        missing("Pi is not installed: run `make test-exhaustive`")

    def read(thread):
        thread.call("thread/export", format="pi", path=str(path := tmp_path / "session.jsonl"))
        found = json.loads(subprocess.check_output([node, READER / "read.mjs", path], cwd=tmp_path))
        return found, [(each["role"], each.get("content", each.get("summary"))) for each in found["messages"]]

    main, _, compacted = grow_tree(server)
    found, messages = read(main)
    assert (found["name"], found["labels"], found["roots"]) == ("The dot", ["good"], 1)
    sealed = {"type": "thinking", "thinking": "", "thinkingSignature": json.dumps(ENCRYPTED, separators=(",", ":"))}
    first_reply = [
        {"type": "thinking", "thinking": "look first", "thinkingSignature": "signed"},
        {"type": "thinking", "thinking": "[Reasoning redacted]", "thinkingSignature": "hidden", "redacted": True},
        {"type": "toolCall", "id": "c1", "name": "read", "arguments": {"path": "a.txt"}},
    ]
    assert messages == [
        ("user", [text("what is this?\u2028"), {"type": "image", "data": PNG, "mimeType": "image/png"}]),
        ("assistant", first_reply),
        ("toolResult", [text("long " * 2000)]),
        ("assistant", [text("a dot")]),
        ("branchSummary", "that failed"),
        ("user", [text("again")]),
        ("assistant", [sealed, text("done")]),
    ]
    _, (summary, *kept) = read(compacted)
    assert summary[0] == "compactionSummary" and summary[1].startswith("so far")
    assert kept == [("user", [text("other")]), ("assistant", [text("way")])]
