"""Framing, order, limits and bad input. After each error the connection goes on."""

import json
import os
import socket
import subprocess

import pytest

from tests.support.peer import Peer
from tests.support.stdio import SERVE, StdioServer
from tests.support.strict_requests import FORMATS, check_request
from threadtree.protocol import limits
from threadtree.server.jsontext import MAX_NESTING


def start(peer):
    return peer.call("thread/start", policy="none")["thread"]["id"]


def say(peer, thread, text):
    messages = [{"role": "user", "content": text}]
    return peer.send("thread/messages/append", threadId=thread, format="openai-chat", messages=messages)


def text_of(peer, thread, request):
    item = peer.call("item/read", threadId=thread, itemId=peer.result(request)["leafId"])["item"]
    return item["content"][0]["text"]


def test_closing_stdin_answers_every_pipelined_request_in_order(spawn):
    peer = spawn()
    thread = start(peer)
    requests = [say(peer, thread, str(n)) for n in range(300)]
    peer.send_raw(b"")
    peer.transport.write(b'{"id":7,"method":"nope"}')  # No line end.
    assert peer.close() == 0
    answered = [peer.receive()["id"] for _ in range(301)]
    assert [each for each in answered if each != 7] == requests
    peer.restart()
    messages = peer.call("thread/context/read", threadId=thread, format="openai-chat")["request"]["messages"]
    assert [message["content"] for message in messages] == [str(n) for n in range(300)]


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        (b'{"id":1,"method":"thread/li', "not valid JSON"),
        (b'{"id":1,"method":"thread/list"} trailing', "not valid JSON"),
        (b'{"id":1,"method":"thread/list","params":{"limit":NaN}}', "not valid JSON"),
        (b'{"id":1e999,"method":"thread/list"}', "too large"),
        (b"\x00\x00\x00", "not valid JSON"),
        (b'{"id":1,"method":"\xed\xa0\xbd"}', "not valid UTF-8"),
        ('{"id":1}'.encode("utf-16"), "not valid UTF-8"),
    ],
)
def test_an_unreadable_line_names_its_cause(server, line, cause):
    server.transport.send(line)
    reply = server.receive()
    assert (reply["id"], reply["error"]["code"]) == (None, -32700)
    assert cause in reply["error"]["message"]


@pytest.mark.stdio_only
@pytest.mark.parametrize("before", [b"\xef\xbb\xbf", b"\xef\xbb\xbf\r\n", b"\n\r\n \t\n"])
def test_bom_crlf_and_blank_lines_change_nothing(server, before):
    server.transport.write(before + b'{"id":1,"method":"nope"}\r\n\r\n')
    reply = server.receive()
    assert (reply["id"], reply["error"]["message"]) == (1, "Method not found: nope")


@pytest.mark.reported("claude-code-69927")
def test_lone_surrogates_become_replacement_characters(server):
    thread = start(server)
    assert text_of(server, thread, say(server, thread, "a\ud83d 😀 \ude00 \\ud83d")) == "a\ufffd 😀 \ufffd \\ud83d"
    server.call("thread/name/set", threadId=thread, name="cut \ud83d")
    assert server.call("thread/read", threadId=thread)["thread"]["name"] == "cut \ufffd"
    for arguments in ('{"q": "x\ud83d"}', '{"q": "x\\ud83d"}'):
        call = {"id": "c", "type": "function", "function": {"name": "find", "arguments": arguments}}
        messages = [{"role": "assistant", "tool_calls": [call]}, {"role": "tool", "tool_call_id": "c", "content": "ok"}]
        made = server.call("thread/messages/append", threadId=thread, format="openai-chat", messages=messages)
        assert server.call("item/read", threadId=thread, itemId=made["leafId"])["item"]["arguments"] == {"q": "x\ufffd"}
    for format in FORMATS:
        check_request(format, server.call("thread/context/prepare", threadId=thread, format=format)["request"])


@pytest.mark.reported("pi-1911")
def test_unicode_line_breaks_split_no_message_in_either_direction(server):
    method = "a\u2028b\u2029c\x85d"
    server.transport.send(json.dumps({"id": 1, "method": method}, ensure_ascii=False).encode())
    assert rb"a\u2028b\u2029c\u0085d" in server.transport.receive()
    thread = start(server)
    assert text_of(server, thread, say(server, thread, method + "\x00")) == method + "\x00"


def test_unknown_ids_are_errors(server):
    thread = start(server)
    assert server.refused("thread/context/read", threadId="nope", format="anthropic").kind == "threadNotFound"
    for method, params in [
        ("item/read", {"itemId": "nope"}),
        ("thread/context/read", {"itemId": "nope", "format": "anthropic"}),
        ("thread/context/edit", {"targetIds": ["nope"], "action": "pin"}),
        ("thread/compact", {"firstKeptItemId": "nope"}),
    ]:
        assert server.refused(method, threadId=thread, **params).kind == "itemNotFound"


