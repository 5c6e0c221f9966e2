"""Many clients on one thread, and those that stop reading."""

import json
from pathlib import Path

import pytest

from tests.support.listening import commits_in, completed_ids, hear_all, stalling_peer
from tests.support.platforms import needs_sigterm
from tests.support.stdio import SERVE, ServerGone
from tests.support.talk import Talk, exchanges, user
from threadtree.protocol import limits

DELTA = "item/agentMessage/delta"


@pytest.fixture(scope="module")
def streaming(module_spawn):
    with pytest.MonkeyPatch.context() as patch:
        script = Path(__file__).with_name("streaming_server.py")
        patch.setattr("tests.support.websocket.SERVE", [SERVE[0], str(script), "serve"])
        return module_spawn(transport="ws", capabilities={"treeApi": True, "optOutNotificationMethods": [DELTA]})


def subscribed(peer, talk):
    peer.call("thread/resume", threadId=talk.id, excludeTurns=True)
    return peer


def stream(talk, pieces):
    talk.peer.send_raw(
        json.dumps({"method": "test/stream", "params": {"threadId": talk.id, "pieces": pieces}}).encode()
    )
    talk.call("thread/read")
    return "".join(pieces)


def read_deltas(peer, start, end):
    """The deltas between two offsets. Each must begin where the last one ended."""
    deltas = []
    while start < end:
        delta = peer.wait_for(DELTA)
        assert delta["offset"] == start
        deltas.append(delta["delta"])
        start += len(delta["delta"])
    return deltas


def back_up(talk):
    """Writes more than the network's buffers and the server's queue hold together."""
    return [talk.say(user(f"{n} " + "x" * 200_000))[0] for n in range(30)]


def test_many_clients_hear_the_same_while_several_write(ws_server):
    talk = Talk(ws_server)
    peers = [subscribed(ws_server.another(), talk) for _ in range(20)]
    sent = [
        (peer, peer.send("thread/messages/append", threadId=talk.id, format="openai-chat", messages=exchanges(1)))
        for peer in peers[:5] * 3
    ]
    peers.pop().kill()
    for peer, request in sent:
        peer.result(request)
    heard = [commits_in(peer.take_notifications(), talk.id) for peer in peers]
    assert len(completed_ids(heard[0])) == 30
    assert completed_ids(heard[0]) == talk.ids()[-30:]
    assert all(each == heard[0] for each in heard)


def test_a_stalled_client_delays_nobody_and_then_hears_everything(ws_server):
    talk = Talk(ws_server)
    stalled = subscribed(stalling_peer(ws_server), talk)
    ids = back_up(talk)
    live = commits_in(ws_server.take_notifications(), talk.id)
    assert completed_ids(live)[-len(ids) :] == ids
    later = Talk(ws_server)
    heard = hear_all(stalled, talk)
    assert commits_in(heard, talk.id) == live
    # The later thread's start overtook the last items, so those were not waiting in a queue.
    started = [each["params"].get("thread", {}).get("id") for each in heard].index(later.id)
    assert ids[-1] in completed_ids(heard[started:])


@pytest.mark.reported("codex-18203")
def test_twenty_thousand_deltas_with_one_client_paused_and_one_reconnecting(streaming):
    talk = Talk(streaming)
    healthy, leaving = subscribed(streaming.another(), talk), subscribed(stalling_peer(streaming), talk)
    paused = subscribed(stalling_peer(streaming), talk)
    pieces = [f"{n} 😀 " + "x" * 200 for n in range(20_000)]
    first = stream(talk, pieces[:19_000])
    leaving.kill()
    back = streaming.another()
    revision = talk.call("thread/read")["thread"]["revision"]
    (so_far,) = back.call("thread/resume", threadId=talk.id, afterRevision=revision)["openTexts"]
    rest = stream(talk, pieces[19_000:])
    whole = first + rest
    assert so_far["text"] + "".join(read_deltas(back, len(first), len(whole))) == whole
    assert "".join(read_deltas(healthy, 0, len(whole))) == whole
    merged = read_deltas(paused, 0, len(whole))
    assert "".join(merged) == whole
    assert len(merged) < 19_000


def test_text_that_streams_while_a_client_is_fed_from_the_journal_follows_the_commits(streaming):
    talk = Talk(streaming)
    stalled = subscribed(stalling_peer(streaming), talk)
    text = stream(talk, ["before "])
    ids = back_up(talk)
    text += stream(talk, ["and ", "after"])
    assert read_deltas(stalled, 0, len(text)) == ["before ", "and after"]
    assert completed_ids(stalled.notifications) == ids


@pytest.mark.reported("codex-18203")
def test_a_client_is_dropped_only_past_the_limit_and_can_resume(streaming):
    talk = Talk(streaming)
    patient, stalled = subscribed(stalling_peer(streaming), talk), subscribed(stalling_peer(streaming), talk)
    pieces = ["x" * (limits.UNREAD_BYTES // 64)] * 64
    text = stream(talk, pieces)
    assert "".join(read_deltas(patient, 0, len(text))) == text
    patient.close()
    text += stream(talk, pieces)
    with pytest.raises(ServerGone):
        read_deltas(stalled, 0, len(text))
    assert streaming.another().call("thread/resume", threadId=talk.id)["openTexts"][0]["text"] == text


@needs_sigterm
def test_sigterm_ends_a_server_that_has_a_stalled_client(spawn):
    peer = spawn(transport="ws")
    talk = Talk(peer)
    subscribed(stalling_peer(peer), talk)
    back_up(talk)
    assert peer.close() == 0
    assert len(peer.stderr.splitlines()) == 1
