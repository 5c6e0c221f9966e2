"""Importing a folder again and again: deleted threads, side files, unchanged files and `--watch`."""

import json
import os
import shutil
import signal
import subprocess
import sys
import time
import urllib.request
import uuid
from contextlib import ExitStack, aclosing, contextmanager
from pathlib import Path
from urllib.parse import urlsplit

import anyio
import pytest

from tests.support import claude_code_files as claude
from tests.support import codex_files as codex
from tests.support import pi_files as pi
from tests.support.platforms import WINDOWS, WINE, posix_only, windows_only
from tests.support.stdio import DEADLINE_SECONDS
from tests.support.stored import query, stored_bytes
from threadtree.client import Client, types
from threadtree.server.cli import main
from threadtree.server.cli.history import import_files, watching
from threadtree.server.file_stamps import FileStamp, stamp_of
from threadtree.server.transcripts import claude_code

pytestmark = pytest.mark.usefixtures("own_home")
TORN = b'{"torn\n'
"""Gives a warning whenever its file is read."""
COMMAND = [sys.executable, "-m", "threadtree.server"]


def write(path, *records, tail=b""):
    """Returns once the file is old enough for its stamp to be trusted."""
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(b"".join(pi.lines(*records)) + tail)
    while not stamp_of(path.stat()).is_settled(time.time_ns()):
        time.sleep(0.005)
    return path


def rollout(folder, header, *records, **options):
    return write(folder / f"rollout-{header['payload']['id']}.jsonl", header, *records, **options)


class Session:
    """A Claude Code session's files."""

    def __init__(self, folder):
        self.id = str(uuid.uuid4())
        self.path, self.folder = folder / f"{self.id}.jsonl", folder / self.id

    def write(self, *records, **options):
        return write(self.path, *claude.linked(*records, sessionId=self.id), **options)

    def write_agent(self, name, *records, at=None):
        linked = claude.linked(*records, sessionId=self.id, agentId=name, isSidechain=True)
        return write(self.folder / "subagents" / (at or f"agent-{name}.jsonl"), *linked)


@pytest.fixture
def run(cli):
    """Imports, and returns what came of each file."""

    def run(*args):
        ran = cli("import", "--json", *args)
        return json.loads(ran.out)["files"]

    return run


def statuses(files):
    return [file["status"] for file in files]


def stored(peer):
    return {thread["id"] for thread in peer.call("thread/list")["data"]}


def delete(peer, *thread_ids):
    for thread_id in thread_ids:
        peer.call("thread/delete", threadId=thread_id)


def test_a_deleted_thread_stays_deleted_until_its_file_is_named(cli, run, peer, tmp_path):
    session = Session(tmp_path)
    session.write(claude.user("my secret"), claude.reply("m", "Noted"))
    session.write_agent("a", *claude.TALK)
    threads = run(tmp_path)[0]["threadIds"]
    delete(peer, *threads)
    assert statuses(run(tmp_path)) == ["skipped", "skipped"]

    session.write(claude.user("my secret"), claude.reply("m", "Noted"), claude.user("more"))
    session.write_agent("b", *claude.TALK)
    for _ in ("read", "remembered"):
        ran = cli("import", tmp_path)
        assert (ran.status, stored(peer)) == (0, set())
        assert ran.out.endswith("Left out as deleted: 3 threads. Name a file to bring its threads back.\n")
    assert b"secret" not in stored_bytes(peer.db)

    assert set(run(tmp_path, session.path)[0]["threadIds"]) == stored(peer) > set(threads)
    assert [(file["status"], file["deletedThreadIds"]) for file in run(tmp_path)] == [("unchanged", [])] * 3
    delete(peer, threads[1])
    assert (run(tmp_path)[0]["deletedThreadIds"], len(stored(peer))) == ([threads[1]], 2)
    peer.call("thread/import", path=str(session.path))
    assert threads[1] in stored(peer)


def test_sub_agents_at_any_depth_stay_out_and_come_back_with_their_ancestor(run, peer, tmp_path):
    def agent(day, parent):
        header = codex.header(**{"parent_thread_id": parent["payload"]["id"]} if parent else {})
        return header, rollout(tmp_path / "sessions" / day, header, *codex.exchange("q", "a"))

    top, path = agent("1", None)
    delete(peer, *run(tmp_path)[0]["threadIds"])
    agent("3", agent("2", top)[0])
    assert (statuses(run(tmp_path)), stored(peer)) == (["skipped"] * 3, set())
    run(path)
    assert statuses(run(tmp_path)) == ["unchanged", "imported", "imported"]


