"""Where checkpoints are not taken, and how their space is freed."""

import os
import threading
from functools import partial

import psutil
import pytest

from tests.support.checkpointed import Work, shell, write
from tests.support.model import Reply

pytestmark = pytest.mark.exhaustive


def stored_bytes(store):
    return sum(path.stat().st_size for path in (store / "git/objects").rglob("*") if path.is_file())


@pytest.mark.parametrize("cause", ["git is not installed", "home folder", "checkpoints_max_files"])
def test_a_folder_that_is_not_covered_gives_one_warning_and_turns_go_on(own_server, model, folder, tmp_path, cause):
    (folder / "second").touch()
    env = {
        "git is not installed": {"PATH": tmp_path},
        "home folder": {"HOME": folder},
        "checkpoints_max_files": {"THREADTREE_CHECKPOINTS_MAX_FILES": 1},
    }
    work = Work(own_server(**env[cause]), model, folder)
    first = work.turn(write("b", "1"))
    work.turn(write("c", "1"))
    [warning] = [each for each in work.warnings() if "checkpoint" in each]
    assert cause in warning
    assert work.refusal("thread/navigate", itemId=first, restoreFiles=True) == "noCheckpoint"
    assert {"b", "c"} < set(work.files)


@pytest.mark.parametrize("way", ["setting", "ephemeral"])
def test_nothing_is_written_when_off_or_ephemeral(own_server, model, folder, tmp_path, way):
    server = own_server(THREADTREE_CHECKPOINTS=int(way != "setting"), THREADTREE_CHECKPOINTS_DIR=tmp_path / "store")
    work = Work(server, model, folder, ephemeral=way == "ephemeral")
    work.turn(write("b", "1"))
    assert work.refusal("thread/workspace/checkpoint") == "noCheckpoint"
    assert not (tmp_path / "store").exists()


def test_deleting_a_thread_frees_what_only_it_kept(own_server, model, folder, tmp_path):
    work = Work(own_server(THREADTREE_CHECKPOINTS_DIR=(store := tmp_path / "store")), model, folder)
    first = work.turn(write("b", "1"))
    work.turn(write("b", "2"))
    fork = work.fork()
    fork.turn(shell("head -c 300000 /dev/urandom > large"), shell("rm large"))
    assert (stored_bytes(store) > 300_000, store.stat().st_mode & 0o777) == (True, 0o700)
    fork.call("thread/delete")
    assert stored_bytes(store) < 100_000
    work.go(first)
    assert work.texts["b"] == "1"


def test_past_the_cap_the_oldest_go(own_server, model, folder, tmp_path):
    store, cap = tmp_path / "store", 2_000_000
    work = Work(own_server(THREADTREE_CHECKPOINTS_DIR=store, THREADTREE_CHECKPOINTS_MAX_STORE_BYTES=cap), model, folder)
    leaves = [work.turn(shell("head -c 300000 /dev/urandom > large")) for _ in range(10)]
    assert work.go(leaves[-2])["changedFiles"] == ["large"]
    refusal = work.peer.refused("thread/navigate", threadId=work.id, itemId=leaves[0], restoreFiles=True)
    assert (refusal.kind, "disk space" in refusal.message) == ("noCheckpoint", True)
    assert stored_bytes(store) < cap + 400_000


def test_past_the_cap_none_go_if_their_space_cannot_be_freed(own_server, model, folder, tmp_path):
    store = tmp_path / "store"
    work = Work(
        own_server(THREADTREE_CHECKPOINTS_DIR=store, THREADTREE_CHECKPOINTS_MAX_STORE_BYTES=500_000), model, folder
    )
    first = work.turn(write("b", "1"))
    (store / "locks/in the way/of a collection").mkdir(parents=True)
    for _ in range(4):
        work.turn(write("b", "2"), shell("head -c 300000 /dev/urandom > large"))
    work.go(first)
    assert (work.texts["b"], "dropping old checkpoints failed" in work.peer.stderr) == ("1", True)


def test_a_command_that_a_kill_cut_short_is_undone_after_a_restart(own_server, model, folder):
    work = Work(own_server(), model, folder)
    first = work.turn()
    work.start_turn(shell("touch begun; echo now; sleep 5"))
    work.peer.wait_for("item/commandExecution/outputDelta", threadId=work.id)
    work.peer.kill()
    work.peer.restart()
    work.call("thread/resume")
    assert work.go(first)["changedFiles"] == ["begun"]


