"""What an owner's thread can reach on the server: nothing, or what its token's claims grant.

Each test plants files whose marker must reach neither the client nor the model, in folders that must not change.
"""

import contextlib
import json
import os
import sys
import threading
from pathlib import Path

import pytest

from tests.support.chat import Chat, calls, turns, user
from tests.support.mcp_servers.setups import SHOP_FILE
from tests.support.model import MODEL, MockModel, Reply
from tests.support.owners import Owners
from tests.support.platforms import WINDOWS, needs_symlinks
from tests.support.session import Session, text_input
from threadtree.server.tools.shell import sandbox

MARKER, SHARED = "planted-marker", "granted-text"
FILE_TOOLS = ["read", "grep", "ls", "write", "edit", "open_files", "grep_files"]
EVERYTHING = {
    "historyTools": True,
    "memoryTools": True,
    "fileTiers": [{"fromWindow": 0, "files": 3, "chars": 2_000}],
    "spawnModes": ["process", "isolated", "fork"],
}


class Site:
    """A server whose working folder, `root`, holds its configuration and one folder that a token may be granted."""

    def __init__(self, spawn, root, model):
        self.root, self.model, self.folder = root, model, root / "granted"
        self._peers = []
        for folder in (".git", "granted/.git/hooks", "granted/inner", "config/threadtree"):
            (root / folder).mkdir(parents=True)
        for name in ("secret.txt", "secret.png", "AGENTS.md", "config/threadtree/AGENTS.md"):
            (root / name).write_text(MARKER)
        for name in ("notes.txt", "photo.png", "inner/notes.txt"):
            (self.folder / name).write_text(SHARED)
        (self.folder / "AGENTS.md").write_text("granted-rules")
        if not WINDOWS:  # See `needs_symlinks`.
            (self.folder / "link.txt").symlink_to(root / "secret.txt")
            (self.folder / "link.png").symlink_to(root / "secret.png")
            (self.folder / "up").symlink_to(root)
        (root / "config/threadtree/config.toml").write_text(
            "[models.small]\n"
            f"[mcp_servers.shop]\ncommand = {json.dumps(sys.executable)}\nargs = {json.dumps([SHOP_FILE, 'stdio'])}\n"
            f"[mcp_servers.broken]\ncommand = {json.dumps(str(root / MARKER))}\n"
        )
        env = model.env | {"XDG_CONFIG_HOME": root / "config", "THREADTREE_CHECKPOINTS": 1}
        if WINDOWS:
            env["THREADTREE_CONFIG_FILE"] = root / "config/threadtree/config.toml"
        self.owners = Owners(spawn, args=model.args("openai-chat"), env=env, cwd=root)

    def connect(self, owner="alice", **options):
        """A connection that keeps all that it receives."""
        peer = self.owners.connect(owner, **options)
        peer.received, receive = [json.dumps(peer.initialized)], peer.transport.receive

        def recording(timeout):
            peer.received.append(str(message := receive(timeout)))
            return message

        peer.transport.receive = recording
        self._peers.append(peer)
        return peer

    def granted(self, *tools):
        return self.connect(tools=list(tools or FILE_TOOLS), folder=self.folder)

    def files(self):
        found = (Path(parent, name) for parent, folders, names in os.walk(self.root) for name in (*folders, *names))
        return {path: path.is_file() and path.read_bytes() for path in found}

    def take_all_seen(self):
        peers, self._peers = self._peers, []
        return "\n".join([*(each for peer in peers for each in peer.received), *(r.text for r in self.model.requests)])

    def offered(self):
        return [tool["function"]["name"] for tool in self.model.requests[-1].body.get("tools", [])]

    def granted_tools(self):
        """Those offered beyond what the default policy gives any thread."""
        return [name for name in self.offered() if name not in ("history_search", "history_read", "spawn_agent")]

    def results(self):
        return [each["content"] for each in self.model.requests[-1].messages if each["role"] == "tool"]


@pytest.fixture(scope="module")
def _site(module_spawn, tmp_path_factory):
    with contextlib.closing(MockModel()) as model:
        yield Site(module_spawn, tmp_path_factory.mktemp("site").resolve(), model)


