"""The history commands, against the real server."""

import io
import json
import os
import re
import sys
import time
import unicodedata

import pytest

from tests.support import claude_code_files as claude
from threadtree.server.cli import main
from threadtree.server.cli.history.prefixes import ShortIds

HOSTILE = "[/bold][red]x :smile: \x1b]0;title\x07\x1b[2J\x9b31m\u202eevil\u2066\r\x08\x7f"
pytestmark = pytest.mark.usefixtures("own_home")


class Tty(io.StringIO):
    def isatty(self):
        return True


def say(peer, thread, *texts):
    messages = [{"role": ("user", "assistant")[n % 2], "content": text} for n, text in enumerate(texts)]
    return peer.call("thread/messages/append", threadId=thread, format="openai-chat", messages=messages)["itemIds"]


def converse(peer, *texts, **options):
    thread = peer.call("thread/start", **options)["thread"]["id"]
    return thread, say(peer, thread, *texts)


def stored(peer):
    return {thread["id"] for thread in peer.call("thread/list")["data"]}


def pi_session(path, *texts, version=3):
    records = [{"type": "session", "version": version, "id": str(path), "cwd": "/project"}]
    for n, text in enumerate(texts):
        link = {"id": f"e{n}", "parentId": f"e{n - 1}" if n else None}
        records.append({"type": "message", **link, "message": {"role": "user", "content": text}})
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(json.dumps(record) + "\n" for record in records))
    return path


def controls_in(text):
    return {c for c in text if unicodedata.category(c) in ("Cc", "Cf")} - {"\n"}


def test_import_goes_past_bad_files_and_can_be_repeated(cli, peer, tmp_path):
    folder = tmp_path / "sessions"
    pi_session(folder / "a-too-new.jsonl", "x", version=99)
    good = pi_session(folder / "deep" / "good.jsonl", "one", "two")
    good.write_text(good.read_text() + '{"torn')
    (folder / "notes.txt").write_text("no transcript")
    (folder / "threads.db").write_bytes(b"SQLite format 3\0")
    before = good.read_bytes(), good.stat().st_mtime_ns

    first = cli("import", folder, good)
    assert first[:2] == (5, "1 new thread, 2 new items. Files: 1 imported, 0 unchanged, 2 skipped, 1 failed.\n")
    assert "a-too-new.jsonl: The file is a Pi session of version 99" in first.err
    assert "good.jsonl: 1 warning\n  line 4" in first.err
    again = cli("import", good)
    assert again == (0, "0 new threads, 0 new items. Files: 0 imported, 1 unchanged, 0 skipped, 0 failed.\n", "")
    assert (good.read_bytes(), good.stat().st_mtime_ns) == before

    grown = json.loads(cli("import", "--json", pi_session(good, "one", "two", "three")).out)
    assert (grown["newThreadIds"], grown["addedItems"]) == ([], 1)
    assert set(grown["files"][0]["threadIds"]) == stored(peer)
    assert cli("import", folder / "notes.txt").status == 1
    assert cli("import", folder / "missing").status == 3


def test_import_finds_the_usual_folders(cli, tmp_path, monkeypatch):
    def found():
        return [file["path"] for file in json.loads(cli("import", "--json").out)["files"]]

    nothing = cli("import")
    assert (nothing.status, "archived_sessions" in nothing.err) == (4, True)
    usual = [
        ".pi/agent/sessions",
        ".openclaw/agents/work/sessions",
        ".claude/projects",
        ".codex/sessions",
        ".codex/archived_sessions",
    ]
    files = [str(pi_session(tmp_path / "home" / folder / "s.jsonl", "hi")) for folder in usual]
    assert found() == files
    homes = {"PI_CODING_AGENT_DIR": "p", "OPENCLAW_STATE_DIR": "o", "CLAUDE_CONFIG_DIR": "c", "CODEX_HOME": "x"}
    for name, folder in (homes | {"PI_CODING_AGENT_SESSION_DIR": "moved"}).items():
        monkeypatch.setenv(name, str(tmp_path / folder))
    moved = ["p/sessions", "moved", "o/agents/main/sessions", "c/projects", "x/sessions"]
    files = [str(pi_session(tmp_path / each / "s.jsonl", "hi")) for each in moved]
    assert found() == files


