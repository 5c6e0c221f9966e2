"""A deleted thread leaves nothing in the word index, unless a fork reaches it."""

import time
from pathlib import Path

import pytest

from tests.support.chat import calls, prose
from tests.support.owners import Owners
from tests.support.stdio import DEADLINE_SECONDS
from tests.support.stored import opened, query, stored_bytes, wear
from tests.support.talk import Talk, assistant, user
from threadtree.server.cli import main
from threadtree.server.store.sqlite.withdrawal import MAX_IN_ONE_COMMIT
from threadtree.server.store.sqlite.words import SHARD_WORDS

# Each is its own stem, and starts unlike any other, so that the index stores it whole.
SHARED, KEPT, OWN = "xq7shar3d", "vq7k3pt", ["zq7said9", "yq7argum3nt9", "wq7r3sult9", "龘靐"]


def indexed_among(db, words):
    with opened(db) as run:
        if not isinstance(db, Path):
            held = " ".join(text for (text,) in run("SELECT CAST(lexemes AS TEXT) FROM passage_words"))
            return [word for word in words if (word if word.isascii() else word.encode().hex()) in held]
        shards = [f"words_{shard}" for (shard,) in run("SELECT shard FROM shards")]
        for shard in shards:
            run(f"INSERT INTO {shard} ({shard}) VALUES ('integrity-check')")
        return [word for word in words if any(run(f"SELECT 1 FROM {shard}(?)", word) for shard in shards)]


def test_a_delete_erases_what_no_fork_reaches(spawn):
    peer = spawn()
    talk, bystander = Talk(peer), Talk(peer)
    bystander.say(user(KEPT))
    talk.say(user(SHARED), assistant("Yes."))
    fork = talk.fork()
    talk.say(user(f"{OWN[0]} {OWN[3]}"), *calls(("fetch", {"url": OWN[1]}, f"{prose(20_000)} {OWN[2]}")))

    def check(*left):
        words = [SHARED, KEPT, *OWN]
        assert [word for word in words if peer.call("item/search", query=word)["data"]] == list(left)
        assert [word for word in words if peer.call("thread/search", searchTerm=word)["data"]] == list(left)
        stored = stored_bytes(peer.db)
        assert [word for word in words if word.encode() in stored] == list(left)
        assert indexed_among(peer.db, words) == list(left)

    check(SHARED, KEPT, *OWN)
    talk.call("thread/delete")
    check(SHARED, KEPT)
    # This takes a position that the delete freed.
    fork.say(user(OWN[0]))
    check(SHARED, KEPT, OWN[0])
    fork.call("thread/delete")
    check(KEPT)


@pytest.mark.exhaustive
@pytest.mark.sqlite_only
def test_a_long_read_delays_only_the_emptying_of_the_log(spawn):
    talk = Talk(spawn())
    talk.say(user(SHARED))
    log = Path(f"{talk.peer.db}-wal")
    with opened(talk.peer.db) as run:
        run("BEGIN")
        run("SELECT * FROM threads")
        talk.call("thread/delete")
        assert SHARED.encode() in log.read_bytes()
    deadline = time.monotonic() + DEADLINE_SECONDS
    while SHARED.encode() in stored_bytes(talk.peer.db):
        assert time.monotonic() < deadline
        talk.peer.call("thread/list")


