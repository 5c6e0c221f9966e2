"""The limits of a message, and the costliest messages within them."""

import json

import pytest

from tests.limits.raw import array, assert_too_large, custom_item, exchange, quiet_thread, request
from tests.support.stdio import ServerGone
from threadtree.protocol import limits
from threadtree.server.jsontext import MAX_NESTING

pytestmark = pytest.mark.exhaustive
TINY = b'{"role":"user","content":"a"}'
# The request, its three members, and in its params `threadId`, `items`, the item and two of its members.
AROUND_DATA = 9


def of_size(thread, size, fill=b"x"):
    room = size - len(custom_item(thread, b'""'))
    return custom_item(thread, b'"%b"' % (fill * (room // len(fill))).ljust(room))


@pytest.mark.parametrize("transport", ["stdio", "ws"])
def test_the_size_of_a_message(spawn, cap, transport):
    thread = quiet_thread(peer := cap(spawn(transport=transport)))
    assert "result" in exchange(peer, of_size(thread, limits.MESSAGE_BYTES))
    assert_too_large(exchange(peer, of_size(thread, limits.MESSAGE_BYTES + 1)), limits.MESSAGE_BYTES)
    assert "`path`" in peer.refused("thread/export", threadId=thread).message


def test_the_size_of_a_frame(spawn, cap):
    other = cap(spawn(transport="ws")).another()
    assert_too_large(exchange(other, b"x" * (2 * limits.MESSAGE_BYTES)), limits.MESSAGE_BYTES)
    with pytest.raises(ServerGone):
        exchange(other, b"x" * (2 * limits.MESSAGE_BYTES + 1))


def test_a_line_larger_than_the_memory_is_never_held(capped):
    for _ in range(1_100):
        capped.transport.write(b"x" * limits.MIB)
    assert_too_large(exchange(capped, b""), limits.MESSAGE_BYTES)


@pytest.mark.parametrize("member", [b"[]", b"0", b"{}", b'""', TINY])
def test_a_full_message_of_tiny_values(capped, member):
    data = array(member, (limits.MESSAGE_BYTES - 200) // (len(member) + 1))
    reply = exchange(capped, custom_item(quiet_thread(capped), data))
    assert_too_large(reply, limits.JSON_VALUES)
    assert reply["id"] == 1


@pytest.mark.parametrize(("member", "counts_as"), [(b"0", 1), (b"{}", 2), (b"[[[[[[[[[0]]]]]]]]]", 10)])
def test_the_count_of_values(capped, member, counts_as):
    thread, most = quiet_thread(capped), (limits.JSON_VALUES - AROUND_DATA - 1) // counts_as
    assert "result" in exchange(capped, custom_item(thread, array(member, most)))
    assert_too_large(exchange(capped, custom_item(thread, array(member, most + 1))), limits.JSON_VALUES)


def test_what_is_inside_a_string_is_not_counted(capped):
    texts = json.dumps(["ends in \\", '[{",\\",' * limits.JSON_VALUES]).encode()
    assert "result" in exchange(capped, custom_item(quiet_thread(capped), texts))


def test_a_message_of_halved_emoji(capped):
    assert "result" in exchange(capped, of_size(quiet_thread(capped), limits.MESSAGE_BYTES, rb"\ud83d"))


@pytest.mark.parametrize(
    ("method", "field", "member"),
    [("thread/items/append", "items", b"0"), ("turn/start", "input", b"{}"), ("thread/resume", "dynamicTools", b"{}")],
)
def test_as_many_mistakes_as_fit(capped, method, field, member):
    members = array(member, limits.JSON_VALUES // len(member) - 10)
    reply = exchange(capped, request(method, b'"%b":%b' % (field.encode(), members), threadId=quiet_thread(capped)))
    assert reply["error"]["data"]["kind"] == "invalidParams"


def test_values_hidden_in_the_arguments_of_many_calls(capped):
    call = b'{"type":"function_call","call_id":"c","name":"f","arguments":"%b"}' % array(b"[]", 400_000)
    reply = exchange(
        capped, request("thread/inject_items", b'"items":' + array(call, 50), threadId=quiet_thread(capped))
    )
    assert_too_large(reply, limits.JSON_VALUES)


def test_the_count_of_appended_messages(spawn, cap):
    thread = quiet_thread(peer := cap(spawn()))

    def append(messages, format="openai-chat"):
        line = request("thread/messages/append", b'"messages":' + messages, threadId=thread, format=format)
        return exchange(peer, line)

    assert_too_large(append(array(TINY, 1_000_000)), limits.JSON_VALUES)
    assert_too_large(append(array(TINY, limits.APPENDED_ITEMS + 1)), limits.APPENDED_ITEMS)
    calls = array(b'{"type":"tool_use","id":"c","name":"f","input":{}}', limits.APPENDED_ITEMS + 1)
    assert_too_large(append(b'[{"role":"assistant","content":%b}]' % calls, "anthropic"), limits.APPENDED_ITEMS)
    assert len(append(array(TINY, limits.APPENDED_ITEMS))["result"]["itemIds"]) == limits.APPENDED_ITEMS


def test_nesting(capped):
    thread, room = quiet_thread(capped), MAX_NESTING - 4
    assert "result" in exchange(capped, custom_item(thread, b"[" * room + b"]" * room))
    for levels in (room + 1, 500_000):
        assert_too_large(exchange(capped, custom_item(thread, b"[" * levels + b"]" * levels)), MAX_NESTING)


def test_the_requests_of_a_batch(capped):
    one = request("thread/loaded/list", b'"limit":1')
    replies = exchange(capped, array(one, limits.BATCH_REQUESTS))
    assert ["result" in reply for reply in replies] == [True] * limits.BATCH_REQUESTS
    assert_too_large(exchange(capped, array(one, limits.BATCH_REQUESTS + 1)), limits.BATCH_REQUESTS)


def test_the_replies_of_a_batch(capped):
    thread = quiet_thread(capped)
    item = exchange(capped, of_size(thread, 10 * limits.MIB))["result"]["leafId"]
    read = request("item/read", b'"itemId":"%b"' % item.encode(), threadId=thread)
    replies = exchange(capped, array(read, limits.BATCH_REQUESTS))
    assert ["result" in reply for reply in replies] == [True] * 7 + [False] * (limits.BATCH_REQUESTS - 7)
    assert_too_large(replies[-1], limits.BATCH_REPLY_BYTES)