def test_import_shows_progress_on_a_terminal(cli, tmp_path, monkeypatch):
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setattr(sys, "stderr", screen := Tty())
    ran = cli("import", "--json", pi_session(tmp_path / "s.jsonl", "hi"))
    assert json.loads(ran.out)["addedItems"] == 1
    assert "1 of 1 files" in screen.getvalue()


def test_an_id_is_cut_where_it_becomes_unique():
    ids = ["aaaaaaaa-1111-7000-8000-0", "aaaaaaaa-1111-7001-8000-0", "aaaaaaaa-2222-7000-8000-0", "bbbbbbbb-1111", "a"]
    expected = ["aaaaaaaa-1111-7000", "aaaaaaaa-1111-7001", "aaaaaaaa-2222", "bbbbbbbb", "a"]
    assert list(map(ShortIds(ids), ids)) == expected


def test_listed_prefixes_work_and_an_ambiguous_one_names_the_candidates(cli, peer, tmp_path):
    threads = {text: converse(peer, text, cwd=str(tmp_path / text))[0] for text in ("apple", "pear", "plum")}
    peer.call("thread/archive", threadId=threads["plum"])
    rows = [line.split() for line in cli("list").out.splitlines()[1:]]
    assert sorted(row[-1] for row in rows) == ["apple", "pear"]
    for prefix, *_, text in rows:
        assert len(prefix) < 36
        assert json.loads(cli("show", prefix, "--json").out)["thread"]["id"] == threads[text]
    for options, text in ((["--archived"], "plum"), (["APP"], "apple"), (["--cwd", tmp_path / "pear"], "pear")):
        assert [each["id"] for each in json.loads(cli("list", "--json", *options).out)["threads"]] == [threads[text]]

    ambiguous = cli("show", threads["apple"][:2])
    assert ambiguous.status == 2
    assert all(f"{thread} {text}" in ambiguous.err for text, thread in threads.items())
    assert [cli(*args).status for args in (["show", "zz"], ["show", ""], ["list", "fig"])] == [3, 2, 4]
    assert [cli("show", threads["pear"], "--at", item).status for item in ("zz", threads["pear"][:2])] == [3, 2]


def test_show_pages_from_the_end(cli, peer):
    thread, _ = converse(peer, *(f"text {n}" for n in range(49)), "line\n" * 99 + "the end")

    def numbers(ran):
        return list(map(int, re.findall(r"^    text (\d+)$", ran.out, re.M)))

    last = cli("show", thread)
    assert numbers(last) == list(range(20, 49))
    assert ("the end" in last.out, "--full" in last.out) == (False, True)
    earlier = cli("show", thread, "--at", re.search(r"--at (\S+)", last.err)[1])
    assert (numbers(earlier), earlier.err) == (list(range(20)), "")
    whole = cli("show", thread, "--all", "--full")
    assert (numbers(whole), "the end" in whole.out) == (list(range(49)), True)


def test_tree_folds_long_runs_and_keeps_forks_and_labels(cli, peer):
    thread, items = converse(peer, *(f"text {n}" for n in range(20)))
    fork = peer.call("thread/fork", threadId=thread, itemId=items[9])["thread"]["id"]
    say(peer, fork, "aside")
    peer.call("item/label/set", threadId=thread, itemId=items[2], label="start")
    drawn = cli("tree", thread, "-n", 1).out
    assert re.sub(r"[0-9a-f]{8}[-0-9a-f]*", "ID", drawn).splitlines() == [
        "trunk",
        "├── ... 10 items",
        "├── ID agent text 9",
        "│   └── branch",
        "│       └── ID [ID] user aside",
        "├── ... 9 items",
        "├── ID [ID] agent text 19",
        "└── among those left out: ID <start>",
    ]
    aside = re.search(r"(\S+) \[\S+\] user aside", drawn)[1]
    assert "aside" in cli("show", thread, "--at", aside).out
    assert cli("tree", thread, "--all").out.count(" text ") == 20
    assert [branch["size"] for branch in json.loads(cli("tree", fork, "--json").out)["branches"]] == [21, 1]


