"""`threadtree diff`, against the real server and `git apply`."""

import json
import shutil
import subprocess
import sys

import pytest

from tests.support.checkpointed import ENV, LINES, Work, files_in, git_under_wine, shell, write  # noqa: F401 - a fixture
from tests.support.platforms import needs_shell, posix_only
from threadtree.client import Client
from threadtree.server.cli import main
from threadtree.server.cli.history import own_server


@pytest.fixture(scope="module")
def running_server(module_spawn, mock_model):
    return module_spawn(transport="ws", args=mock_model.args(), env=mock_model.env | ENV)


@pytest.fixture
def work(running_server, model, tmp_path):
    (folder := tmp_path / "project").mkdir()
    (folder / "a.txt").write_bytes(LINES.encode())
    return Work(running_server, model, folder)


@pytest.fixture
def cli(running_server, capsysbinary, monkeypatch):
    monkeypatch.setattr(own_server, "connect", lambda db: Client.connect(running_server.transport.url))

    def run(*args):
        status = main(args)
        out, err = capsysbinary.readouterr()
        return status, out.decode(), err.decode()

    return run


@needs_shell
def test_a_piped_diff_applies_and_names_what_it_lacks(work, cli, tmp_path, monkeypatch):
    monkeypatch.setenv("FORCE_COLOR", "1")
    copy = shutil.copytree(work.folder, tmp_path / "copy")
    work.turn(
        [write("é b.txt", "\tone \r\n\x1b[2J\nBinary files a\nno end"), write("long", "many words\n" * 30_000)],
        shell(r"printf '\0\1' > bin; printf 'caf\351\n' > latin; chmod +x a.txt; ln -s a.txt link; touch empty"),
        shell("head -c 40000 /dev/zero > zeros"),
    )
    status, patch, err = cli("diff", work.id)
    assert status == 5 and "lacks 2 files" in err and "long" in err and "zeros" in err
    subprocess.run(["git", "apply"], input=patch.encode(), cwd=copy, check=True, capture_output=True)
    assert files_in(copy) == {path: each for path, each in work.files.items() if path not in ("long", "zeros")}


def test_the_default_is_the_last_turn_and_any_two_items_can_be_named(work, cli):
    first = work.turn(write("one", "-- a\n"))
    (work.folder / "mine").write_text("m\n")
    second = work.turn(write("one", "++ b\nc\n"))
    assert cli("diff", work.id[:-2], "--stat") == (0, "update one +2 -1\n", "")
    assert cli("diff", work.id, "start", first[:-2], "--stat") == (0, "add one +1 -0\n", "")
    assert cli("diff", work.id, second) == (0, "", "No file differs.\n")
    result = json.loads(cli("diff", work.id, first, "--json")[1])
    assert (result["fromItemId"], [each["path"] for each in result["files"]]) == (first, ["mine", "one"])


@posix_only("Windows allows no control character in a name")
def test_a_terminal_gets_colour_and_none_of_the_files_controls(work, cli, monkeypatch):
    work.turn(write("x\x1b[2J", "  [red]\x1b]0;title\x07\u202e\n"))
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.delenv("NO_COLOR", raising=False)
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    assert "\x1b[32m+  [red]\ufffd]0;title\ufffd\ufffd\x1b[0m" in cli("diff", work.id)[1]
    assert "x\ufffd[2J" in cli("diff", work.id, "--stat")[1]


@pytest.mark.parametrize(
    ("words", "status", "cause"),
    [([], 3, "no turn yet"), (["start"], 1, "no checkpoints"), (["zz"], 3, "no item has an id that starts with zz")],
)
def test_a_diff_that_cannot_be_made_says_why(work, cli, words, status, cause):
    ended, out, err = cli("diff", work.id, *words)
    assert (ended, out) == (status, "") and cause in err


def test_delete_names_a_forks_folder_that_it_kept(work, cli):
    work.turn()
    fork = work.fork(worktree=True)
    (fork.folder / "unmerged").write_text("u")
    status, _, err = cli("delete", fork.id, "--yes")
    assert status == 0 and f"{fork.folder} was kept" in err