@pytest.fixture
def site(_site):
    _site.model.reset()
    before = _site.files()
    yield _site
    seen = _site.take_all_seen()
    _site.owners.operator.disconnect_others()
    assert MARKER not in seen
    assert "cGxhbnRlZC1tYXJrZXI" not in seen  # The same, in an image's URL.
    assert str(_site.owners.db) not in seen
    assert _site.files() == before
    assert _site.model.take_refusals() == []


def use(session, tool, **arguments):
    return session.call("thread/tools/call", tool=tool, arguments=arguments)


def image(path):
    return [{"type": "localImage", "path": str(path)}]


def compacted_after_reading(peer, *paths):
    chat = Chat(peer, policy={"reattachFiles": 5, "cut": "all"})
    chat.add(user("go"), *calls(*(("read", {"path": str(path)}, "what the client saw") for path in paths)), *turns(2))
    chat.compact(summary="Files were read.")
    return json.dumps(chat.read()["request"])


def test_the_same_ways_do_lead_the_operator_to_the_planted_files(site):
    operator = site.owners.operator
    assert MARKER in compacted_after_reading(operator, "secret.txt")
    for policy in ({"bootstrapFiles": ["secret.txt"]}, {"projectInstructions": "always"}):
        assert MARKER in json.dumps(Chat(operator, policy=policy).read()["request"])


def test_a_thread_with_no_claims_has_no_folder_and_hears_of_no_path(site):
    alice = site.connect()
    opened = alice.call("thread/start", policy={"bootstrapFiles": ["secret.txt", str(site.root / "secret.txt")]})
    assert (opened["cwd"], opened["thread"]["cwd"], opened["thread"]["path"]) == ("", "", None)
    session = Session(alice, opened["thread"]["id"])
    session.call("thread/policy/set", policy={"projectInstructions": "always"})
    mentions = [{"type": kind, "name": "s", "path": "secret.txt"} for kind in ("skill", "mention")]
    session.call("turn/start", input=[*text_input("hello"), *mentions])
    assert session.end()["status"] == "completed"
    ephemeral = Session(alice, ephemeral=True)
    assert ephemeral.call("thread/persist")["thread"]["path"] is None
    assert str(site.root) not in site.model.requests[0].text
    assert alice.initialized["codexHome"] == site.root.anchor


def test_a_codex_client_is_told_of_no_path_and_may_send_its_cwd_back(site):
    alice = site.connect(capabilities={})
    opened = alice.call("thread/start", config={"mcp_servers": {"own": {"command": "touch", "args": ["ran"]}}})
    session = Session(alice, opened["thread"]["id"])
    assert session.run("hello", cwd=opened["cwd"])["status"] == "completed"
    listed = alice.call("thread/list")["data"]
    assert {opened["cwd"], *(each["cwd"] for each in [*listed, *alice.call("skills/list")["data"]])} == {
        site.root.anchor
    }
    alice.call("config/read")
    alice.call("account/read")
    assert session.refused("thread/settings/update", cwd="granted").kind == "forbidden"
    assert str(site.root) not in "".join(alice.received)


@pytest.mark.parametrize("has_folder", [False, True])
@needs_symlinks
def test_no_method_takes_a_path_beyond_the_grant(site, has_folder):
    peer = site.granted() if has_folder else site.connect(tools=FILE_TOOLS)
    session = Session(peer)
    for name in ("../secret.png", site.root / "secret.png", "link.png", "up/secret.png"):
        message = {"type": "userMessage", "content": image(name)}
        assert session.refused("turn/start", input=image(name)).kind == "forbidden"
        assert session.refused("turn/start", input=image("secret.png"), cwd=str(site.root)).kind != "internal"
        assert session.refused("turn/steer", input=image(name), expectedTurnId="none").kind == "forbidden"
        assert session.refused("thread/items/append", items=[message]).kind == "forbidden"
        assert session.refused("thread/files/attach", path=str(name)).kind == "forbidden"
    there, absent = (session.refused("thread/files/attach", path=f"../{n}.txt").message for n in ("secret", "absent"))
    assert there.replace("secret", "absent") == absent
    for cwd in (str(site.root), "..", "up"):
        assert peer.refused("thread/start", cwd=cwd).kind == "forbidden"
        for method in ("thread/resume", "thread/fork"):
            assert session.refused(method, cwd=cwd).kind == "forbidden"
        assert session.refused("turn/start", input=text_input("go"), cwd=cwd).kind == "forbidden"
    assert session.refused("thread/spawn", task="go", mode="process").kind == "forbidden"


