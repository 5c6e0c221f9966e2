"""Nothing that a client writes makes a healthy store answer `storeCorrupt`."""

import json

import pytest

from tests.support import pi_files as pi
from threadtree.server.jsontext import MAX_NESTING

DAMAGED = "threadtree/damaged"


def start(server, **params):
    return server.call("thread/start", **params)["thread"]["id"]


def read_each(server, thread_id):
    listed = [entry["item"] for entry in server.call("thread/items/list", threadId=thread_id)["data"]]
    return listed, [server.call("item/read", threadId=thread_id, itemId=item["id"])["item"] for item in listed]


def test_the_stand_ins_type_cannot_be_appended(server):
    items = [{"type": "custom", "customType": DAMAGED}]
    error = server.refused("thread/items/append", threadId=start(server), items=items)
    assert error.kind == "invalidParams" and "reserved" in error.message


def test_an_imported_stand_in_is_read_like_any_item(server, tmp_path):
    entry = {"type": "custom", "customType": DAMAGED, "data": {"type": "custom"}}
    (path := tmp_path / "session.jsonl").write_bytes(b"".join(pi.lines(pi.header(), *pi.linked(pi.asks("hi"), entry))))
    thread_id = server.call("thread/import", path=str(path))["threads"][0]["id"]
    _, items = read_each(server, thread_id)
    assert items[-1]["customType"] == DAMAGED
    assert server.call("thread/state/read", threadId=thread_id, customType=DAMAGED)["item"] == items[-1]


def test_a_list_of_files_that_names_no_stored_text_is_not_damage(server):
    thread_id = start(server, policy="letta")
    file = {"name": "a.txt", "itemId": "nothing", "kind": "text", "chars": 1, "lines": 1}
    state = {"type": "custom", "customType": "threadtree/attachedFiles", "data": {"files": [file]}}
    server.call("thread/items/append", threadId=thread_id, items=[state])
    result = server.call("thread/tools/call", threadId=thread_id, tool="grep_files", arguments={"pattern": "a"})
    assert "no text is stored for a.txt" in json.dumps(result)


@pytest.mark.parametrize(
    "arguments",
    [
        *("[" * depth + "]" * depth for depth in (MAX_NESTING, 127, 199, 200, 201, 260)),
        *(f'{{"a": {value}}}' for value in ("1e999", "NaN", "9" * 4300, "-" + "9" * 4300, "9" * 5000, '"\\ud800"')),
        json.dumps({"k" * 2_000_000: 1}),
    ],
    ids=lambda text: f"{text[:12]}-{len(text)}",
)
def test_injected_arguments_at_the_limits_of_json_are_read_back(server, arguments):
    thread_id = start(server)
    call = {"type": "function_call", "call_id": "c", "name": "f", "arguments": arguments}
    server.call("thread/inject_items", threadId=thread_id, items=[call])
    assert [items[-1]["type"] for items in read_each(server, thread_id)] == ["dynamicToolCall"] * 2


LONG = "x" * 2_000_000
MANY = {str(number): "y" * 100 for number in range(15_000)}
CALL = {"type": "mcpToolCall", "callId": "c", "server": "s", "tool": "t", "arguments": {}}
AWKWARD = {
    "long parts": [
        {"type": "userMessage", "content": [{"type": "text", "text": LONG}, {"type": "image", "url": LONG}]}
    ],
    "many values": [{"type": "custom", "customType": "mine", "data": MANY, "text": LONG}],
    "long result": [CALL, CALL | {"result": {"content": [{"type": "text", "text": LONG}], "structuredContent": MANY}}],
    "odd result": [CALL | {"arguments": [LONG], "result": {"content": [MANY, {"type": LONG}]}}],
    "long diff": [{"type": "fileChange", "changes": [{"path": "a", "kind": {"type": "add"}, "diff": LONG}] * 2}],
}


@pytest.mark.parametrize("name", AWKWARD)
def test_large_items_are_read_back_both_cut_and_whole(server, name):
    thread_id = start(server)
    for item in AWKWARD[name]:
        server.call("thread/items/append", threadId=thread_id, items=[item])
    assert [items[-1]["type"] for items in read_each(server, thread_id)] == [item["type"]] * 2
