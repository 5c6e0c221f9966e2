"""acpx, a headless ACP client on the TypeScript SDK, drives the real command."""

import json
import os
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

from tests.acp.editor import ACP
from tests.support.model import Reply
from tests.support.programs import missing, require_program
from tests.support.stdio import DEADLINE_SECONDS

pytestmark = pytest.mark.exhaustive
ACPX = Path(__file__).parent / "acpx" / "node_modules" / "acpx" / "dist" / "cli.js"
WITHOUT_RESUME = """
import subprocess, sys
for line in subprocess.Popen(sys.argv[1:], stdout=subprocess.PIPE).stdout:
    sys.stdout.buffer.write(line.replace(b'"resume":{},', b""))
    sys.stdout.flush()
"""
"""Hides one capability, since acpx loads a session only from an agent that cannot resume it."""


@pytest.fixture
def acpx(tmp_path, folder, model, reopening):
    node = require_program("node", "ACPX_NODE")
    version = subprocess.check_output([node, "--version"], text=True).strip()
    if [int(part) for part in version[1:].split(".")[:2]] < [22, 13]:
        missing(f"acpx needs Node 22.13 or later, not {version}: name one with ACPX_NODE")
    if not ACPX.exists():
        missing("acpx is not installed: run `make test-exhaustive`")
    (home := tmp_path / "home").mkdir()
    (relay := tmp_path / "relay.py").write_text(WITHOUT_RESUME)
    through = [sys.executable, str(relay)] if reopening == "session/load" else []
    agent = shlex.join([*through, *ACP, "--db", str(tmp_path / "threads.db"), *model.args()])

    def run(*args):
        ended = subprocess.run(
            [node, ACPX, "--agent", agent, "--cwd", folder, "--format", "json", *args],
            env=os.environ | model.env | {"HOME": str(home), "USERPROFILE": str(home)},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            timeout=DEADLINE_SECONDS,
            check=False,
        )
        assert ended.returncode == 0, ended.stdout + ended.stderr
        return [json.loads(line) for line in ended.stdout.splitlines()]

    return run


@pytest.mark.parametrize("reopening", ["session/load", "session/resume"])
def test_acpx_prompts_with_a_permission_then_lists_and_reopens_the_session(acpx, tmp_path, folder, model, reopening):
    outside = tmp_path / "outside.txt"
    model.script(Reply(calls=[("write", {"path": str(outside), "content": "new\n"})]), Reply("Written."))
    wire = acpx("--approve-all", "exec", "Write outside")
    [question] = (message["params"] for message in wire if message.get("method") == "session/request_permission")
    assert outside.read_text() == "new\n" and wire[-1]["result"]["stopReason"] == "end_turn"

    [listed] = acpx("sessions", "list", "--filter-cwd", folder)
    assert [(each["sessionId"], each["title"]) for each in listed["sessions"]] == [
        (question["sessionId"], "Write outside")
    ]

    acpx("sessions", "new", "--resume-session", question["sessionId"])
    try:
        wire = acpx("--ttl", "1", "prompt", "What did you do?")
    finally:
        acpx("sessions", "close")
    assert reopening in {message.get("method") for message in wire}
    assert "Written." in model.requests[-1].text and "What did you do?" in model.requests[-1].text
