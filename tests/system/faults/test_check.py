"""`threadtree db check` passes a sound store, and names each kind of damage, in both databases."""

import json
import re
import shutil
import sqlite3
from contextlib import closing

import pytest

from tests.support.stored import RUINED, opened, query
from tests.support.talk import Talk, assistant, exchanges, result, user
from threadtree.server.cli import main

LAST = "(SELECT id FROM items WHERE body LIKE '%answer 2%')"
DAMAGE = [
    ("segment", "at every depth", "DELETE FROM items WHERE body LIKE '%question 1%'"),
    ("segment", "outside its segment", "UPDATE segments SET last_depth = last_depth - 1"),
    ("segment", "does not grow from", "UPDATE segments SET parent = segment WHERE parent IS NOT NULL"),
    ("segment", "{item} names the parent other", f"UPDATE items SET parent_id = 'other' WHERE id = {LAST}"),
    ("item", "{item} cannot be read", f"UPDATE items SET body = '[' WHERE id = {LAST}"),
    ("item", "{item} cannot be read", f"UPDATE items SET native = '[' WHERE id = {LAST}"),
    ("item", "{item} cannot be read", f"UPDATE items SET refs = '7' WHERE id = {LAST}"),
    ("item", "{item} has the type agentMessage", f"UPDATE items SET type = 'custom' WHERE id = {LAST}"),
    ("item", "{item} is open in one", f"UPDATE items SET completed_at_ms = NULL WHERE id = {LAST}"),
    ("blob", "which is missing", "DELETE FROM blobs"),
    ("blob", "does not have that hash", "UPDATE blobs SET content = content || '!'"),
    ("blob", "no item uses the blob spare", "INSERT INTO blobs SELECT DISTINCT tree_id, 'spare', '' FROM blobs"),
    ("step", "{item} is in a step", f"UPDATE items SET step_depth = depth + 1 WHERE id = {LAST}"),
    ("step", "in no thread's unsettled step", "UPDATE threads SET open_depth = NULL"),
    ("step", "where none begins", "UPDATE threads SET open_depth = 99"),
    ("step", "second root", "UPDATE segments SET parent = NULL"),
    ("step", "a branch starts inside", "UPDATE items SET step_depth = 0 WHERE segment = 2"),
    ("step", "fork is inside a step", "UPDATE items SET step_depth = 0 WHERE segment = 1"),
    ("step", "follows the unsettled step", "UPDATE threads SET open_depth = 0, leaf_segment = 1"),
    ("step", "share the open turn x", "UPDATE threads SET open_turn_id = 'x'"),
    ("turn", "{item} is in the turn", "DELETE FROM turns"),
    ("turn", "does not begin", "UPDATE turns SET depth = depth + 100"),
    ("turn", "does not end", "UPDATE turns SET last_depth = 99"),
    ("turn", "unknown status lost", "UPDATE turns SET status = 'lost'"),
    ("turn", "missing or has ended", "UPDATE turns SET status = 'completed'"),
    ("mark", "disagrees with its marks on branchSummary", "DELETE FROM marks WHERE key = 'branchSummary'"),
    ("mark", "is on no item", "UPDATE marks SET depth = depth + 100"),
    ("leaf", "thread {thread} should be item other", "UPDATE threads SET leaf_id = 'other'"),
    ("leaf", "thread {thread}", "UPDATE threads SET leaf_segment = 99"),
    ("head", "thread {thread}", "UPDATE heads SET depth = 99"),
    ("label", "item other", "UPDATE labels SET item_id = 'other'"),
    ("journal", "thread {thread}", "DELETE FROM commits WHERE revision = 2"),
    ("journal", "thread {thread}", "UPDATE threads SET revision = revision + 1"),
    ("journal", "thread {thread} cannot be read", "UPDATE commits SET events = '7'"),
    ("search", "{item} does not have the passages", "UPDATE passages SET start = 1"),
    ("search", "is of no item", "UPDATE passages SET depth = 99"),
    ("search", "waits to be indexed", "INSERT INTO index_queue SELECT tree_id, 1, 99 FROM labels"),
    (
        "search",
        "not in the word index",
        "INSERT INTO passages SELECT 999, tree_id, 1, 1, 'a', 'a', 0, 1, 0, '' FROM labels",
    ),
    ("search", "embedding is of passage 999", "INSERT INTO vectors SELECT 999, 'm', tree_id, ?, ? FROM labels"),
    ("unreachable", "no thread reaches", "DELETE FROM threads WHERE forked_from_id IS NOT NULL"),
    ("unreachable", "commits has rows of thread {thread}", "DELETE FROM threads"),
    ("unreachable", "heads has rows of thread {thread}", "DELETE FROM threads"),
    ("unreachable", "request key once", "DELETE FROM threads"),
    ("unreachable", "keeps the label of an item", """UPDATE commits SET events = '[["labelled","gone","x"]]'"""),
    ("unreachable", "keeps its error", "UPDATE turns SET last_segment = 0, error = '{}'"),
    ("unreachable", "mail has rows", "INSERT INTO mail SELECT tree_id, 'gone', 'm', 1, NULL FROM labels"),
]
FILE_DAMAGE = [
    ("search", "the word index has passage 999", "INSERT INTO words_1 (rowid, other) VALUES (999, 'left')"),
    ("search", "shard 1 of the word index is missing", "DROP TABLE words_1"),
    ("search", "lacks some of its passages", "INSERT INTO words_1 (words_1) VALUES ('delete-all')"),
    ("search", "does not have the size", "UPDATE shards SET words = 1"),
    ("search", "is not where the word index looks", "DELETE FROM shard_trees"),
    ("database", "is not UTF-8", "UPDATE labels SET label = CAST(x'ff' AS TEXT)"),
    ("database", "not a whole number", "UPDATE threads SET revision = 'many'"),
    ("database", "the table labels is missing", "DROP TABLE labels"),
    (
        "database",
        "missing from index turns_by_id",
        "UPDATE sqlite_master SET sql = replace(sql, 'id, id)', 'id, status)') WHERE name = 'turns_by_id'",
    ),
]


