"""Forks in folders of their own, and `applyFiles`, which brings one home."""

import subprocess

import pytest

from tests.support.checkpointed import LINES, Work, shell, write
from tests.support.platforms import needs_own_git


def git(folder, *words):
    command = ["git", "-c", "user.name=n", "-c", "user.email=n@example.com", *words]
    return subprocess.run(command, cwd=folder, check=True, capture_output=True, text=True).stdout


@needs_own_git
def test_a_fork_gets_the_files_as_they_were_and_tools_work_there(recording_server, model, folder):
    git(folder, "init")
    git(folder, "add", ".")
    git(folder, "commit", "-m", "first")
    work = Work(recording_server, model, folder, sandbox="workspace-write")
    first, at_first = work.turn(write("b", "1")), work.files
    work.turn(write("b", "2"))

    fork = work.fork(itemId=first, worktree=True)
    assert fork.files == at_first
    assert git(fork.folder, "status", "--short") == "?? b\n"
    assert str(fork.folder) in git(folder, "worktree", "list")
    fork.turn(write("c", "3"))
    assert (fork.texts["c"], "c" in work.files) == ("3", False)
    assert not [item for item in fork.items() if item.get("customType") == "threadtree/filesDiffer"]
    fork.call("thread/navigate", toRoot=True, restoreFiles=True)
    assert (fork.texts, work.texts["b"]) == ({"a.txt": LINES}, "2")


def test_a_merge_goes_three_ways_and_the_next_one_starts_where_it_ended(work):
    first = work.turn()
    fork = work.fork(worktree=True)
    fork.turn([write("a.txt", LINES.replace("line 1\n", "fork\n")), write("b", "1")])
    (fork.folder / "by hand").write_text("h")
    before = work.turn(write("a.txt", LINES.replace("line 9", "home")))

    assert (work.merge(fork, dryRun=True)["changedFiles"], work.leaf) == (["a.txt", "b", "by hand"], before)
    merged = work.merge(fork)
    both = LINES.replace("line 1\n", "fork\n").replace("line 9", "home")
    assert (merged["item"]["id"], work.texts) == (work.leaf, {"a.txt": both, "b": "1", "by hand": "h"})

    (work.folder / "b").unlink()
    fork.turn(write("c", "2"))
    assert work.merge(fork)["changedFiles"] == ["c"]
    work.go(first)
    assert work.texts == {"a.txt": LINES}


def test_a_merge_that_conflicts_adds_no_summary_and_force_can_be_taken_back(work):
    work.turn()
    fork = work.fork(worktree=True)
    fork.turn(write("a.txt", "fork\n"))
    (work.folder / "a.txt").write_bytes(b"user\n")
    before = work.leaf
    assert work.refusal("thread/branch_summary", fromThreadId=fork.id, applyFiles=True, summary="x") == "conflict"
    assert (work.leaf, work.texts) == (before, {"a.txt": "user\n"})
    work.merge(fork, force=True)
    assert work.texts == {"a.txt": "fork\n"}
    work.go(before)
    assert work.texts == {"a.txt": "user\n"}


def test_a_branch_that_was_left_is_merged_in_the_same_folder(work):
    first = work.turn()
    left = work.turn(write("left", "l"))
    work.go(first)
    work.turn(write("right", "r"))
    merged = work.call("thread/branch_summary", fromItemId=left, applyFiles=True, summary="Left.")
    assert (merged["changedFiles"], set(work.files)) == (["left"], {"a.txt", "left", "right"})


def test_deleting_a_fork_removes_its_folder_only_if_nothing_would_be_lost(work):
    (work.folder / ".gitignore").write_text(".env\n")
    work.turn()
    untouched, merged, unmerged, ignoring = (work.fork(worktree=True) for _ in range(4))
    merged.turn(write("b", "1"))
    work.merge(merged)
    unmerged.turn(write("c", "1"))
    ignoring.turn(shell("echo secret > .env"))

    for fork, stays in ((untouched, False), (merged, False), (unmerged, True), (ignoring, True)):
        warnings = fork.call("thread/delete").get("warnings") or []
        assert (fork.folder.exists(), any(str(fork.folder) in each for each in warnings)) == (stays, stays)
    assert work.texts["b"] == "1"