def test_context_gives_the_budget_and_the_request(cli, peer):
    thread, items = converse(peer, "a question", "an answer", "noise", "more")
    peer.call("thread/context/edit", threadId=thread, action="exclude", targetIds=[items[2]])
    context = peer.call("thread/context/read", threadId=thread, format="openai-chat")
    out = cli("context", thread).out
    agent = sum(entry["tokens"] for entry in context["manifest"] if entry["kind"] == "agentMessage")
    assert out.startswith(f"{context['tokens']} of 128,000 tokens")
    assert re.search(rf"^agentMessage +{agent} +\d+% +#+$", out, re.M)
    assert re.search(r"userMessage +omitted", out)
    assert json.loads(cli("context", thread, "--json").out) == context
    early = json.loads(cli("context", thread, "--json", "--at", items[0]).out)
    assert early["request"]["messages"] == [{"role": "user", "content": "a question"}]


def test_search_covers_every_thread_or_one(cli, peer):
    _, [item] = converse(peer, "the walrus sleeps")
    other, _ = converse(peer, "the heron waits")
    found = cli("search", "walrus")
    assert (found.status, item in found.out, "heron" in found.out) == (0, True, False)
    assert cli("search", "walrus", "--thread", other)[:2] == (4, "")
    assert len(json.loads(cli("search", "walrus", "heron", "--json").out)["data"]) == 2


def test_search_filters_marks_and_pages(cli, peer, tmp_path):
    lines = claude.chained(claude.user("an old walrus"), cwd="C:\\work\\tusks", timestamp="2024-03-14T12:00:00Z")
    (file := tmp_path / "old.jsonl").write_text("\n".join(map(json.dumps, lines)))
    assert cli("import", file).status == 0
    converse(peer, "two  Walruses sleep", cwd=str(tmp_path / "sea" / "bed"))

    def shown(*args):
        return re.findall("«(.*?)»", cli("search", "walrus", "walruses", *args).out)

    assert re.search(r"2024-03-1\d \d\d:\d\d tusks an old walrus\n.*\n    an old «walrus»", cli("search", "walrus").out)
    for old in (["--until", "2024-03"], ["--source", "claude-code"], ["--cwd", "C:\\work"]):
        assert shown(*old) == ["walrus"]
    for new in (["--since", "yesterday"], ["--source", "threadtree"], ["--cwd", tmp_path / "sea"]):
        assert shown(*new) == ["Walruses"]
    assert (shown("--type", "tool"), len(shown("--type", "user"))) == ([], 2)
    assert shown("-n", 1) + shown("-n", 1, "--page", 2) == shown()
    assert "--page 2" in cli("search", "walrus", "walruses", "-n", 1).err
    assert cli("search", "walrus", "--page", 2).status == 4
    for flag in ("--since", "--type", "--source"):
        refused = cli("search", "walrus", flag, "soonish")
        assert (refused.status, "soonish" in refused.err) == (2, True)


def test_a_wrong_filter_is_refused_in_the_words_of_the_command(cli, peer):
    converse(peer, "a walrus")
    for command in (["search", "walrus"], ["list"], ["usage"]):
        refused = cli(*command, "--since", "2026", "--until", "2025")
        assert (refused.status, "--since must be earlier" in refused.err) == (2, True)
    assert "not one of user, agent" in cli("search", "walrus", "--type", "users").err
    assert cli("search", "walrus", "--type", "call").status == 4


def test_list_finds_a_title_however_it_is_spelt(cli, peer):
    converse(peer, "Cafe\u0301 \ufb01les in C++")
    converse(peer, "plain C code")
    for text in ("caf\u00e9 files", "CAFE", "c++"):
        assert [each["preview"][:3] for each in json.loads(cli("list", text, "--json").out)["threads"]] == ["Caf"]


