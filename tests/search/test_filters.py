"""Filters, pages and ranking: what is outside a search's scope has no say, and tool output buries no message."""

import json
from datetime import UTC, datetime

import pytest

from tests.support import claude_code_files as claude
from tests.support.chat import calls, prose
from tests.support.talk import Talk, assistant, user
from tests.support.topics import topics_endpoint
from threadtree.server.dates import since_of, until_of

THEN = int(datetime(2024, 3, 14, 12, tzinfo=UTC).timestamp())


@pytest.fixture(scope="module")
def peer(module_spawn):
    with topics_endpoint() as (options, _):
        yield module_spawn(**options)


@pytest.fixture(scope="module")
def plain(module_spawn):
    """A server without embeddings."""
    return module_spawn()


def test_filters_hold_for_items_by_words_and_meaning_and_for_threads(peer, tmp_path):
    lines = claude.chained(claude.user("an old otter"), cwd="C:\\work\\river", timestamp="2024-03-14T12:00:00Z")
    (file := tmp_path / "old.jsonl").write_text("\n".join(map(json.dumps, lines)))
    peer.call("thread/import", path=str(file))
    inside, beside = Talk(peer, cwd=str(tmp_path / "app" / "ui")), Talk(peer, cwd=str(tmp_path / "apple"))
    inside.say(user("an inner otter"))
    beside.say(user("Well?"), assistant("an outer otter"))
    for filters, wanted in [
        ({}, "inner old outer"),
        ({"cwd": f"{tmp_path}/app/"}, "inner"),
        ({"cwd": f"{tmp_path}/app%"}, ""),
        ({"cwd": tmp_path.anchor}, "inner old outer" if tmp_path.drive == "C:" else "inner outer"),
        ({"cwd": "C:/work"}, "old"),
        ({"cwd": "c:\\Work"}, "old"),
        ({"since": THEN, "until": THEN + 1}, "old"),
        ({"until": THEN}, ""),
        ({"until": 0}, ""),
        ({"since": THEN + 1, "until": 2**53 - 1}, "inner outer"),
        ({"sources": ["claude-code", "pi"]}, "old"),
        ({"sources": ["threadtree"], "types": ["userMessage"]}, "inner"),
    ]:
        hits = peer.call("item/search", query="otter", **filters)["data"]
        for results in (hits, peer.pages("thread/search", searchTerm="otter", **filters)):
            assert sorted(each["snippet"].split()[1] for each in results if each["matches"]) == wanted.split(), filters
        assert not filters or all(hit["matches"] or hit["snippet"] == "Well?" for hit in hits)
    found = peer.call("item/search", query="otter", sources=["claude-code"])
    [hit] = found["data"]
    assert (found["method"], hit["createdAt"], hit["cwd"]) == ("hybrid", THEN, "C:\\work\\river")
    assert (hit["source"], hit["threadTitle"]) == ("claude-code", "an old otter")


@pytest.mark.parametrize("filters", [{"cwd": "here"}, {"types": ["gossip"]}, {"cursor": "junk"}])
def test_a_bad_filter_is_named(plain, filters):
    assert next(iter(filters)) in plain.refused("item/search", query="otter", **filters).message


def test_pages_give_each_hit_once_and_in_order(plain):
    for ephemeral in (False, True):
        Talk(plain, ephemeral=ephemeral).say(*(user(f"puffin {prose(n % 3)}") for n in range(7)))
        whole = plain.call("item/search", query="puffin")
        assert (len(whole["data"]), whole["nextCursor"]) == (14 if ephemeral else 7, None)
        assert plain.pages("item/search", query="puffin", limit=3) == whole["data"]


def test_scores_do_not_depend_on_what_is_out_of_scope(plain, tmp_path):
    talk = Talk(plain, cwd=str(tmp_path))
    talk.say(*map(user, ["quail quail quail raven", "quail raven raven", f"quail {prose(40)}", "no bird"]))

    def searches():
        scopes = ({"threadId": talk.id}, {"cwd": str(tmp_path)})
        return [plain.call("item/search", query="quail raven", **scope)["data"] for scope in scopes]

    before = searches()
    Talk(plain).say(*(user(f"raven {prose(n)}") for n in range(100)))
    assert searches() == before
    assert len({hit["score"] for hit in before[0]}) == 3


@pytest.mark.parametrize("outputs", [60, pytest.param(4_500, marks=pytest.mark.exhaustive)])
def test_a_message_is_not_buried_by_newer_tool_output(plain, outputs):
    word, talk, noisy = f"stoat{outputs}", Talk(plain), Talk(plain)
    [said] = talk.say(user(f"{prose(60)} the {word} failed {prose(60)}"))
    for _ in range(outputs // 60):
        noisy.say(*calls(*[("fetch", {}, f"{word} failed, {word} failed")] * 60))
    for query in (word, f"{word} failed", f'"{word} failed"'):
        assert said in [hit["itemId"] for hit in plain.call("item/search", query=query, limit=5)["data"]]
        assert plain.call("item/search", query=query, types=["userMessage"])["data"][0]["itemId"] == said


@pytest.mark.parametrize(
    ("text", "start", "end"),
    [
        ("2026-03-14", "2026-03-14", "2026-03-15"),
        ("2025/12", "2025-12-01", "2026-01-01"),
        ("2024", "2024-01-01", "2025-01-01"),
        ("Mar 14", "2026-03-14", "2026-03-15"),
        ("3 December", "2025-12-03", "2025-12-04"),
        ("february", "2026-02-01", "2026-03-01"),
        ("March 14, 2025", "2025-03-14", "2025-03-15"),
        ("Yesterday", "2026-03-17", "2026-03-18"),
        ("monday", "2026-03-16", "2026-03-17"),
        ("last wednesday", "2026-03-11", "2026-03-12"),
        ("3d", "2026-03-15 10:00", None),
        ("2 weeks ago", "2026-03-04 10:00", None),
        ("an hour ago", "2026-03-18 09:00", None),
        ("last week", "2026-03-11 10:00", None),
        ("2026-03-14 09:30", "2026-03-14 09:30", None),
        ("2026-03-14T09:30:00Z", "2026-03-14 09:30+00:00", None),
    ],
)
def test_a_date_is_read_as_people_type_it(text, start, end):
    now = datetime(2026, 3, 18, 10)
    wanted = [datetime.fromisoformat(each).timestamp() for each in (start, end or start)]
    assert [since_of(text, now), until_of(text, now)] == wanted


@pytest.mark.parametrize("text", ["", "03/04/2026", "2026-02-30", "3m", "9" * 30 + "d"])
def test_what_is_no_date_or_could_be_two_is_refused(text):
    with pytest.raises(ValueError, match="is not a date"):
        since_of(text)
