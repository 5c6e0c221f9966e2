"""`threadtree demo`, against the real server."""

import io
import re
import subprocess
import tempfile

import pytest
from rich.console import Console

from tests.support.checkpointed import files_in
from tests.support.platforms import needs_own_git
from threadtree.client import Client
from threadtree.server.cli import main
from threadtree.server.cli.demo.tour import draw_tree

pytestmark = pytest.mark.usefixtures("checked_client_traffic")


@needs_own_git
def test_the_demo_shrinks_the_context_and_shows_every_branch(capsys, monkeypatch, tmp_path, checked_client_traffic):
    subprocess.run(["git", "init", "--quiet", tmp_path], check=True)
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    for name in ("THREADTREE_WORKTREES_DIR", "THREADTREE_CHECKPOINTS_DIR", "XDG_STATE_HOME"):
        monkeypatch.setenv(name, str(tmp_path / "the user's"))
    monkeypatch.setenv("COLUMNS", "160")
    assert main(["demo"]) == 0
    output = capsys.readouterr().out
    before, after = map(int, re.search(r"(\d+) tokens before, (\d+) after", output).groups())
    assert 0 < after < before / 2
    assert "byte-identical" in output
    tree = output.partition("trunk")[2]
    for line in ["user Just skip the ids", "[fork] agent Please", "branch summary Skipping", "[main] compaction"]:
        assert line in tree
    assert [connection.checked > 0 for connection in checked_client_traffic] == [True, True, True]
    for line in [
        "That undid export.sql and seen.txt. Now: export.sql, notes.md\n",
        "break ties, in its own folder: export.sql\n",
        "page by id, in its own folder: export.sql, last.txt\n",
        "came home, with a summary. Now: export.sql, notes.md\n",
        "+ORDER BY issued_at, id\n",
    ]:
        assert line in output
    assert files_in(tmp_path) == {} and not list(tmp_path.glob(".git/worktrees/*"))


@pytest.mark.exhaustive
def test_without_git_the_demo_says_what_it_leaves_out(capsys, monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))
    assert main(["demo"]) == 0
    output = capsys.readouterr().out
    assert "byte-identical" in output and "needs git" in output


@pytest.mark.anyio
async def test_the_tree_shows_stored_text_as_text(tmp_path):
    async with Client.spawn(db=tmp_path / "threads.db") as client:
        thread_id = (await client.thread_start()).thread.id
        message = {"role": "user", "content": "[/bold] [red]x :smile: \x1b[2J"}
        await client.thread_messages_append(thread_id=thread_id, format="openai-chat", messages=[message])
        tree = await draw_tree(client, thread_id, {thread_id: "main"})
    Console(file=(output := io.StringIO()), width=120, color_system=None).print(tree)
    assert "[main] user [/bold] [red]x :smile: \N{REPLACEMENT CHARACTER}[2J" in output.getvalue()