def test_an_export_in_a_folder_brings_back_no_deleted_thread(run, peer, tmp_path):
    kept = peer.call("thread/start")["thread"]["id"]
    fork = peer.call("thread/fork", threadId=kept)["thread"]["id"]
    peer.call("thread/items/append", threadId=fork, items=[{"type": "agentMessage", "text": "hush-hush"}])
    peer.call("thread/export", threadId=kept, path=str(tmp_path / "tree.jsonl"))
    delete(peer, fork)
    assert (run(tmp_path)[0]["deletedThreadIds"], stored(peer)) == ([fork], {kept})
    assert b"hush-hush" not in stored_bytes(peer.db)
    delete(peer, kept)
    assert (statuses(run(tmp_path)), stored(peer)) == (["skipped"], set())
    run(tmp_path / "tree.jsonl")
    assert (run(tmp_path)[0]["deletedThreadIds"], stored(peer)) == ([], {kept, fork})


@pytest.mark.exhaustive
def test_a_copy_of_the_database_remembers_what_was_deleted(cli, run, peer, spawn, tmp_path):
    path = Session(tmp_path / "sessions").write(*claude.TALK)
    [thread] = run(path)[0]["threadIds"]
    delete(peer, thread)
    assert cli("db", "copy", peer.db, tmp_path / "copy.db").status == 0
    assert spawn(tmp_path / "copy.db").call("thread/import", path=str(path), scan=True)["deletedThreadIds"] == [thread]


def test_side_files_backups_and_empty_sessions_make_no_threads(run, peer, tmp_path):
    def other_session():
        return [pi.header(), *pi.linked(pi.asks("Hi"))]

    session = Session(tmp_path)
    real = [session.write(*claude.TALK), session.write_agent("a", *claude.TALK, at="workflows/agent-a.jsonl")]
    real.append(write(tmp_path / "ended.jsonl.reset.2026-01-02T03-04-05Z", *other_session()))
    session.write_agent("log", *claude.TALK, at="model-calls/calls.jsonl.record")
    session.write_agent("journal", *claude.TALK, at="workflows/journal.jsonl")
    copies = ["s.jsonl.bak.1", "s.jsonl~", "s.tmp", f"s.checkpoint.{uuid.uuid4()}.jsonl", "s.trajectory.jsonl"]
    for name in (*copies, f"{session.id}/tool-results/output.txt"):
        write(tmp_path / name, *other_session())
    write(tmp_path / "nothing.jsonl")
    write(tmp_path / "summary.jsonl", {"type": "summary", "summary": "A title", "leafUuid": "x"})
    Session(tmp_path).write(claude.user("Caveat", isMeta=True), {"type": "system", "subtype": "informational"})
    rollout(tmp_path, codex.header())
    empty = write(tmp_path / "opened.jsonl", pi.header(), *pi.linked({"type": "model_change", "modelId": "a"}))

    files = run(tmp_path)
    assert {file["path"] for file in files if file["status"] != "skipped"} == set(map(str, real))
    assert len(stored(peer)) == 3
    assert [len(file["threadIds"]) for file in run(empty, tmp_path / "s.jsonl~")] == [1, 1]


def test_a_file_that_vanishes_during_a_scan_is_no_failure(cli, tmp_path, monkeypatch):
    early, late, _ = (Session(tmp_path).write(*claude.TALK) for _ in range(3))
    walk = os.walk

    def walk_past(*args, **options):
        listed = list(walk(*args, **options))
        early.unlink()
        yield from listed
        late.unlink()

    monkeypatch.setattr(import_files.os, "walk", walk_past)
    ran = cli("import", tmp_path)
    assert (ran.status, ran.err) == (0, "")
    assert ran.out.endswith("Files: 1 imported, 0 unchanged, 1 skipped, 0 failed.\n")


def test_a_folder_that_vanishes_during_a_scan_is_no_failure(run, tmp_path, monkeypatch):
    kept, *doomed = (Session(tmp_path / name).write(*claude.TALK) for name in ("kept", "removed", "replaced"))
    walk = os.walk

    def walk_past(*args, **options):
        monkeypatch.setattr(os, "walk", walk)  # On Windows, `rmtree` walks too.
        folders = walk(*args, **options)
        yield next(folders)
        for file in doomed:
            shutil.rmtree(file.parent)
        if not WINE:  # Its error for listing a file is not that of Windows.
            (tmp_path / "replaced").touch()
        yield from folders

    monkeypatch.setattr(import_files.os, "walk", walk_past)
    assert [(file["path"], file["status"]) for file in run(tmp_path)] == [(str(kept), "imported")]


