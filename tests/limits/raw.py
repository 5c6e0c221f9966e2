"""Requests as bytes. Checking tens of megabytes against the schema would take longer than the server does."""

import json


def request(method, params, **members):
    """`params` is the text of further members, after those given by keyword."""
    named = b"".join(b'"%b":%b,' % (name.encode(), json.dumps(value).encode()) for name, value in members.items())
    return b'{"id":1,"method":"%b","params":{%b%b}}' % (method.encode(), named, params)


def exchange(peer, message):
    peer.transport.send(message)
    while isinstance(reply := json.loads(peer.transport.receive()), dict) and "method" in reply:
        pass
    return reply


def array(member, count):
    return b"[%b%b]" % ((member + b",") * (count - 1), member)


def quiet_thread(peer, **settings):
    """A thread whose items are not told."""
    thread = peer.call("thread/start", **settings)["thread"]["id"]
    peer.call("thread/unsubscribe", threadId=thread)
    return thread


def custom_item(thread, data):
    items = b'"items":[{"type":"custom","customType":"bulk","data":%b}]' % data
    return request("thread/items/append", items, threadId=thread)


def assert_too_large(reply, limit):
    assert reply["error"]["data"] == {"kind": "tooLarge", "limit": limit}
