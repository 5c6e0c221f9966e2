"""The file tools on Windows: files that other programs hold, and the many spellings of a path."""

import contextlib
import mmap
import os

import pytest

from tests.support.platforms import WINDOWS, WINE, windows_only
from tests.support.project import Project
from threadtree.server import held_files
from threadtree.server.errors import ToolFault
from threadtree.server.tools.files import windows_paths

if WINDOWS:
    import _winapi
    import msvcrt

pytestmark = windows_only
HINT = "another program has it open, or access is denied. Ask the user to close it"
EDIT = {"path": "a", "old_text": "one", "new_text": "1"}


@contextlib.contextmanager
def opened(file, sharing=0):
    handle = _winapi.CreateFile(str(file), _winapi.GENERIC_READ, sharing, 0, _winapi.OPEN_EXISTING, 0, 0)
    try:
        yield
    finally:
        _winapi.CloseHandle(handle)


def opened_for_readers(file):
    return opened(file, sharing=1)


@contextlib.contextmanager
def mapped(file):
    with file.open("rb") as stream, mmap.mmap(stream.fileno(), 0, access=mmap.ACCESS_READ):
        yield


@contextlib.contextmanager
def locked(file):
    with file.open("rb") as stream:
        msvcrt.locking(stream.fileno(), msvcrt.LK_NBLCK, 1)
        yield


@pytest.fixture
def file(folder):
    (folder / "a").write_bytes(b"one\r\ntwo\r\n")
    return folder / "a"


@pytest.mark.parametrize("hold", [pytest.param(opened_for_readers, marks=pytest.mark.windows), opened, mapped, locked])
def test_a_file_that_stays_held_gets_a_hint_and_is_left_whole(project, file, hold):
    with hold(file):
        assert HINT in project.failed("edit", **EDIT)
        assert HINT in project.failed("write", path="a", content="x")
    assert file.read_bytes() == b"one\r\ntwo\r\n"
    project.done("edit", **EDIT)
    assert file.read_bytes() == b"1\r\ntwo\r\n"


def test_reading_a_held_file_gets_the_hint_and_a_search_goes_on(project, file):
    with opened(file):
        assert HINT in project.failed("read", path="a")
        assert project.done("grep", pattern="one") == "No matches.\n[Not searched: unreadable (1).]"


@pytest.mark.windows
def test_a_file_that_is_let_go_during_a_pause_is_tried_again(monkeypatch, file):
    with contextlib.ExitStack() as holder:
        holder.enter_context(opened(file))
        monkeypatch.setattr(held_files, "sleep", lambda _: holder.close())
        assert held_files.retried(file.read_bytes) == b"one\r\ntwo\r\n"


def test_an_edit_that_was_planned_while_the_file_was_held_is_made(server, folder, file):
    project = Project(server, folder, approvalPolicy="untrusted")
    with opened(file):
        call = project.send("edit", EDIT)
        question = project.question("edit")
    server.answer(question, decision="accept")
    assert server.result(call) == {"success": True, "text": "Edited a."}


@pytest.mark.windows
@pytest.mark.parametrize("glob", [r"sub\*.py", r".\SUB\**\*.PY", "sub/*.py", r"**\a.{py,ts}"])
def test_a_glob_may_have_backslashes_and_any_case(project, folder, glob):
    (folder / "sub").mkdir()
    for name in ("sub/a.py", "sub/a.txt", "b.py"):
        (folder / name).write_text("needle\n")
    assert project.done("grep", pattern="needle", glob=glob) == "sub/a.py:1:needle"


@pytest.mark.windows
def test_every_spelling_of_a_path_in_the_folder_is_one_file(project, folder):
    project.done("write", path=r"Sub\Plan.md", content="one")
    whole = str(folder / "Sub" / "Plan.md")
    for path in (r"sub\PLAN.MD", "sub/plan.md.", whole.swapcase(), whole[2:], rf"\\?\{whole}"):
        assert project.done("read", path=path) == "one"
    (folder / "Sub" / "Plan.md").write_text("the user's")
    assert "has changed since" in project.failed("write", path=rf"\\?\{whole.lower()}", content="two")


@pytest.mark.windows
def test_no_spelling_gets_past_a_guard(project, folder, outside):
    for path, cause in {
        r"..\project-other\new": "outside the working folder",
        rf"\\?\{outside}\new": "outside the working folder",
        r".GIT\config": "git's own data",
        r".git.\config": "git's own data",
        r".git::$INDEX_ALLOCATION\config": "hidden stream",
        "notes:hidden": "hidden stream",
        "NUL": "names a device",
        r"sub\nul": "names a device",
    }.items():
        assert cause in project.failed("write", path=path, content="x"), path
    assert (list(folder.iterdir()), [path.name for path in outside.iterdir()]) == ([], ["notes.txt"])


@pytest.mark.sqlite_only
def test_the_database_is_refused_under_every_spelling(server):
    project, db = Project(server, server.db.parent, sandbox="danger-full-access"), str(server.db)
    for path in (db.upper(), f"{db}.", f"{db} ", rf"\\?\{db}", rf"\\?\{db}-JOURNAL", f"{db}-journal."):
        assert "Threadtree's own" in project.failed("write", path=path, content="x"), path
    assert "hidden stream" in project.failed("read", path=f"{db}::$DATA")


@pytest.mark.parametrize("path", [r"\\files\other\a", "//files/other/a", r"\\?\UNC\files\other\a"])
def test_only_the_working_folders_share_is_in_reach(path):
    """`plain` works on text alone, so no host is asked."""
    assert windows_paths.plain(path, r"\\FILES\other\work", any_share=False) == r"\\files\other\a"
    assert windows_paths.plain(path, r"C:\work", any_share=True) == r"\\files\other\a"
    for cwd in (r"C:\work", r"\\files\mine\work"):
        with pytest.raises(ToolFault, match="network share"):
            windows_paths.plain(path, cwd, any_share=False)


@pytest.mark.skipif(WINE, reason="Wine makes no junctions")
def test_a_junction_is_a_link(project, folder, outside):
    _winapi.CreateJunction(os.fspath(outside), os.fspath(folder / "link"))
    assert project.done("ls") == "link@"
    assert project.done("grep", pattern="words") == "No matches.\n[Not searched: linked folders (1).]"
    assert "outside the working folder" in project.failed("read", path=r"link\notes.txt")


def test_an_attached_file_cannot_have_a_name_that_the_tools_would_take_for_a_drive(project):
    refusal = project.server.refused("thread/files/attach", threadId=project.id, name="Q: why", content="text")
    assert "without a colon" in refusal.message