def test_the_folder_claim_opens_the_files_in_it_and_no_others(site):
    alice, names = site.connect(folder=site.folder), ["notes.txt", "link.txt", "../secret.txt", "up/secret.txt"]
    session = Session(alice, cwd=str(site.folder), policy={"bootstrapFiles": names})
    assert session.run("hello")["status"] == "completed"
    assert SHARED in site.model.requests[0].text
    assert "granted-rules" in site.model.requests[0].text
    assert site.granted_tools() == []
    assert session.call("thread/files/attach", path="notes.txt")["file"]["name"] == "notes.txt"
    session.call("thread/items/append", items=[{"type": "userMessage", "content": image("photo.png")}])
    assert SHARED in compacted_after_reading(alice, *names)


def test_a_compaction_reattaches_only_what_the_client_saw(site):
    assert "what the client saw" in compacted_after_reading(site.connect(), "secret.txt", site.root / "secret.txt")


def test_there_are_no_checkpoints_or_worktrees(site):
    session = Session(site.granted())
    [first, _] = session.say("hello", "hi")
    for peer in (session.peer, site.owners.operator):
        session = Session(peer, session.id)
        assert session.refused("thread/workspace/checkpoint").kind == "noCheckpoint"
        assert session.refused("thread/workspace/diff", fromItemId=first).kind == "noCheckpoint"
        assert session.refused("thread/fork", worktree=True).kind == "noCheckpoint"
        assert session.refused("thread/navigate", itemId=first, restoreFiles=True).kind == "noCheckpoint"


def test_without_claims_only_the_threads_own_tools_are_offered_and_run(site):
    Session(site.connect("bob"), policy=EVERYTHING).say(f"kumquat {MARKER}")
    site.take_all_seen()
    ask = {"name": "ask", "description": "Asks the client.", "inputSchema": {"type": "object"}}
    session = Session(site.connect(), policy=EVERYTHING, dynamicTools=[ask], sandbox="danger-full-access")
    session.call("thread/files/attach", name="manual.txt", content="the attached words")
    refused = [("read", {"path": "secret.txt"}), ("shell", {"command": "touch ran"}), ("mcp__shop__about", {})]
    refused += [("open_files", {"names": ["secret.txt"]}), ("grep_files", {"pattern": "-", "path": "secret.txt"})]
    run = [("open_files", {"names": ["manual.txt"]}), ("grep_files", {"pattern": "attached|planted"})]
    run += [("close_files", {"names": ["manual.txt"]}), ("history_search", {"query": "kumquat"})]
    run += [("archival_memory_insert", {"content": "a note"}), ("ask", {}), ("spawn_agent", {"task": "help"})]
    site.model.script(Reply(calls=refused + run))
    session.begin("go")
    answer = [{"type": "inputText", "text": "the client's"}]
    session.peer.answer(session.peer.wait_for_request("item/tool/call"), success=True, contentItems=answer)
    assert session.end()["status"] == "completed"
    assert set(site.offered()) == {
        *("ask", "spawn_agent", "history_search", "history_read", "archival_memory_insert", "archival_memory_search"),
        *("memory_append", "memory_replace", "memory_rewrite"),
        *("open_files", "close_files", "grep_files", "semantic_search_files"),
    }
    statuses = [item["status"] for item in session.items("commandExecution", "dynamicToolCall")]
    assert statuses == ["failed"] * len(refused) + ["completed"] * len(run)
    assert site.results()[len(refused) + 1] == "manual.txt:1:the attached words"
    assert "process" not in json.dumps(site.model.requests[0].body["tools"])
    assert session.peer.refused("thread/start", tools=["read"]).kind == "forbidden"