def test_stored_text_cannot_drive_the_terminal(cli, peer, tmp_path):
    thread, [item] = converse(peer, HOSTILE, cwd=str(tmp_path / "a\u202eb"))
    peer.call("thread/name/set", threadId=thread, name=HOSTILE)
    peer.call("item/label/set", threadId=thread, itemId=item, label=HOSTILE)
    commands = [["list"], ["show", thread], ["tree", thread], ["search", "smile"], ["delete", thread, "--dry-run"]]
    commands += [["import", HOSTILE.replace("/", "") + "[/bold][red]x :smile:"]]
    for args in [*commands, ["show", HOSTILE], ["list", "x", HOSTILE]]:
        ran = cli(*args)
        assert "[/bold][red]x :smile:" in (ran.out + ran.err).replace(os.sep, "/"), args
        assert not controls_in(ran.out + ran.err), args
    for args in [*commands, ["context", thread]]:
        assert not controls_in(cli(*args, "--json").out), args
    assert json.loads(cli("show", thread, "--json").out)["items"][-1]["item"]["content"][0]["text"] == HOSTILE


def test_export_goes_to_stdout_or_a_new_file(cli, peer, tmp_path):
    thread, _ = converse(peer, HOSTILE, "caf\xe9")
    exact = peer.call("thread/export", threadId=thread)["content"]
    printed = cli("export", thread).out
    assert not controls_in(printed + cli("export", thread, "--format", "markdown").out)
    assert list(map(json.loads, printed.splitlines()))[1:] == list(map(json.loads, exact.splitlines()))[1:]
    assert cli("export", thread, "-o", file := tmp_path / "thread.md")[:2] == (0, "")
    markdown = peer.call("thread/export", threadId=thread, format="markdown")["content"].encode()
    assert file.read_bytes() == markdown
    assert (cli("export", thread, "-o", file, "--format", "pi").status, file.read_bytes()) == (1, markdown)
    assert cli("export", thread, "-o", tmp_path / "no" / "folder").status == 1


def test_delete_needs_consent(cli, peer, monkeypatch):
    (doomed, _), (kept, _) = converse(peer, "doomed"), converse(peer, "kept")
    monkeypatch.setattr(sys, "stdin", io.StringIO("y\n"))
    for args, status in ([doomed], 2), ([doomed, "--dry-run", "-y"], 0), ([doomed, "zz", "-y"], 3), (["-y"], 2):
        assert cli("delete", *args).status == status
    monkeypatch.setattr(sys, "stdin", Tty("\ny\n"))
    declined = cli("delete", doomed)
    assert (declined.status, "doomed" in declined.out, stored(peer)) == (1, True, {doomed, kept})
    assert (cli("delete", doomed).status, stored(peer)) == (0, {kept})


def test_delete_spares_a_thread_that_changed_after_it_was_listed(cli, peer, monkeypatch):
    (idle, _), (busy, _) = converse(peer, "idle"), converse(peer, "busy")

    class SlowUser(Tty):
        def readline(self):
            say(peer, busy, "news")
            return "y\n"

    monkeypatch.setattr(sys, "stdin", SlowUser())
    assert (cli("delete", busy, idle).status, stored(peer)) == (5, {busy})


def test_delete_by_age(cli, peer, monkeypatch):
    thread, _ = converse(peer, "old")
    say(peer, peer.call("thread/fork", threadId=thread)["thread"]["id"], "a fork")
    later = time.time() + 90.5 * 86_400
    monkeypatch.setattr(time, "time", lambda: later)
    assert [cli("delete", "--older-than", age, "-y").status for age in ("91d", "13w", "90")] == [4, 4, 2]
    both = stored(peer)
    assert len(both) == 2
    assert json.loads(cli("delete", "--older-than", "90d", "-y", "--json").out)["deleted"].keys() == both
    assert not stored(peer)