def test_a_sub_agents_file_that_vanishes_while_its_session_is_read_is_passed_over(tmp_path):
    session = Session(tmp_path)
    gone, _ = (session.write_agent(name, *claude.TALK) for name in "ab")
    with ExitStack() as files:
        transcripts = claude_code.read(session.write(*claude.TALK), files)
        next(transcripts)
        gone.unlink()
        assert [each.origin.session_id for each in transcripts] == ["b"]


@pytest.mark.windows
def test_a_folder_may_hold_the_database_that_it_is_imported_into(tmp_path, capsys):
    session = Session(folder := tmp_path / "all").write(*claude.TALK)
    write(folder / "threads.db-checkpoints" / "locks" / "one")
    assert main(["import", "--json", "--db", str(folder / "threads.db"), str(folder)]) == 0
    files = {Path(file["path"]).name: file["status"] for file in json.loads(capsys.readouterr().out)["files"]}
    assert files.pop(session.name) == "imported"
    assert all(name.startswith("threads.db") and status == "skipped" for name, status in files.items())


@windows_only
def test_import_expands_what_the_shells_of_windows_do_not(run, tmp_path):
    files = {str(Session(tmp_path / "home" / "[a]").write(*claude.TALK)) for _ in range(2)}
    assert {file["path"] for file in run("~\\[a]\\*.jsonl")} == files


def test_a_file_is_read_again_only_when_it_has_changed(run, tmp_path):
    def was_read(*args):
        [file] = run(*args)
        return bool(file["warnings"])

    header = pi.header()
    path = write(tmp_path / "s.jsonl", header, *pi.linked(pi.asks("one")), tail=TORN)
    first = run(tmp_path)[0]
    assert run(tmp_path) == [first | {"status": "unchanged", "addedItems": 0, "warnings": []}]
    assert [was_read(path), was_read(tmp_path, "--reread")] == [False, True]

    before = path.stat()
    write(path, header, pi.linked(pi.asks("two"))[0] | {"id": "f0"}, tail=TORN)
    if not WINDOWS:  # There `stat` has no time that a program cannot put back.
        os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert (path.stat().st_size, statuses(run(tmp_path))) == (before.st_size, ["imported"])


def test_a_stamp_is_not_trusted_within_a_tick_of_the_disks_clock():
    fine, coarse, second = FileStamp(1, 5_001, 5_001, 1), FileStamp(1, 10**9, 10**9, 1), 10**9
    assert [fine.is_settled(at) for at in (6_000, second)] == [False, True]
    assert [coarse.is_settled(at) for at in (2 * second, 4 * second)] == [False, True]


def test_a_damaged_record_or_another_releases_makes_a_file_be_read_again(run, peer, tmp_path):
    Session(tmp_path).write(*claude.TALK, tail=TORN)
    run(tmp_path)
    for reading in ("damaged", '{"digest": "of another release"}'):
        query(peer.db, "UPDATE imported_files SET reading = ?", reading)
        assert [bool(run(tmp_path)[0]["warnings"]) for _ in range(2)] == [True, False]


def test_a_scan_remembers_a_file_that_is_no_transcript_but_not_one_that_failed(run, peer, tmp_path):
    notes = write(tmp_path / "notes.jsonl", {"a": "note"})
    write(tmp_path / "too-new.jsonl", pi.header(version=99))
    query(peer.db, "DELETE FROM imported_files")
    assert statuses(run(tmp_path)) == ["skipped", "failed"]
    [(reading,)] = query(peer.db, "SELECT reading FROM imported_files")
    query(peer.db, "UPDATE imported_files SET reading = ?", json.dumps(json.loads(reading) | {"refusal": "As before"}))
    assert run(tmp_path)[0]["cause"] == "As before"
    write(notes, pi.header(), *pi.linked(pi.asks("Hi")))
    assert statuses(run(tmp_path)) == ["imported", "failed"]


def test_a_session_is_read_again_when_only_its_sub_agents_have_changed(run, tmp_path):
    session = Session(tmp_path)
    run(session.write(*claude.TALK))
    for name, at, count in [("a", None, 2), ("a", None, 4), ("b", "w/agent-b.jsonl", 2), ("c", "w/agent-c.jsonl", 2)]:
        session.write_agent(name, *claude.TALK[:count], at=at)
        assert statuses(run(session.path) + run(session.path)) == ["imported", "unchanged"]


