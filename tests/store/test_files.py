"""Where the database is, who may read it, and what happens when it is not as we left it."""

import contextlib
import os
import shutil
import sqlite3
import stat
import sys
from contextlib import closing

import pytest

from tests.support.talk import Talk, exchanges, user


def run_sql(db, sql, *args):
    with closing(sqlite3.connect(db)) as connection, connection:
        connection.execute(sql, args)


def overwrite(db, offset, data):
    with db.open("r+b") as file:
        file.seek(offset)
        file.write(data)


@pytest.fixture(scope="module")
def original(module_spawn):
    talk = Talk(module_spawn())
    ids = talk.say(*exchanges(2))
    talk.peer.close()
    return talk, ids


@pytest.fixture
def db(original, tmp_path):
    return shutil.copy(original[0].peer.db, tmp_path / "threads.db")


@pytest.mark.skipif(sys.platform != "linux", reason="the data folder is moved with XDG_DATA_HOME")
def test_the_default_database_is_private_and_in_the_data_folder(spawn, tmp_path):
    folder = tmp_path / "threadtree"
    assert Talk(spawn(False, env={"XDG_DATA_HOME": tmp_path})).read()["path"] == str(folder / "threadtree.db")
    modes = {path.name: stat.S_IMODE(path.stat().st_mode) for path in (folder, *folder.iterdir())}
    assert modes == {"threadtree": 0o700} | {f"threadtree.db{end}": 0o600 for end in ("", "-wal", "-shm")}


@pytest.mark.parametrize(
    ("spoil", "kind", "cause"),
    [
        (lambda db: overwrite(db, 0, b"not a database at all"), "storeCorrupt", "corrupt"),
        (lambda db: os.truncate(db, 6_000), "storeCorrupt", "corrupt"),
        (lambda db: run_sql(db, "PRAGMA application_id = 7"), "storeCorrupt", "another program"),
        (lambda db: run_sql(db, "PRAGMA user_version = 99"), "storeTooNew", "format 99"),
    ],
    ids=["overwritten", "cut short", "foreign", "newer"],
)
def test_a_file_that_cannot_be_used_is_named_and_left_alone(spawn, db, spoil, kind, cause):
    spoil(db)
    before, peer = db.read_bytes(), spawn(db)
    for method in ("thread/start", "thread/list"):
        failure = peer.refused(method)
        assert failure.kind == kind and cause in failure.message and str(db) in failure.message
    assert Talk(peer, ephemeral=True).say(user("still here"))
    assert peer.close() == 0
    assert db.read_bytes() == before


@pytest.mark.parametrize("by", ["header", "permissions"])
def test_a_read_only_database_serves_reads_and_ephemeral_forks(spawn, db, original, by):
    if by == "header":
        # SQLite only reads a file whose write version is above 2, and that binds root as well.
        overwrite(db, 18, b"\x03")
    else:
        db.chmod(0o400)
        with contextlib.suppress(PermissionError), db.open("r+b"):
            pytest.skip("file permissions do not bind this user")
    before, talk = db.read_bytes(), Talk(spawn(db), original[0].id)
    assert len(talk.call("thread/resume")["thread"]["turns"]) == 2
    assert talk.refusal("thread/name/set", name="new") == "storeReadOnly"
    fork = talk.fork(ephemeral=True)
    ids = fork.say(user("in memory"))
    assert fork.refusal("thread/persist") == "storeReadOnly"
    assert fork.ids()[1:] == original[1] + ids
    assert talk.peer.close() == 0
    assert db.read_bytes() == before


@pytest.mark.reported("claude-code-49876")
def test_a_damaged_row_is_named_and_the_rest_loads(spawn, db, original):
    ids = original[1]
    run_sql(db, "UPDATE items SET body = CAST(? AS TEXT) WHERE id = ?", b"\xff\0\0\0", ids[1])
    talk = Talk(spawn(db), original[0].id)
    assert talk.ids()[1:] == ids
    assert [item["type"] for item in talk.items()[1:]] == ["userMessage", "custom", "userMessage", "agentMessage"]
    failure = talk.peer.refused("item/read", threadId=talk.id, itemId=ids[1])
    assert (failure.kind, failure.data["itemIds"]) == ("storeCorrupt", [ids[1]])
    talk.say(user("go on"))
    assert all(text in str(talk.context()) for text in ("question 0", "answer 1", "go on"))