@pytest.mark.exhaustive
@pytest.mark.sqlite_only
def test_a_delete_rewrites_only_the_shards_that_held_its_words(spawn):
    peer = spawn()
    large, gone, kept = Talk(peer), Talk(peer), Talk(peer)
    ids = large.say(user(KEPT), *calls(("fetch", {}, "a b c d e " * (SHARD_WORDS // 5))), user(f"{KEPT} again"))
    large.call("item/search", query=KEPT)
    gone.say(user(SHARED))
    ids += kept.say(user(f"{KEPT} {KEPT} twice"))
    before = peer.call("item/search", query=KEPT, scope="all")["data"]
    first_shard = query(peer.db, "SELECT * FROM words_1_data")
    assert query(peer.db, "SELECT shard FROM shards") == [(1,), (2,)]
    gone.call("thread/delete")
    assert SHARED.encode() not in stored_bytes(peer.db)
    assert query(peer.db, "SELECT * FROM words_1_data") == first_shard
    found = [hit["itemId"] for hit in peer.call("item/search", query=KEPT)["data"]]
    assert (found, set(found)) == ([hit["itemId"] for hit in before], {ids[0], *ids[2:]})
    large.call("thread/delete")
    assert query(peer.db, "SELECT shard FROM shards") == [(2,)]
    assert main(["db", "check", "--db", str(peer.db)]) == 0


@pytest.mark.sqlite_only
def test_no_number_of_deletes_wears_the_index_out(spawn):
    owners = Owners(spawn)
    peer = owners.connect("ann")
    [kept, _] = Talk(peer).say(user(KEPT), assistant(" ".join(f"w{n}" for n in range(1_500))))
    peer.call("item/search", query=KEPT)
    for table in ("words_1", "words_owned_1"):
        wear(peer.db, table, 990)
    for _ in range(15):
        [said] = (gone := Talk(peer)).say(user(f"{SHARED} {KEPT}"))
        for each in (peer, owners.operator):
            assert {hit["itemId"] for hit in each.call("item/search", query=KEPT)["data"]} == {kept, said}
        gone.call("thread/delete")
        assert SHARED.encode() not in stored_bytes(peer.db)
    assert main(["db", "check", "--db", str(peer.db)]) == 0


@pytest.mark.exhaustive
@pytest.mark.sqlite_only
def test_a_worn_shard_keeps_its_place_among_the_others(spawn):
    peer = spawn()
    gone, kept = Talk(peer), Talk(peer)
    gone.say(user(SHARED))
    peer.call("item/search", query=SHARED)
    kept.say(user(KEPT), *calls(("fetch", {}, "a b c d e " * (SHARD_WORDS // 5))))
    for _ in range(2):
        peer.call("item/search", query=KEPT)
        kept.say(user(KEPT))
    peer.call("item/search", query=KEPT)
    _, *others = query(peer.db, "SELECT passage_id, shard FROM shard_passages ORDER BY passage_id")
    assert {shard for _, shard in others} == {1, 2}
    wear(peer.db, "words_1", 990)
    gone.call("thread/delete")
    assert query(peer.db, "SELECT passage_id, shard FROM shard_passages ORDER BY passage_id") == others
    assert query(peer.db, "SELECT length(block) < 1000 FROM words_1_data WHERE id = 10") == [(1,)]
    assert main(["db", "check", "--db", str(peer.db)]) == 0


def said_at_length(talk, word):
    """More passages than one commit takes out of the index. Gives the ids."""
    ids = talk.say(
        *(user(f"{word} number {n}") for n in range(MAX_IN_ONE_COMMIT + 100)), user(f"{prose(9_000)} {word}")
    )
    talk.call("item/search", query=word)
    return ids


@pytest.mark.exhaustive
@pytest.mark.parametrize("shares_a_shard", [True, False])
def test_a_large_delete_erases_what_no_fork_reaches(spawn, shares_a_shard):
    talk = Talk(peer := spawn())
    if shares_a_shard:
        talk.say(user(KEPT), assistant("Yes."))
        talk.fork()
    said_at_length(talk, SHARED)
    talk.call("thread/delete")
    left = [KEPT] * shares_a_shard
    assert [word for word in (SHARED, KEPT) if word.encode() in stored_bytes(peer.db)] == left
    assert indexed_among(peer.db, [SHARED, KEPT]) == left
    assert query(peer.db, "SELECT * FROM index_queue") == []
    assert main(["db", "check", "--db", str(peer.db)]) == 0


@pytest.mark.exhaustive
@pytest.mark.sqlite_only
@pytest.mark.parametrize("fails_at", ["passages WHEN old.id = 50", "threads"])
def test_a_large_delete_that_is_cut_short_loses_nothing_and_hides_nothing_from_the_next(spawn, fails_at):
    """A failing commit leaves what a kill at that point would."""
    peer = spawn()
    kept, talk = Talk(peer), Talk(peer)
    kept.say(user(KEPT))
    kept.call("item/search", query=KEPT)
    said_at_length(talk, SHARED)
    passages = "SELECT segment, depth, start FROM passages ORDER BY tree_id, segment, depth, start"
    before = query(peer.db, passages)
    with opened(peer.db) as run:
        run(f"CREATE TRIGGER fail BEFORE DELETE ON {fails_at} BEGIN SELECT raise(ABORT, 'cut short'); END")
    assert talk.refusal("thread/delete")
    peer.close()
    with opened(peer.db) as run:
        run("DROP TRIGGER fail")
    assert query(peer.db, "SELECT 1 FROM passages WHERE id BETWEEN 500 AND 1000") == []
    assert main(["db", "check", "--db", str(peer.db)]) == 0

    again = spawn(db=peer.db)
    assert again.call("item/search", query=f"{SHARED} 777")["data"]
    assert query(peer.db, passages) == before
    again.call("thread/delete", threadId=talk.id)
    assert SHARED.encode() not in stored_bytes(peer.db)
    assert indexed_among(peer.db, [SHARED, KEPT]) == [KEPT]
    assert main(["db", "check", "--db", str(peer.db)]) == 0
