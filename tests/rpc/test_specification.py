"""The examples of the JSON-RPC 2.0 specification, with this server's methods, and the handshake."""

import json

import pytest

LIST = '"jsonrpc": "2.0", "method": "thread/loaded/list"'
PARSE, INVALID, UNKNOWN, PARAMS = -32700, -32600, -32601, -32602
NOTHING = "no reply"


def outline(reply):
    if isinstance(reply, list):
        return [outline(member) for member in reply]
    return reply["id"], reply["error"]["code"] if "error" in reply else "ok"


@pytest.mark.parametrize(
    ("message", "expected"),
    [
        (f'{{{LIST}, "params": {{"limit": 1}}, "id": 3}}', (3, "ok")),
        (f'{{{LIST}, "params": [42, 23], "id": 1}}', (1, PARAMS)),
        (f'{{{LIST}, "id": null}}', (None, "ok")),
        (f'{{{LIST}, "id": 0}}', (0, "ok")),
        (f'{{{LIST}, "id": ""}}', ("", "ok")),
        (f'{{{LIST}, "id": 1.5}}', (1.5, "ok")),
        (f'{{{LIST}, "id": true}}', (None, INVALID)),
        (f'{{{LIST}, "params": "bar", "id": 2}}', (2, INVALID)),
        ('{"method": "thread/loaded/list", "id": 4}', (4, "ok")),
        ('{"jsonrpc": "1.0", "method": "thread/loaded/list", "id": 5}', (5, INVALID)),
        (f"{{{LIST}}}", NOTHING),
        ('{"jsonrpc": "2.0", "method": "update", "params": [1,2,3,4,5]}', NOTHING),
        ('{"jsonrpc": "2.0", "method": "foobar"}', NOTHING),
        ('{"jsonrpc": "2.0", "result": 19, "id": 6}', NOTHING),
        ('{"jsonrpc": "2.0", "method": "foobar", "id": "1"}', ("1", UNKNOWN)),
        ('{"jsonrpc": "2.0", "method": "foobar, "params": "bar", "baz]', (None, PARSE)),
        ('{"jsonrpc": "2.0", "method": 1, "params": "bar"}', (None, INVALID)),
        (f'[{{{LIST}, "id": "1"}}, {{"jsonrpc": "2.0", "method"]', (None, PARSE)),
        ("[]", (None, INVALID)),
        ("[1]", [(None, INVALID)]),
        ("[1,2,3]", [(None, INVALID)] * 3),
        (
            f'[{{{LIST}, "id": "1"}}, {{"jsonrpc": "2.0", "method": "notify_hello", "params": [7]}}, {{"foo": "boo"}},'
            f'{{"jsonrpc": "2.0", "method": "foo.get", "params": {{"name": "me"}}, "id": "5"}}, {{{LIST}, "id": "9"}}]',
            [("1", "ok"), (None, INVALID), ("5", UNKNOWN), ("9", "ok")],
        ),
        (f'[{{{LIST}}}, {{"jsonrpc": "2.0", "method": "notify_hello", "params": [7]}}]', NOTHING),
    ],
)
def test_example(server, message, expected):
    server.send_raw(message.encode())
    if expected != NOTHING:
        assert outline(server.receive()) == expected
    server.send_raw(f'{{{LIST}, "id": "next"}}'.encode())
    assert outline(server.receive()) == ("next", "ok")


def test_initialize_comes_first_and_once(spawn):
    peer, client = spawn(initialize=False), {"name": "tests", "version": "0"}
    assert peer.refused("thread/list").message == "Not initialized"
    assert "clientInfo" in peer.refused("initialize").message
    hello = peer.send("initialize", clientInfo=client, capabilities={"optOutNotificationMethods": ["thread/started"]})
    peer.call("thread/start")
    assert peer.result(hello)["protocolVersion"] == 1
    assert peer.refused("initialize", clientInfo=client).message == "Already initialized"
    assert "thread/started" not in [each["method"] for each in peer.take_notifications()]


def test_golden_messages_are_all_that_stdout_carries(spawn):
    peer = spawn()
    for sent, expected in [
        (
            b'{"id":1,"method":"thread/loaded/list"}',
            b'{"jsonrpc":"2.0","result":{"nextCursor":null,"data":[]},"id":1}',
        ),
        (
            b'{"id":"a","method":"nope"}',
            b'{"jsonrpc":"2.0","id":"a","error":{"code":-32601,"message":"Method not found: nope",'
            b'"data":{"kind":"methodNotFound"}}}',
        ),
        (
            b'{"\xff":1}',
            b'{"jsonrpc":"2.0","id":null,"error":{"code":-32700,"message":"Parse error: the message is not valid '
            b'UTF-8 at byte 2","data":{"kind":"parseError"}}}',
        ),
    ]:
        peer.transport.send(sent)
        assert json.loads(peer.transport.receive()) == json.loads(expected)
    assert peer.close() == 0
    with pytest.raises(AssertionError, match="closed its output"):
        peer.transport.receive()
    assert peer.stderr == ""