def test_a_rollout_is_read_again_when_the_rest_of_its_thread_turns_up(run, tmp_path):
    base, folder = codex.header(), tmp_path / "sessions" / "2"
    header = codex.header(history_base={"thread_id": base["payload"]["id"]})
    path = rollout(folder, header, *codex.exchange("two", "2"), tail=TORN)
    run(folder)
    rollout(tmp_path / "archived_sessions", base, *codex.exchange("one", "1"))
    assert statuses(run(folder)) == ["imported"]
    assert run(folder)[0]["warnings"] == []

    later = tmp_path / "sessions" / "3" / f"{path.stem}_{uuid.uuid4()}.jsonl"
    write(later, codex.header(id=header["payload"]["id"]), *codex.exchange("three", "3"))
    assert statuses(run(path)) == ["imported"]


def test_search_is_ready_when_an_import_ends(run, peer, tmp_path):
    Session(tmp_path).write(*claude.TALK)
    run(tmp_path)
    assert query(peer.db, "SELECT count(*) FROM index_queue") == [(0,)]


def test_watching_follows_new_folders_and_torn_lines_and_waits_for_a_busy_thread(peer, tmp_path, monkeypatch):
    monkeypatch.setattr(watching, "POLL_SECONDS", 0.01)
    session = Session(tmp_path / "home" / ".claude" / "projects" / "new")
    talk = [*claude.TALK, claude.user("Five"), claude.user("Six")]

    async def follow():
        async with (
            Client.connect(peer.transport.url) as client,
            aclosing(watching.Watcher(client, import_files.usual_folders).news(first_pause=0)) as news,
        ):
            session.write(*talk[:2], tail=b'{"uuid": "e2", "mess')
            [thread] = (await anext(news)).thread_ids
            session.write(*talk[:4])
            assert (await anext(news)).added_items == 2

            lease = "UPDATE threads SET lease_owner = ?, lease_until_ms = ? WHERE id = ?"
            query(peer.db, lease, "1 token elsewhere", 2**60, thread)
            session.write(*talk[:5])
            assert "a turn is running" in (await anext(news)).cause
            query(peer.db, lease, None, 0, thread)
            assert (await anext(news)).added_items == 1

            delete(peer, thread)
            session.write(*talk)
            assert ((await anext(news)).deleted_thread_ids, stored(peer)) == ([thread], set())

    anyio.run(within_deadline, follow)


async def within_deadline(work):
    with anyio.fail_after(DEADLINE_SECONDS):
        await work()


@contextmanager
def started(*args):
    """A command in a process group of its own, as a shell runs it."""
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    # A suite that was started in the background ignores SIGINT, and the command would inherit that.
    earlier = signal.signal(signal.SIGINT, signal.default_int_handler)
    with subprocess.Popen([*COMMAND, *args], text=True, start_new_session=True, **pipes) as process:
        signal.signal(signal.SIGINT, earlier)
        try:
            yield process
        finally:
            process.kill()


def after_ctrl_c(process):
    os.killpg(process.pid, signal.SIGINT)
    _, errors = process.communicate(timeout=DEADLINE_SECONDS)
    return process.returncode, errors


@pytest.mark.exhaustive
@posix_only("it signals a process group")
def test_import_watches_until_ctrl_c(tmp_path):
    with started("import", "--watch", "--db", tmp_path / "threads.db") as process:
        assert process.stdout.readline().startswith("0 new threads")
        path = rollout(tmp_path / "home/.codex/sessions/2026/01/02", codex.header(), *codex.exchange("q", "a"))
        assert process.stdout.readline().startswith(f"{path}: ")
        assert after_ctrl_c(process) == (130, "Watching for changes. Press Ctrl+C to stop.\n")


@pytest.mark.exhaustive
@posix_only("it signals a process group")
def test_the_page_hears_of_what_ui_imports_while_it_runs(tmp_path):
    async def listen():
        async with Client.connect(f"ws://{link.netloc}", token=credential) as client:
            with client.notifications() as stream:
                Session(tmp_path / "home/.claude/projects/p").write(*claude.TALK)
                async for notification in stream:
                    if isinstance(notification.params, types.ThreadStartedNotification):
                        assert notification.params.thread.preview == "One"
                        return
        raise AssertionError("the connection closed")

    with started("ui", "--watch", "--no-open", "--db", tmp_path / "threads.db") as process:
        link = urlsplit(process.stdout.readline().split()[1])
        headers = {"Authorization": f"Bearer {link.fragment.removeprefix('token=')}"}
        direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        with direct.open(urllib.request.Request(f"http://{link.netloc}/session", headers=headers)) as response:
            credential = response.read().decode()
        anyio.run(within_deadline, listen)
        assert after_ctrl_c(process) == (0, "")