def test_a_command_runs_its_own_server(tmp_path, capsys):
    db = str(tmp_path / "threads.db")
    assert (main(["list", "--db", db]), list(tmp_path.iterdir())) == (3, [])
    assert main(["import", "--db", db, str(pi_session(tmp_path / "s.jsonl", "hi").parent)]) == 0
    assert capsys.readouterr().out.startswith("1 new thread, 1 new item.")


def test_show_leaves_out_colour_codes(cli, peer):
    thread, _ = converse(peer, "Run it", "\x1b[1;32m3 passed\x1b[0m in 1s")
    assert "\n    3 passed in 1s\n" in cli("show", thread).out


def test_records_without_a_time_do_not_make_an_old_session_new(cli, tmp_path):
    prompt = {"type": "user", "uuid": "a", "parentUuid": None, "sessionId": "s", "timestamp": "2020-01-02T03:04:05Z"}
    records = [prompt | {"message": {"role": "user", "content": "Hello"}}, {"type": "file-history-snapshot"}]
    (path := tmp_path / "old.jsonl").write_text("\n".join(map(json.dumps, records)))
    cli("import", path)
    chosen = json.loads(cli("delete", "--older-than", "1y", "--dry-run", "--json").out)["threads"]
    assert [thread["updatedAt"] for thread in chosen] == [1_577_934_245]


def test_markdown_sets_a_reply_apart_from_its_reasoning(cli, peer):
    thread, _ = converse(peer, "Why?")
    content = [{"type": "thinking", "thinking": "Hmm.", "signature": "s"}, {"type": "text", "text": "Because."}]
    messages = [{"role": "assistant", "content": content}]
    peer.call("thread/messages/append", threadId=thread, format="anthropic", messages=messages)
    assert "> Hmm.\n\n*Reply:*\n\n> Because." in cli("export", thread, "--format", "markdown").out


def claude_session(path, session_id, *records, cwd="/srv/demo"):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(json.dumps({**each, "sessionId": session_id, "cwd": cwd}) + "\n" for each in records))
    return path


def test_a_session_is_listed_with_its_tool_and_model_and_found_by_its_own_id(cli, tmp_path, monkeypatch):
    answer = claude.reply("m1", {"type": "text", "text": "Hello."}, model="claude-opus-4-5-20251101")
    said = claude.linked(claude.user("Say hello. " * 20), answer)
    aside = claude.linked(claude.user("Look around."), prefix="s", isSidechain=True, agentId="a1")
    claude_session(tmp_path / "in" / "Session-1.jsonl", "Session-1", *said, cwd="C:\\Users\\someone\\demo")
    claude_session(tmp_path / "in" / "Session-1" / "subagents" / "agent-a1.jsonl", "Session-1", *aside)
    claude_session(tmp_path / "in" / "Session-12.jsonl", "Session-12", *claude.linked(claude.user("Another.")))
    cli("import", tmp_path / "in")

    [row] = [line for line in cli("list").out.splitlines() if "Say hello" in line]
    assert row.split()[3:8] == ["claude-code", "claude-opus-4-5", "demo", "(+1)", "Say"]
    assert "Look around" not in cli("list").out and "(sub-agent) Look around" in cli("list", "around").out
    assert re.search(r"Say hello.*\n.* └─ Look around", cli("list", "--sub-agents").out)
    for flags, total in (((), 3), (("--cwd", "C:\\Users"), 1), (("--source", "pi"), 0), (("--until", "2025"), 0)):
        assert json.loads(cli("list", "--json", *flags).out)["total"] == total
    monkeypatch.setenv("COLUMNS", "80")
    assert max(map(len, cli("list").out.splitlines())) == 80

    assert "Hello." in cli("show", "Session-1").out and "Look around" in cli("tree", "a1").out
    assert cli("show", "session-")[:2] == (2, "")


