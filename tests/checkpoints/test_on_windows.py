"""What Windows does differently: case, names, read-only files, and files that another program has open."""

import ctypes
import stat
from contextlib import contextmanager

import pytest

from tests.checkpoints.snapshot_folders import Work, sh
from tests.support.checkpointed import LINES, write
from tests.support.platforms import WINE, windows_only
from threadtree.server import held_files
from threadtree.server.errors import Refusal
from threadtree.server.snapshots import restoring
from threadtree.server.snapshots.disk import system
from threadtree.server.snapshots.restoring import Change

pytestmark = windows_only


@pytest.fixture
def disk(tmp_path):
    return Work(tmp_path)


def put(disk, files):
    for name, data in files.items():
        path = system.any_length(disk.folder) / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(data)


def files_of(disk):
    top = system.any_length(disk.folder)
    return {path.relative_to(top).as_posix(): path.read_bytes() for path in top.rglob("*") if path.is_file()}


@contextmanager
def step(disk):
    """Gives a list, which afterwards holds the change that takes the step back."""
    back, before = [], disk.take()
    yield back
    back.append(Change(disk.take(previous=before), before))


@pytest.mark.windows
def test_a_turn_is_undone_and_redone_whatever_the_case_of_its_paths(work):
    start = work.turn()
    end = work.turn([write("A.TXT", "changed\r\n"), write("sub\\new.txt", "é\n")])
    after = work.texts
    assert {path.lower(): text for path, text in after.items()} == {"a.txt": "changed\r\n", "sub/new.txt": "é\n"}
    work.go(start)
    assert work.texts == {"a.txt": LINES}
    work.go(end)
    assert work.texts == after


@pytest.mark.parametrize("setup", [":", "git init -q; git add -A; git commit -qm first"], ids=["plain", "repository"])
def test_a_forks_folder_is_made_merged_and_removed(work, setup):
    sh(work.folder, setup)
    work.turn(write("sub/first", "1\n"))
    fork = work.fork(worktree=True)
    assert (fork.folder != work.folder, fork.texts) == (True, work.texts)
    fork.turn(write("a.txt", f"top\n{LINES}"))
    work.turn(write("a.txt", f"{LINES}bottom\n"))
    work.merge(fork)
    assert work.texts == {"a.txt": f"top\n{LINES}bottom\n", "sub/first": "1\n"}
    fork.call("thread/delete")
    assert (fork.folder.exists(), (work.folder / ".git/worktrees").exists()) == (False, False)


@pytest.mark.windows
def test_bytes_long_paths_and_names_of_devices_come_back(disk):
    names = ["nul", "con.txt", "aux/com1", "日本 é", "/".join(["long" * 20] * 5), "run.exe"]
    put(disk, files := {name: b"a\r\nb\n\x1a" + name.encode() for name in names})
    with step(disk) as back:
        for path in list(system.any_length(disk.folder).iterdir()):
            (system.remove_tree if path.is_dir() else system.unlink)(path)
    assert files_of(disk) == {}
    disk.restore(*back)
    assert files_of(disk) == files


@pytest.mark.parametrize(
    ("old", "new", "inside"),
    [
        ("readme", "README", ""),
        pytest.param("src", "Src", "/a", marks=pytest.mark.skipif(WINE, reason="Wine ignores a rename of only case")),
    ],
)
def test_a_rename_that_changes_only_case_is_undone(disk, old, new, inside):
    put(disk, {old + inside: b"a"})
    with step(disk) as back:
        (disk.folder / old).rename(disk.folder / "between").rename(disk.folder / new)
    assert disk.restore(*back) == {old + inside: "add", new + inside: "delete"}
    assert files_of(disk) == {old + inside: b"a"}


def test_the_users_file_with_another_spelling_is_a_conflict(disk):
    put(disk, {"notes": b"old"})
    with step(disk) as back:
        (disk.folder / "notes").unlink()
    put(disk, {"NOTES": b"mine"})
    assert disk.plan(*back).conflicts == ["NOTES", "notes"]


def test_a_short_name_does_not_lead_a_restore_into_another_folder(disk):
    (git := disk.folder / ".git").mkdir()
    ctypes.windll.kernel32.GetShortPathNameW(str(git), buffer := ctypes.create_unicode_buffer(1024), 1024)
    if "~" not in (short := buffer.value.rpartition("\\")[2]):
        pytest.skip("this disk has no short names")
    git.rmdir()
    put(disk, {f"{short}/config": b"old"})
    with step(disk) as back:
        system.remove_tree(disk.folder / short)
    git.mkdir()
    with pytest.raises(Refusal):
        disk.restore(*back)
    assert list(git.iterdir()) == []


@pytest.mark.windows
def test_read_only_files_are_replaced_removed_and_made(disk):
    def make(**files):
        for name, data in files.items():
            put(disk, {name: data})
            (disk.folder / name).chmod(stat.S_IREAD)

    make(changed=b"old", removed=b"old")
    then = disk.copy()
    with step(disk) as back:
        for name in then:
            system.unlink(disk.folder / name)
        make(changed=b"new", added=b"new")
    disk.restore(*back)
    assert disk.copy() == then == {"changed": ("0o100444", b"old"), "removed": ("0o100444", b"old")}


@pytest.mark.windows
def test_a_file_that_stays_open_elsewhere_refuses_the_whole_restore(disk):
    put(disk, {"a": b"old", "b": b"old"})
    with step(disk) as back:
        put(disk, {"a": b"new", "b": b"new"})
    with (disk.folder / "b").open("rb"), pytest.raises(Refusal, match=r"b could.* has it open.*nothing was changed"):
        disk.restore(*back)
    assert (files_of(disk), restoring.pending(disk.store, disk.folder)) == ({"a": b"new", "b": b"new"}, None)


def test_a_file_that_is_open_for_a_moment_is_waited_for(disk, monkeypatch):
    put(disk, {"a": b"old"})
    with step(disk) as back:
        put(disk, {"a": b"new"})
    with (disk.folder / "a").open("rb") as held:
        monkeypatch.setattr(held_files, "sleep", lambda _: held.close())
        disk.restore(*back)
        assert held.closed
    assert files_of(disk) == {"a": b"old"}


def test_a_checkpoint_waits_for_a_held_file_but_not_twice_in_vain(disk, monkeypatch):
    import _winapi

    def hold(name):
        return _winapi.CreateFile(str(disk.folder / name), _winapi.GENERIC_READ, 0, 0, _winapi.OPEN_EXISTING, 0, 0)

    put(disk, {"a": b"old"})
    brief, pauses = [hold("a")], []
    monkeypatch.setattr(held_files, "sleep", lambda _: _winapi.CloseHandle(brief.pop()))
    assert (disk.store.left_out(disk.take()), brief) == ([], [])
    put(disk, {"b": b"old"})
    lasting = hold("b")
    monkeypatch.setattr(held_files, "sleep", pauses.append)
    assert (disk.store.left_out(disk.take()), bool(pauses)) == (["b"], True)
    pauses.clear()
    assert (disk.store.left_out(disk.take()), pauses) == (["b"], [])
    _winapi.CloseHandle(lasting)