def test_a_repeated_request_makes_one_folder(work):
    work.turn()
    fork = work.fork(worktree=True, requestKey="k")
    before = set(fork.folder.parent.iterdir())
    assert work.fork(worktree=True, requestKey="k").folder == fork.folder
    assert set(fork.folder.parent.iterdir()) == before


def test_a_worktree_goes_with_neither_a_folder_nor_an_ephemeral_fork(work):
    work.turn()
    assert work.refusal("thread/fork", worktree=True, cwd=str(work.folder)) == "invalidParams"
    assert work.refusal("thread/fork", worktree=True, ephemeral=True) == "invalidParams"


def test_merging_one_fork_does_not_take_back_what_its_sibling_brought(work):
    work.turn()
    forks = {name: work.fork(worktree=True) for name in ("one", "two")}
    for name, fork in forks.items():
        (fork.folder / name).write_text(name)
        assert work.merge(fork)["changedFiles"] == [name]


def test_a_merge_does_not_bring_a_threads_own_changes_back_to_it(work):
    work.turn()
    fork = work.fork(worktree=True)
    fork.turn([write("fork's", "1"), write("scratch", "1")])
    work.turn(write("home's", "1"))
    work.merge(fork)
    fork.turn([write("fork's", "2"), shell("rm scratch")])
    assert fork.merge(work)["changedFiles"] == ["home's"]
    work.turn(write("home's", "2"))
    assert work.merge(fork)["changedFiles"] == ["fork's", "scratch"]
    assert fork.merge(work)["changedFiles"] == ["home's"]
    assert work.texts == fork.texts == {"a.txt": LINES, "fork's": "2", "home's": "2"}


@pytest.mark.parametrize("order", [("child", "grandchild"), ("grandchild", "child")])
def test_a_fork_and_its_own_fork_come_home_in_either_order(work, order):
    work.turn()
    child = work.fork(worktree=True)
    child.turn(write("both", "1"))
    forks = {"child": child, "grandchild": child.fork(worktree=True)}
    for name, fork in forks.items():
        fork.turn(write(name, "1"))
    assert work.merge(forks[order[0]])["changedFiles"] == ["both", order[0]]
    work.turn(write("both", "2"))
    assert (work.merge(forks[order[1]])["changedFiles"], work.texts["both"]) == ([order[1]], "2")


def test_a_fork_that_went_back_after_a_merge_is_merged_from_what_was_applied(work):
    work.turn()
    fork = work.fork(worktree=True)
    good = fork.turn(write("b", "1"))
    fork.turn([write("b", "2"), write("wrong", "1")])
    work.merge(fork)
    fork.go(good)
    fork.turn(write("b", "3"))
    work.merge(fork)
    assert work.texts == {"a.txt": LINES, "b": "3"}


def test_a_fork_in_the_same_folder_is_merged_once(work):
    work.turn()
    fork = work.fork()
    fork.turn(write("b", "1"))
    (work.folder / "b").write_text("mine")
    assert (work.merge(fork)["changedFiles"], work.texts["b"]) == ([], "mine")


def test_a_fork_at_a_user_message_has_what_the_user_did_before_it(work):
    answer = work.turn(write("b", "1"))
    (work.folder / "mine").write_text("mine")
    last = work.turn(write("b", "2"))
    request = [item["id"] for item in work.items() if item["type"] == "userMessage"][-1]
    assert (work.diff(answer, request), work.diff(request, last)) == ({"mine": "add"}, {"b": "update"})
    assert work.fork(itemId=request, worktree=True).texts == {"a.txt": LINES, "b": "1", "mine": "mine"}
    assert work.fork(itemId=answer, worktree=True).texts == {"a.txt": LINES, "b": "1"}
