"""The command line around `serve`."""

import subprocess
import sys
from pathlib import Path

import pytest

from threadtree.protocol import VERSION
from threadtree.server.cli import main

COMMITTED_SCHEMA = Path(__file__).parents[2] / "schema"


def python(*args):
    return subprocess.run([sys.executable, *args], capture_output=True, text=True, check=True, timeout=60).stdout


def test_version():
    assert python("-m", "threadtree.server", "--version") == f"threadtree {VERSION}\n"


def test_no_command_prints_usage(capsys):
    with pytest.raises(SystemExit, match="2"):
        main([])
    assert capsys.readouterr().err.startswith("usage: threadtree")


def test_serve_does_not_import_what_only_other_commands_need():
    loaded = set(python("-c", "import sys, threadtree.server.cli; print(*sys.modules)").split())
    assert "threadtree.server.cli.serve" in loaded
    assert not loaded & {"rich", "tiktoken", "threadtree.client", "threadtree.protocol.schema"}


def test_schema_writes_the_committed_files_into_a_new_folder(tmp_path):
    out = tmp_path / "new" / "folder"
    assert main(["schema", "--out", str(out)]) == 0
    assert sorted(path.name for path in out.iterdir()) == ["openrpc.json", "threadtree.schema.json"]
    same = all(path.read_bytes() == (COMMITTED_SCHEMA / path.name).read_bytes() for path in out.iterdir())
    assert same, "run `make generate`"


def test_schema_names_a_folder_that_it_cannot_write(tmp_path, capsys):
    (taken := tmp_path / "taken").write_text("mine")
    assert main(["schema", "--out", str(taken)]) == 1
    assert capsys.readouterr().err.startswith(f"threadtree: cannot write to {taken}: ")
    assert taken.read_text() == "mine"
