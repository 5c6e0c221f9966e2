"""Catching up, in orders of events that the real server cannot be made to produce on cue."""

import pytest

from threadtree.client.subscriptions import Subscriptions

DELTA = "item/agentMessage/delta"
ABOUT = {"threadId": "t", "turnId": "u"}
STARTED = {**ABOUT, "revision": 2, "sequence": 0, "item": {"id": "i"}}


@pytest.fixture
def following():
    heard = []
    subscriptions = Subscriptions(lambda method, params: heard.append((method, params)))
    subscriptions.answered("thread/start", {}, {"thread": {"id": "t", "revision": 1}})
    return subscriptions, heard


def delta(text, offset):
    return DELTA, {**ABOUT, "itemId": "i", "delta": text, "offset": offset}


def resumed(text=None, missed=()):
    texts = [{"itemId": "i", "method": DELTA, "index": None, "text": text}] if text else []
    return {"thread": {"id": "t"}, "missed": [{"method": m, "params": p} for m, p in missed], "openTexts": texts}


def test_only_the_unheard_part_of_a_text_is_told(following):
    subscriptions, heard = following
    subscriptions.hear("item/started", STARTED)
    subscriptions.hear(*delta("a🌳", 0))
    assert subscriptions.to_resume() == [{"threadId": "t", "afterRevision": 1}]
    subscriptions.resumed(resumed("a🌳bc", [("item/started", STARTED)]))
    subscriptions.hear(*delta("b", 2))
    subscriptions.hear(*delta("cd", 3))
    assert heard == [("item/started", STARTED), delta("a🌳", 0), delta("bc", 2), delta("d", 4)]


def test_an_open_text_waits_for_its_item(following):
    subscriptions, heard = following
    subscriptions.to_resume()
    subscriptions.resumed(resumed("ab"))
    subscriptions.hear("item/started", STARTED)
    assert heard == [("item/started", STARTED), delta("ab", 0)]


def test_a_broadcast_ahead_of_the_catch_up_hides_nothing(following):
    subscriptions, heard = following
    named = ("thread/name/updated", {"threadId": "t", "revision": 3, "sequence": 0})
    subscriptions.to_resume()
    subscriptions.hear(*named)
    subscriptions.resumed(resumed(missed=[("item/started", STARTED), named]))
    assert heard == [("item/started", STARTED), named]


def test_a_thread_that_was_left_is_not_resumed(following):
    subscriptions, _ = following
    subscriptions.answered("thread/unsubscribe", {"threadId": "t"}, {"status": "unsubscribed"})
    assert subscriptions.to_resume() == []