@pytest.fixture(scope="module")
def sound(module_spawn, tmp_path_factory):
    """A store with a row in nearly every table, and the ids that the faults should name."""
    peer = module_spawn(tmp_path_factory.mktemp("sound") / "threads.db")
    talk = Talk(peer)
    ids = talk.say(*exchanges(3), user("long " * 2_000), assistant(None, "a"), result("a", "done"), requestKey="once")
    talk.call("item/label/set", itemId=ids[0], label="first")
    talk.call("thread/navigate", itemId=ids[1], summarize=True, summary="It went elsewhere.")
    talk.fork(itemId=ids[3]).say(user("on a fork"), assistant(None, "waiting"))
    gone = talk.fork()
    gone.say(user("gone " * 2_000))
    assert peer.call("item/search", query="question", scope="all")["data"]
    gone.call("thread/delete", requestKey="kept")
    assert peer.close() == 0
    return peer.db, {"thread": talk.id, "item": ids[5]}


@pytest.fixture
def db(sound, tmp_path):
    return shutil.copy(sound[0], tmp_path / "copy.db")


@pytest.fixture
def check(capsys):
    def run(db):
        capsys.readouterr()
        status = main(["db", "check", "--db", str(db), "--json"])
        return status, json.loads(capsys.readouterr().out)

    return run


def assert_found(checked, kind, words):
    status, report = checked
    assert (status, report["ok"]) == (8, False)
    assert any(fault["kind"] == kind and words in fault["message"] for fault in report["faults"]), report["faults"]


def test_a_sound_store_passes_and_is_not_changed(db, check, capsys):
    before = db.read_bytes()
    status, report = check(db)
    assert (status, report["faults"], report["complete"], report["rows"]["threads"]) == (0, [], True, 2)
    assert main(["db", "check", "--db", str(db)]) == 0
    assert "no faults" in capsys.readouterr().out
    assert (db.read_bytes(), list(db.parent.iterdir())) == (before, [db])


@pytest.mark.exhaustive
def test_a_shard_that_cannot_be_opened_is_named_and_a_copy_has_a_sound_one(db, check, tmp_path):
    with opened(db) as run:
        run(RUINED.format("words_1"))
    status, report = check(db)
    # A newer SQLite finds it in its own check of the file.
    assert status == 8 and re.search(r"shard 1 .* cannot be opened|words_1", report["faults"][0]["message"])
    assert main(["db", "copy", str(db), str(copy := tmp_path / "mended.db")]) == 0
    assert check(copy)[0] == 0


@pytest.mark.exhaustive
@pytest.mark.parametrize(("kind", "words", "sql"), DAMAGE + FILE_DAMAGE)
def test_damage_is_named(sound, db, check, kind, words, sql):
    with opened(db) as run:
        run("PRAGMA writable_schema = ON")
        run(sql, *[b""] * sql.count("?"))
    assert_found(check(db), kind, words.format(**sound[1]))


@pytest.mark.exhaustive
def test_damage_is_named_in_postgres(sound, check, postgres):
    # One of each kind: every query runs each time, and the cases above say what each one finds.
    for kind, words, sql in [(None, "", ""), *{case[0]: case for case in DAMAGE}.values()]:
        url = postgres.new_database()
        assert main(["db", "copy", str(sound[0]), url]) == 0
        if kind:
            query(url, sql, *[b""] * sql.count("?"))
            assert_found(check(url), kind, words.format(**sound[1]))
        else:
            assert check(url)[0] == 0


@pytest.mark.parametrize("kept", [0, 8_192])
def test_overwritten_pages_are_found(db, check, kept):
    content = db.read_bytes()
    db.write_bytes(content[:kept].ljust(len(content), b"\xff"))
    status, report = check(db)
    assert (status, report["complete"], list(report["counts"])) == (8, False, ["database"])


def test_every_fault_is_counted_and_a_hundred_of_a_kind_are_named(db, check):
    with closing(sqlite3.connect(db)) as connection, connection:
        connection.executemany("INSERT INTO labels VALUES (1, ?, '')", [(str(n),) for n in range(250)])
    report = check(db)[1]
    assert (report["counts"], len(report["faults"])) == ({"label": 250}, 100)


def test_a_missing_database_is_not_created(tmp_path, capsys):
    assert main(["db", "check", "--db", str(tmp_path / "none.db")]) == 3
    assert "no Threadtree database" in capsys.readouterr().err
    assert not list(tmp_path.iterdir())


def test_a_long_text_that_settling_replaces_is_freed_unless_another_item_has_it(server):
    talk, shared = Talk(server), "shared " * 2_000
    talk.say(user(shared))
    for number, draft in enumerate([shared, "draft " * 2_000]):
        item = {"type": "dynamicToolCall", "id": f"call-{number}", "tool": "look", "arguments": {}}
        so_far = [{"type": "inputText", "text": draft}]
        talk.call("thread/items/append", items=[item | {"contentItems": so_far, "status": "inProgress"}])
        talk.call("thread/items/append", items=[item | {"contentItems": [], "status": "completed"}])
    sql = "SELECT content FROM blobs b JOIN threads t ON t.tree_id = b.tree_id WHERE t.id = ?"
    assert query(server.db, sql, talk.id) == [(shared,)]