@pytest.mark.parametrize("resumed", [False, True])
def test_what_the_user_did_stays_if_a_kill_came_before_the_call_could_act(own_server, model, folder, resumed):
    work = Work(own_server(), model, folder, approvalPolicy="untrusted")
    first = work.turn()
    work.start_turn(shell("touch never"))
    work.peer.wait_for_request("item/commandExecution/requestApproval", threadId=work.id)
    (folder / "while asked").write_text("mine")
    work.peer.kill()
    work.peer.restart()
    if resumed:
        work.call("thread/resume")
    assert (work.go(first)["changedFiles"], work.texts["while asked"]) == ([], "mine")


@pytest.mark.sqlite_only
def test_a_database_inside_the_folder_is_neither_recorded_nor_restored(own_server, model, folder):
    work = Work(own_server(folder / "data/threads.db"), model, folder)
    first, second = work.turn(), work.turn(shell("touch b"))
    assert work.diff(first) == {"b": "add"}
    assert work.go(first)["changedFiles"] == work.go(second)["changedFiles"] == ["b"]
    assert set(work.fork(worktree=True).files) == {"a.txt", "b"}


def test_two_servers_share_checkpoints_and_see_each_others_turns(own_server, model, folder):
    work, hold = Work(own_server(), model, folder), threading.Event()
    first, second = work.turn(), work.turn(write("b", "1"))
    there = Work(own_server(work.peer.db), model, folder, work.id)
    other = Work(work.peer, model, folder)
    other.start_turn(Reply("Thinking.", hold=hold))
    assert there.refusal("thread/navigate", itemId=first, restoreFiles=True) == "busy"
    hold.set()
    other.finish_turn()
    assert there.go(first)["changedFiles"] == work.go(second)["changedFiles"] == ["b"]


@pytest.mark.parametrize("part", ["git/objects", "journals", "caches"])
def test_a_damaged_store_fails_no_turn(own_server, model, folder, tmp_path, part):
    work = Work(own_server(THREADTREE_CHECKPOINTS_DIR=(store := tmp_path / "store")), model, folder)
    work.turn(write("b", "1"))
    work.turn(write("c", "1"), shell(f"rm -r {store / part}; echo junk > {store / part}"), write("d", "1"))
    work.turn(write("e", "1"))
    assert {"d", "e"} < set(work.files)
    assert "Traceback" not in work.peer.stderr


def test_a_damaged_journal_is_named_and_holds_up_only_its_folder(own_server, model, folder, tmp_path):
    work = Work(own_server(THREADTREE_CHECKPOINTS_DIR=(store := tmp_path / "store")), model, folder)
    first, _ = work.turn(write("b", "1")), work.turn(write("c", "1"))
    (journal := store / "journals" / next(store.glob("caches/*")).name).write_text('["torn')
    assert (
        str(journal) in work.peer.refused("thread/navigate", threadId=work.id, itemId=first, restoreFiles=True).message
    )
    (elsewhere := tmp_path / "elsewhere").mkdir()
    other = Work(work.peer, model, elsewhere)
    other.turn(write("d", os.urandom(5_000).hex()))
    before = stored_bytes(store)
    other.call("thread/delete")
    assert stored_bytes(store) < before - 5_000
    journal.unlink()
    assert work.go(first)["changedFiles"] == ["c"]


@pytest.mark.skipif(not hasattr(psutil.Process, "rlimit"), reason="it limits another process, which only Linux can do")
def test_a_write_that_does_not_fit_changes_nothing_and_fails_no_turn(own_server, model, folder):
    work, large = Work(own_server(), model, folder), 6_000_000
    first = work.turn(shell(f"head -c {large} /dev/zero > large"))
    second, before = work.turn(shell("rm large; echo new > a.txt; touch b")), work.files
    limit = partial(psutil.Process(work.peer.transport.process.pid).rlimit, psutil.RLIMIT_FSIZE)
    usual = limit()

    limit((large - 1_000_000, usual[1]))
    refusal = work.peer.refused("thread/navigate", threadId=work.id, itemId=first, restoreFiles=True)
    assert ("large could not be written" in refusal.message, work.files, work.leaf) == (True, before, second)
    (folder / "mine").write_bytes(os.urandom(large))
    work.turn()
    assert any("cannot be undone" in each for each in work.warnings())

    limit(usual)
    assert work.go(first)["changedFiles"] == ["a.txt", "b", "large"]


def test_a_delete_that_frees_no_snapshot_does_not_go_through_the_store(own_server, model, folder, tmp_path):
    work = Work(own_server(THREADTREE_CHECKPOINTS_DIR=(store := tmp_path / "store")), model, folder)
    work.turn(write("b", "1"))
    (stray := store / "tmp" / "left by a kill").touch()
    (fork := work.fork()).call("thread/workspace/checkpoint")
    fork.call("thread/delete")
    assert stray.exists()
    work.call("thread/delete")
    assert not stray.exists()