def test_show_has_the_notifications_and_errors_of_a_session(cli, peer, tmp_path):
    failure = claude.reply("m", "Overloaded", model="<synthetic>", isApiErrorMessage=True)
    records = claude.linked(claude.user(claude.NOTIFICATION), failure)
    (path := tmp_path / "a.jsonl").write_text("\n".join(map(json.dumps, records)))
    shown = cli("show", peer.call("thread/import", path=str(path))["threads"][0]["id"]).out
    assert re.search(r"kestrel job ended.*\nerror .*\n    Overloaded", shown, re.DOTALL)


def test_show_and_tree_leave_out_bookkeeping_unless_asked(cli, peer):
    thread, _ = converse(peer, "first question", "first answer")
    state = [{"type": "custom", "customType": "my/state", "data": n} for n in range(40)]
    last_state = peer.call("thread/items/append", threadId=thread, items=state)["itemIds"][-1]
    fork = peer.call("thread/fork", threadId=thread)["thread"]["id"]
    say(peer, thread, "second question")
    say(peer, fork, "other question")
    peer.call("thread/items/append", threadId=fork, items=state[:1])

    shown = cli("show", thread, "-n", 3)
    assert re.findall(r"^    (.*)", shown.out, re.MULTILINE) == ["first question", "first answer", "second question"]
    assert shown.err == "Left out: 40 items of bookkeeping, which --bookkeeping shows.\n"
    assert cli("show", thread, "--all") == shown
    assert cli("show", thread, "--bookkeeping").out.count("my/state") == 29
    assert cli("show", thread, "--at", last_state).out.count("my/state") == 1
    assert len(json.loads(cli("show", thread, "--json").out)["items"]) == 30

    drawn = cli("tree", thread).out
    assert "my/state" not in drawn
    assert re.search(r"first answer\n.*branch\n.*\] user other question\n.*\] user second question\n$", drawn)
    assert cli("tree", thread, "--bookkeeping").out.count("my/state") == 6


def test_usage_says_what_is_unknown(cli, peer, monkeypatch):
    thread, _ = converse(peer, HOSTILE * 3, "Yes")
    for model, prompt in (("gpt-4o", 999_960), (HOSTILE, 12)):
        usage = {"prompt_tokens": prompt, "completion_tokens": 0}
        reply = {"format": "openai-chat", "messages": [{"role": "assistant", "content": "More"}]}
        peer.call("thread/messages/append", threadId=thread, model=model, usage=usage, **reply)
    monkeypatch.setenv("COLUMNS", "80")
    by_model, by_thread = cli("usage", "--by", "model"), cli("usage", "--by", "thread")
    _, priced, unpriced, total = map(str.split, by_model.out.splitlines())
    assert (priced, unpriced[-1]) == (["gpt-4o", "1", "1.0M", "0%", "0", "0", "$2.50"], "unknown")
    assert total[-3:] == ["$2.50", "+", "unknown"] and "for 1 of 2 replies" in by_model.err
    assert not controls_in("".join((*by_model[1:], *by_thread[1:])))
    assert max(map(len, (by_model.out + by_thread.out).splitlines())) <= 80
    assert json.loads(cli("usage", "--json").out)["total"]["costUsd"] is None
    assert cli("usage", "--source", "codex") == (4, "", "No reply matches.\n")


def test_claude_codes_commands_read_as_on_its_own_screen(cli, tmp_path):
    records = [
        claude.user("<command-name>/model</command-name>\n<command-message>model</command-message>"),
        claude.user("<local-command-stdout>\x1b[2mSet to Opus\x1b[22m</local-command-stdout>"),
        claude.user("<local-command-stdout></local-command-stdout>"),
        claude.user("Mind the rules.", isMeta=True),
        claude.user("Go on."),
    ]
    cli("import", claude_session(tmp_path / "mine.jsonl", "mine", *claude.linked(*records)))
    assert re.findall(r"^    (.*)", cli("show", "mine").out, re.MULTILINE) == ["/model", "Set to Opus", "Go on."]
    assert "command Set to Opus\n" in cli("tree", "mine").out
