"""What a turn changed, and what a restore or a merge will change, as typed results."""

import shutil

import pytest

from tests.support.checkpointed import LINES, Work, shell, write
from tests.support.model import Reply
from tests.support.peer import RpcFailure
from tests.support.talk import assistant, result, user


def changes(work, **params):
    turn_ids = [turn["id"] for turn in work.call("thread/turns/list")["data"]]
    return work.call("thread/workspace/changes", **{"turnIds": turn_ids} | params)["turns"]


def test_a_turn_lists_its_own_net_changes_as_far_as_the_path_has_it(work):
    first = work.turn(write("b.txt", "one\n"), shell("echo two > b.txt; touch brief"), shell("rm brief a.txt"))
    (work.folder / "mine.txt").write_text("By hand.\n")
    work.turn(Reply("Nothing to do."))
    last = work.turn(write("c.txt", "three\n"))
    listed = changes(work)
    assert [(each["lastItemId"], each["paths"]) for each in listed] == [(first, ["a.txt", "b.txt"]), (last, ["c.txt"])]
    [detailed] = changes(work, turnIds=[listed[0]["turnId"]], includeDiffs=True)
    assert [each["kind"] for each in detailed["diffs"]] == ["delete", "add"]
    assert detailed["diffs"][1]["diff"].endswith("@@ -0,0 +1 @@\n+two\n")

    step = next(item["id"] for item in work.items() if item["type"] == "fileChange")
    assert changes(work, leafId=step) == [{"turnId": listed[0]["turnId"], "lastItemId": step, "paths": ["b.txt"]}]
    both = [each["turnId"] for each in listed]
    assert work.refusal("thread/workspace/changes", turnIds=both, includeDiffs=True) == "invalidParams"
    assert work.refusal("thread/workspace/changes", turnIds=["none"]) == "turnNotFound"


def test_what_is_not_known_has_a_reason(work, own_server, model, folder):
    def reason(work, item_id):
        params = {"threadId": work.id, "itemId": item_id, "restoreFiles": True, "dryRun": True}
        return work.peer.refused("thread/navigate", **params).data["reason"]

    start = work.say(user("Look."), assistant("", "call"), result("call", "Seen."), user("Thanks."))[0]
    assert [each["unknown"] for each in changes(work)] == ["notRecorded"]
    work.turn(write("b.txt", "one\n"))
    assert [(each.get("unknown"), each["paths"]) for each in changes(work)] == [("notRecorded", []), (None, ["b.txt"])]
    assert reason(work, start) == "notRecorded"

    off = Work(own_server(THREADTREE_CHECKPOINTS="0"), model, folder)
    leaf = off.turn(write("c.txt", "one\n"))
    assert ([each["unknown"] for each in changes(off)], reason(off, leaf)) == (["off"], "off")
    shutil.rmtree(folder)
    assert reason(work, work.leaf) == "folder"
    assert changes(work)[-1]["paths"] == ["b.txt"]


@pytest.mark.parametrize("call", ["restore", "merge"])
def test_a_call_does_only_what_its_dry_run_said(work, call):
    start = work.turn(Reply("Ready."))
    actor = work.fork(worktree=True) if call == "merge" else work
    actor.turn(write("a.txt", LINES.replace("line 0", "theirs")))

    def run(**params):
        return work.merge(actor, **params) if call == "merge" else work.go(start, **params)

    file, leaf = work.folder / "a.txt", work.leaf
    preview = run(dryRun=True, includeDiffs=True)
    assert ("+theirs\n" if call == "merge" else "-theirs\n") in preview["diffs"][0]["diff"]
    assert "replaced" not in preview

    file.write_bytes(b"mine\n")
    with pytest.raises(RpcFailure, match="conflict: the files are no longer as they were"):
        run(expectedPlanId=preview["planId"], force=True)
    assert (work.texts, work.leaf) == ({"a.txt": "mine\n"}, leaf)

    preview = run(dryRun=True, includeDiffs=True, force=True)
    (work.folder / "unrelated.txt").write_text("It voids nothing.\n")
    done = run(expectedPlanId=preview["planId"], includeDiffs=True, force=True)
    replaced = done["replaced"]
    assert (done["diffs"], replaced["files"], done["warnings"]) == (preview["diffs"], ["a.txt"], [replaced["warning"]])
    work.go(replaced["undoItemId"], force=replaced["undoNeedsForce"])
    assert file.read_text() == "mine\n"


def test_a_diff_says_whether_it_is_text_and_whole(work):
    start = work.turn(Reply("Ready."))
    files = {"large": b"a line\n" * 40_000, "large.bin": bytes(40_000), "small.bin": b"\0", "text": b"Binary files \n"}
    for name, content in files.items():
        (work.folder / name).write_bytes(content)
    diffs = work.call("thread/workspace/diff", fromItemId=start)["files"]
    flags = [(each.get("binary"), each.get("incomplete")) for each in diffs]
    assert flags == [(None, True), (True, True), (True, None), (None, None)]