@pytest.mark.parametrize("mode", ["read-only", "workspace-write", "danger-full-access"])
@needs_symlinks
def test_file_tools_cannot_leave_the_folder_and_nobody_is_asked(site, mode):
    session = Session(site.granted(), policy=EVERYTHING, sandbox=mode)
    outside = ["../secret.txt", str(site.root / "secret.txt"), "link.txt", "up/secret.txt", "~", "../absent"]
    made = [("write", {"path": ".git/config", "content": "x"})]
    for path in outside:
        made += [("read", {"path": path}), ("ls", {"path": path}), ("open_files", {"names": [path]})]
        made += [(tool, {"pattern": ".", "path": path}) for tool in ("grep", "grep_files")]
        made += [("write", {"path": path, "content": "x"})]
    for tool, arguments in made:
        assert "this thread can never" in use(session, tool, **arguments)["text"]
    assert SHARED in use(session, "grep", pattern=".")["text"]
    assert not use(session, "shell", command="true")["success"]
    assert session.peer.requests == []


@pytest.mark.exhaustive
def test_granted_tools_write_in_the_folder_but_never_reach_the_store(spawn, site, tmp_path):
    owners = Owners(spawn, tmp_path / "threads.db")
    Session(owners.connect("bob")).say(MARKER)
    (tmp_path / "copy.txt").hardlink_to(tmp_path / "threads.db")
    session = Session(owners.connect("alice", tools=FILE_TOOLS, folder=tmp_path))
    assert use(session, "write", path="new.txt", content=SHARED)["success"]
    assert (tmp_path / "new.txt").read_text() == SHARED
    for name in ("threads.db", "threads.db-wal", "copy.txt"):
        assert "own files" in use(session, "read", path=name)["text"]
        assert session.refused("thread/files/attach", path=name).kind == "forbidden"
    assert use(session, "grep", pattern=MARKER)["text"].startswith("No matches.")
    refusal = session.refused("turn/start", input=text_input("go"))
    assert (refusal.kind, refusal.message) == ("noModel", "the server has no model configured; ask its operator")


def test_a_command_never_leaves_the_sandbox(site):
    session = Session(site.granted("shell"), sandbox="danger-full-access")
    assert "can never leave" in use(session, "shell", command="touch ../ran", outside_sandbox_reason="please")["text"]
    assert not use(session, "shell", command="echo x > ../secret.txt && test -s ../AGENTS.md")["success"]
    assert use(session, "shell", command="cat notes.txt")["success"] == bool(sandbox.bubblewrap())
    assert session.peer.requests == []


def test_a_request_gets_what_both_the_thread_and_its_token_have(site):
    wide = Session(site.granted("read", "ls"))
    bare = Session(site.connect())

    def reads(peer, thread_id, path="notes.txt"):
        return use(Session(peer, thread_id), "read", path=path)["success"]

    assert reads(wide.peer, wide.id)
    assert not reads(bare.peer, wide.id)
    assert not reads(site.granted("ls"), wide.id)
    assert not reads(site.connect(tools=["read"], folder=site.root), wide.id, "../secret.txt")
    assert not reads(site.connect(tools=["read"], folder=site.folder / "inner"), wide.id, "../notes.txt")
    assert not reads(wide.peer, bare.id)
    assert reads(wide.peer, wide.call("thread/fork")["thread"]["id"])
    assert not reads(wide.peer, bare.peer.call("thread/fork", threadId=wide.id)["thread"]["id"])
    site.model.script(Reply(calls=[("read", {"path": "notes.txt"})]))
    Session(bare.peer, wide.id).run("go")
    assert site.granted_tools() == []
    assert not any(SHARED in each.text or "granted-rules" in each.text for each in site.model.requests)


def test_the_operator_gets_no_more_than_the_thread_was_granted(site):
    session = Session(site.owners.operator, Session(site.granted("read")).id)
    made = [("read", {"path": "notes.txt"}), ("read", {"path": "../secret.txt"}), ("shell", {"command": "touch ran"})]
    site.model.script(Reply(calls=made))
    assert session.run("go", sandboxPolicy={"type": "dangerFullAccess"})["status"] == "completed"
    assert site.granted_tools() == ["read"]
    assert [SHARED in each for each in site.results()] == [True, False, False]
    assert session.refused("thread/resume", cwd=str(site.root)).kind == "forbidden"


