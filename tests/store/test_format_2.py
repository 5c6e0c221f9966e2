"""The upgrade from format 1, whose index has terminal codes in it and whose deletes left labels behind."""

import json
import shutil
from pathlib import Path

import pytest

from tests.store.test_files import overwrite
from tests.store.test_released_formats import FIXTURES, found, released  # noqa: F401
from tests.support.stored import RUINED, opened, query, stored_bytes
from tests.support.talk import Talk
from threadtree.server.cli import main

# ruff: noqa: F811
PLAIN, COLOURED = "Those are tomatoes.", "\x1b[31mzq7failed9\x1b[0m"
EXPECTED = json.loads((FIXTURES / "format_1.json").read_bytes())
THREADS = EXPECTED["threads"]


@pytest.fixture
def format():
    return 1


@pytest.fixture
def db(released):
    return released.db


def format_of(db):
    return query(db, "PRAGMA user_version" if isinstance(db, Path) else "SELECT max(format) FROM formats")[0][0]


def colour(db):
    """Changes an answer, and indexes it as format 1 does. The two texts have one length. Returns the item's id."""
    with opened(db) as run:
        [(item_id, number)] = run(
            "SELECT i.id, p.id FROM items i JOIN passages p USING (tree_id, segment, depth) WHERE body LIKE ?",
            f"%{PLAIN}%",
        )
        escaped = COLOURED.replace("\x1b", "\\u001b")
        run("UPDATE items SET body = replace(body, ?, ?) WHERE id = ?", PLAIN, escaped, item_id)
        if isinstance(db, Path):
            run("INSERT INTO words (words, rowid, text) VALUES ('delete', ?, ?)", number, PLAIN)
            run("INSERT INTO words (rowid, text) VALUES (?, ?)", number, COLOURED)
        else:
            run("UPDATE words SET lexemes = to_tsvector('stems', '31mzq7failed9 0m') WHERE passage_id = ?", number)
    return item_id


def leave_label(db):
    events = '[["labelled","gone","zq7label9"]]'
    query(db, "UPDATE commits SET events = ? WHERE thread_id = ? AND revision = 1", events, THREADS["fork"])


def delete_all(peer):
    for (thread_id,) in query(peer.db, "SELECT id FROM threads"):
        peer.call("thread/delete", threadId=thread_id)


def test_the_upgrade_mends_the_index_and_erases_what_deletes_left(db, spawn):
    item_id, vectors = colour(db), query(db, "SELECT count(*) FROM vectors")[0][0]
    leave_label(db)
    assert main(["db", "check", "--db", str(db)]) == 8
    assert format_of(db) == 1
    peer = spawn(db)
    assert (found(peer, "zq7failed9"), found(peer, "31mzq7failed9")) == ([item_id], [])
    assert {text: sorted(found(peer, text)) for text in EXPECTED["searches"]} == EXPECTED["searches"]
    peer.close()
    assert (format_of(db), query(db, "SELECT count(*) FROM vectors")) == (2, [(vectors - 1,)])
    assert b"zq7label9" not in stored_bytes(db)
    assert main(["db", "check", "--db", str(db)]) == 0
    delete_all(spawn(db))
    assert b"zq7failed9" not in stored_bytes(db)


@pytest.mark.exhaustive
def test_a_copy_of_format_1_is_in_format_2_and_leaves_its_source(db, spawn, tmp_path_factory):
    item_id, target = colour(db), tmp_path_factory.mktemp("copy") / "threads.db"
    leave_label(db)
    assert main(["db", "copy", str(db), str(target)]) == 0
    assert (format_of(db), format_of(target)) == (1, 2)
    assert b"zq7label9" not in stored_bytes(target)
    assert found(spawn(target), "zq7failed9") == [item_id]


def test_an_index_that_cannot_be_opened_does_not_stop_the_upgrade(file, spawn):
    query(file, RUINED.format("words"))
    peer = spawn(file)
    assert {text: sorted(found(peer, text)) for text in EXPECTED["searches"]} == EXPECTED["searches"]


def test_a_message_that_format_1_stored_without_its_text_is_found(db, spawn):
    record = {"type": "attachment", "attachment": {"type": "queued_command", "prompt": "zq7typed9"}}
    [(item_id, body)] = query(db, "SELECT id, body FROM items WHERE body LIKE ?", f"%{PLAIN}%")
    item = {key: value for key, value in json.loads(body).items() if key in ("id", "parentId", "turnId")}
    item |= {"type": "custom", "customType": "claude-code/attachment", "data": record}
    query(db, "UPDATE items SET type = 'custom', body = ? WHERE id = ?", json.dumps(item), item_id)
    place = "(tree_id, segment, depth) IN (SELECT tree_id, segment, depth FROM items WHERE id = ?)"
    query(db, f"DELETE FROM passages WHERE {place}", item_id)
    assert found(spawn(db), "zq7typed9") == [item_id]


def test_a_clients_trim_from_format_1_is_kept_by_a_fork(db, spawn):
    talk = Talk(spawn(db), THREADS["fork"])
    [trim] = [item for item in talk.items() if item.get("action") == "trim" and not item.get("reason")]
    fork = talk.fork(itemId=trim["parentId"], keepEdits=True)
    assert trim["replacements"] in [item.get("replacements") for item in fork.items()]


@pytest.fixture
def file(tmp_path):
    return shutil.copyfile(FIXTURES / "format_1.db", tmp_path / "threads.db")


def test_a_read_only_file_is_read_as_it_is(file, spawn):
    overwrite(file, 18, b"\x03")  # SQLite only reads a file whose write version is above 2.
    before, talk = file.read_bytes(), Talk(spawn(file), THREADS["main"])
    assert talk.context() and found(talk.peer, "trellis")
    assert talk.refusal("thread/name/set", name="new") == "storeReadOnly"
    talk.peer.close()
    assert file.read_bytes() == before