@pytest.mark.reported("kimi-cli-831")
def test_ten_megabytes_then_too_many_then_few(server):
    thread, large = start(server), "0123456789" * 1_000_000
    assert text_of(server, thread, say(server, thread, large)) == large
    server.transport.send(b'{"id":8,"method":"thread/list","params":{"x":"' + b"x" * limits.MESSAGE_BYTES + b'"}}')
    reply = server.receive()
    assert (reply["id"], reply["error"]["data"]) == (8, {"kind": "tooLarge", "limit": limits.MESSAGE_BYTES})
    assert text_of(server, thread, say(server, thread, "small")) == "small"


def test_data_at_the_nesting_limit_reads_back_and_deeper_is_refused(server):
    thread, levels = start(server), MAX_NESTING - 4
    data = json.loads("[" * levels + "]" * levels)
    item = {"type": "custom", "customType": "deep", "data": data}
    server.call("thread/items/append", threadId=thread, items=[item])
    assert server.call("thread/state/read", threadId=thread, customType="deep")["item"]["data"] == data
    refusal = server.refused("thread/items/append", threadId=thread, items=[item | {"data": [data]}])
    assert refusal.data == {"kind": "tooLarge", "limit": MAX_NESTING}


@pytest.mark.parametrize(("written", "echoed"), [(b"9", 9), (b"1e999", None)])
def test_far_too_deep_is_refused_by_id(server, written, echoed):
    server.transport.send(b'{"id":' + written + b',"method":"thread/list","params":' + b"[" * 100_000)
    reply = server.receive()
    assert (reply["id"], reply["error"]["data"]["kind"]) == (echoed, "tooLarge")


def test_too_long_a_batch_is_refused_whole(server):
    server.transport.send(json.dumps([{"id": 1, "method": "nope"}] * (limits.BATCH_REQUESTS + 1)).encode())
    assert server.receive()["error"]["data"] == {"kind": "tooLarge", "limit": limits.BATCH_REQUESTS}


FAULTY_SERVER = """
import os
import runpy
from threadtree.server import providers

def render(*args, **kwargs):
    print("stray output", flush=True)
    print("stray input:", os.read(0, 1), flush=True)
    raise KeyError("private" + " words")

providers.render = render
runpy.run_module("threadtree.server", run_name="__main__")
"""


@pytest.mark.windows
def test_a_fault_its_prints_and_its_reads_of_stdin_do_not_reach_the_wire(tmp_path, monkeypatch):
    monkeypatch.setattr("tests.support.stdio.SERVE", [SERVE[0], "-c", FAULTY_SERVER, "serve"])
    peer = Peer(lambda: StdioServer(["--db", tmp_path / "threads.db"], os.environ, tmp_path / "stderr.txt"))
    try:
        thread = start(peer)
        failure = peer.refused("thread/context/read", threadId=thread, format="anthropic")
        assert (failure.code, failure.data) == (-32603, {"kind": "internal"})
        assert "private words" not in failure.message + peer.stderr
        assert "stray output" in peer.stderr
        assert "stray input: b''" in peer.stderr
        assert "KeyError in thread/context/read" in peer.stderr
        assert text_of(peer, thread, say(peer, thread, "still here")) == "still here"
    finally:
        peer.kill()


def echoed_ids():
    """Requests whose replies are shorter than one write to a pipe, longer, and longer than the pipe holds."""
    ids = [str(n) * size for n, size in enumerate([1, 5_000, 30_000, 30_000, 30_000, 1, 300_000, 1_200_000, 1])]
    return ids, b"".join(b'{"id":"%b","method":"nope"}\n' % each.encode() for each in ids)


@pytest.mark.stdio_only
def test_stdin_and_stdout_may_be_files(tmp_path):
    ids, requests = echoed_ids()
    (tmp_path / "in").write_bytes(requests)
    with (tmp_path / "in").open("rb") as stdin, (tmp_path / "out").open("wb") as stdout:
        subprocess.run([*SERVE, "--db", tmp_path / "t.db"], stdin=stdin, stdout=stdout, check=True, timeout=60)
    assert [json.loads(line)["id"] for line in (tmp_path / "out").read_bytes().splitlines()] == ids


@pytest.mark.stdio_only
@pytest.mark.skipif(os.name != "posix", reason="a socket is no standard stream on Windows")
@pytest.mark.parametrize("blocking", [True, pytest.param(False, marks=pytest.mark.exhaustive)])
def test_one_socket_may_be_both_and_its_client_may_write_all_before_it_reads(tmp_path, blocking):
    ids, requests = echoed_ids()
    ours, theirs = socket.socketpair()
    ours.settimeout(60)
    theirs.setblocking(blocking)
    with subprocess.Popen([*SERVE, "--db", tmp_path / "t.db"], stdin=theirs, stdout=theirs) as process, ours, theirs:
        ours.sendall(requests)
        with ours.makefile("rb") as replies:
            assert [json.loads(replies.readline())["id"] for _ in ids] == ids
        assert os.get_blocking(theirs.fileno()) is blocking
    assert process.returncode == 0