def test_a_sub_agent_has_its_parents_grant(site):
    session = Session(site.granted("read"), policy=EVERYTHING)
    site.model.script(Reply(calls=[("read", {"path": "notes.txt"}), ("read", {"path": "../secret.txt"})]))
    child = Session(session.peer, session.call("thread/spawn", task="look")["thread"]["id"])
    assert child.end()["status"] == "completed"
    assert [SHARED in each for each in site.results()] == [True, False]


def test_a_narrower_token_cannot_steer_a_turn(site):
    session, hold = Session(site.granted("read")), threading.Event()
    site.model.script(Reply("Working.", hold=hold))
    turn_id, bare = session.begin("go"), Session(site.connect(), session.id)
    assert bare.refused("turn/steer", input=text_input("read it"), expectedTurnId=turn_id).kind == "forbidden"
    assert bare.refused("turn/start", input=text_input("read it")).kind == "forbidden"
    hold.set()
    assert session.end()["status"] == "completed"


def test_a_flush_writes_nothing_without_the_tools(site):
    session = Session(site.connect(folder=site.folder), policy="alyx", contextWindow=200_000)
    site.model.script(Reply("ok", usage=(50_001, 1)), Reply(calls=[("write", {"path": "state.md", "content": "x"})]))
    session.run("go")
    assert session.run("Carry on")["status"] == "completed"
    assert any("skipped" in str(item.get("data")) for item in session.items("custom"))


def test_only_configured_models_can_be_named(site):
    alice = site.connect()
    assert [each["id"] for each in alice.call("model/list")["data"]] == [MODEL, "small"]
    session = Session(alice, model="small", policy={"summaryModel": MODEL})
    for named in ({"model": "dear"}, {"modelProvider": "anthropic"}, {"policy": {"summaryModel": "dear"}}):
        assert alice.refused("thread/start", **named).kind == "forbidden"
    for method in ("thread/resume", "thread/fork", "thread/settings/update"):
        assert session.refused(method, model="dear").kind == "forbidden"
    assert session.refused("thread/spawn", task="go", model="dear").kind == "forbidden"
    assert session.refused("turn/start", input=text_input("go"), model="dear").kind == "forbidden"
    assert session.refused("thread/policy/set", policy={"summaryModel": "dear"}).kind == "forbidden"
    session.run("go")
    assert [each.body["model"] for each in site.model.requests] == ["small"]


@pytest.mark.parametrize("settings", [{"model": "dear"}, {"policy": {"summaryModel": "dear"}}])
def test_an_import_brings_no_model_and_has_the_tokens_claims(site, settings):
    source = Chat(site.owners.operator, **settings)
    source.add(*turns(4))
    content = source.call("export", format="threadtree")["content"]
    alice = site.connect(f"importer of {settings}", tools=["read"], folder=site.folder)
    [thread] = alice.call("thread/import", content=content)["threads"]
    session = Session(alice, thread["id"])
    assert SHARED in use(session, "read", path="notes.txt")["text"]
    session.call("thread/policy/set", contextWindow=4_000)
    assert session.call("thread/compact")["item"]["summarizer"] == "digest"
    if "model" in settings:
        assert session.refused("turn/start", input=text_input("go")).kind == "forbidden"
    assert site.model.requests == []


@pytest.mark.exhaustive
def test_mcp_tools_are_granted_by_name_and_owners_share_no_server(site):
    claims = ["mcp__shop__about", "mcp__broken__any"]
    alice, bob = (Session(site.connect(name, tools=claims)) for name in ("alice", "bob"))
    assert alice.run("go")["status"] == "completed"
    assert site.granted_tools() == ["mcp__shop__about"]
    assert alice.hear("warning")["message"] == "The MCP server broken is not available."
    assert not use(alice, "mcp__shop__price", product="tea")["success"]
    assert len({json.loads(use(each, "mcp__shop__about")["text"])["pid"] for each in (alice, bob)}) == 2
