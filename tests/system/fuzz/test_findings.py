"""One small case for each kind of crash that fuzzing has found. None of them needs atheris."""

import asyncio

import pytest

from tests.support import claude_code_files as claude
from tests.support import pi_files as pi
from tests.support.conversation import Conversation
from tests.support.samples import SAMPLES, assistant, function_call, function_output, text, tool_result, tool_use, user
from tests.support.strict_requests import FORMATS, InvalidRequest
from tests.system.fuzz import excerpts, failures, imports, messages, rpc, streams
from tests.system.fuzz.mutation import joined, lines_of, records_of
from threadtree.protocol.methods import CLIENT_REQUESTS
from threadtree.server import config
from threadtree.server.errors import Refusal
from threadtree.server.providers import parse_messages
from threadtree.server.providers.openai_responses import render
from threadtree.server.snapshots.ignoring import Rules

SEARCH = {"type": "server_tool_use", "id": "srv_1", "name": "web_search", "input": {}}
FOUND = {"type": "web_search_tool_result", "tool_use_id": "srv_1", "content": []}
MORE_TEXT = {"type": "content_block_delta", "index": 0, "delta": {"type": "text_delta", "text": "One"}}
MCP_CALL = {"type": "mcp_call", "id": "mcp_1"}


def imported(server, tmp_path, records):
    (path := tmp_path / "session.jsonl").write_bytes(lines_of(records))
    return pi.Imported(server, path)


def test_the_seeds_call_every_method():
    lines = [line for seed in rpc.seeds() for line in records_of(seed)]
    members = [member for line in lines for member in (line if isinstance(line, list) else [line])]
    called = {member.get("method") for member in members if isinstance(member, dict)}
    assert {method.name for method in CLIENT_REQUESTS} - called == set()


@pytest.mark.exhaustive
@pytest.mark.parametrize("target", [rpc, messages, streams, imports], ids=lambda target: target.__name__)
def test_the_seeds_pass(target):
    for seed in target.seeds():
        asyncio.run(target.run(seed))


@pytest.mark.parametrize(
    ("format", "message", "field"),
    [
        ("anthropic", assistant([SEARCH | {"id": {}}]), r"content\[0\]\.id"),
        ("anthropic", assistant([FOUND | {"tool_use_id": None}]), r"content\[0\]\.tool_use_id"),
        ("anthropic", user("Hi") | {"tool_calls": [{}]}, "tool_calls"),
        ("openai-responses", {"type": "mcp_call"}, "id"),
    ],
)
def test_a_message_that_no_request_could_hold_is_refused(format, message, field):
    with pytest.raises(Refusal, match=rf"messages\[0\]\.{field}"):
        parse_messages(format, [message])


def test_an_empty_list_of_chat_calls_is_not_sent_to_anthropic(server):
    thread = Conversation(server)
    thread.append("anthropic", user("One"), assistant("Two", tool_calls=[]))
    assert thread.messages("anthropic") == [user("One"), assistant("Two")]


def test_a_providers_result_is_sent_only_after_its_call(server):
    thread = Conversation(server)
    said = [user("One"), assistant([SEARCH]), user("Two"), assistant([FOUND, text("Three")])]
    thread.append("anthropic", user("Zero"), assistant([FOUND]), *said)
    assert thread.messages("anthropic")[1:] == said[1:]
    assert thread.reasons("anthropic", "omitted") == ["The provider's call that this block answers is not sent."]


@pytest.mark.parametrize(
    "others",
    [
        [user("Again"), MCP_CALL],
        [function_call("a", id="illegal"), function_output("a", "A")],
        [MCP_CALL | {"id": "mcp_\n"}],
    ],
    ids=["repeated", "illegal", "a line break"],
)
def test_a_block_that_needs_its_id_is_not_sent_without_it(server, others):
    thread = Conversation(server)
    thread.append("openai-responses", user("One"), MCP_CALL, *others)
    reasons = thread.reasons("openai-responses", "omitted")
    assert reasons and all("needs its id" in reason for reason in reasons)


@pytest.mark.parametrize(
    "events",
    [
        [{"choices": [{"delta": delta}]} for delta in ({"content": "One"}, {"reasoning": "Late"})],
        [{"type": "response.reasoning_summary_text.delta", "delta": "One", "summary_index": "first"}],
        [MORE_TEXT, {"type": "content_block_stop", "index": 0}, MORE_TEXT],
    ],
    ids=["reasoning after text", "an index that is no number", "text after its block"],
)
def test_a_stream_keeps_its_promises(events):
    asyncio.run(streams.run(lines_of(events)))


@pytest.mark.parametrize("count", [3.0, "3"])
def test_unreadable_token_counts_get_a_warning(server, tmp_path, count):
    sessions = [
        claude.linked(claude.user("One"), claude.reply("m1", "Two", output=count)),
        [pi.header(), *pi.linked(pi.asks("One"), pi.replies("Two", usage={"input": count}))],
    ]
    for records in sessions:
        thread = imported(server, tmp_path, records)
        (warning,) = thread.warnings
        assert f"line {len(records)}" in warning and "expected a count; the reply's token counts are not" in warning
        assert thread.said() == ["One", "Two"]


@pytest.mark.parametrize(
    ("format", "kind", "place", "value"),
    [
        ("anthropic", "custom", "item.data", "no block"),
        ("anthropic", "reasoning", "native.verbatim", {"signature": "a"}),
        ("anthropic", "userMessage", "native.blocks.1", {"other": 1}),
        ("anthropic", "userMessage", "native.blocks.2.whole", {"type": "tool_use"}),
        ("anthropic", "dynamicToolCall", "native.result.fields.tool_use_id", "another"),
        ("openai-chat", "agentMessage", "native.blocks.0.length", "long"),
        ("openai-chat", "userMessage", "native.blocks.1.fields.image_url", 1),
        ("openai-chat", "dynamicToolCall", "native.arguments", "{"),
        ("openai-chat", "dynamicToolCall", "native.freeform", True),
        ("openai-responses", "agentMessage", "native.fields.role", "user"),
    ],
)
def test_a_restored_file_has_its_provider_data_checked_throughout(server, tmp_path, format, kind, place, value):
    original = Conversation(server)
    original.append(format, *SAMPLES[format])
    records = records_of(original.call("thread/export")["content"].encode())
    original.call("thread/delete")
    holder = record = next(each for each in records if each.get("item", {}).get("type") == kind)
    *way, last = (int(key) if key.isdigit() else key for key in place.split("."))
    for key in way:
        holder = holder[key]
    holder[last] = value
    thread = imported(server, tmp_path, records)
    assert thread.warnings[0].startswith(f"line {records.index(record) + 1}: skipped")
    assert thread.requests().keys() == set(FORMATS)


@pytest.mark.parametrize(
    ("policy", "kind", "damaged"),
    [
        ("default", "ledger", [None, [["name", "a.py"]], [["other", "a.py", 1]], [["name", "a.py", "1"]]]),
        ("codex", "userMessages", [[{"item_id": "a", "turnId": None, "role": "user", "text": "", "trimmed": False}]]),
        ("pi", "files", [None, {"read": []}, {"read": [1], "changed": []}]),
        ("claude-code", "file", [None, {"text": "one"}, {"path": "a.py", "text": 1}]),
    ],
)
def test_a_restored_compaction_can_be_built_on(server, tmp_path, policy, kind, damaged):
    original = Conversation(server, policy=policy)
    original.append("anthropic", user("One"), assistant([tool_use("a", path="a.py")]), user([tool_result("a", "one")]))
    [kept] = original.append("anthropic", user("Two"))
    original.call("thread/compact", summary="So far.", firstKeptItemId=kept)
    records = records_of(original.call("thread/export")["content"].encode())
    original.call("thread/delete")
    [attachment] = (a for each in records for a in each.get("item", {}).get("attachments", ()) if a["kind"] == kind)
    for data in [attachment["data"], *damaged]:
        attachment["data"] = data
        thread = Conversation(server, (restored := imported(server, tmp_path, records)).id)
        assert any(f"{kind} is damaged" in each for each in restored.warnings) == (data in damaged)
        kept = thread.append("anthropic", assistant("Three"), user("Four"))[-1]
        thread.call("thread/compact", summary="Further.", firstKeptItemId=kept)
        thread.call("thread/delete")


def test_a_value_that_the_sdk_does_not_know_is_a_crash_only_if_the_server_wrote_it(monkeypatch):
    data = lines_of([user("One"), assistant([{"type": "output_text", "text": "Two"}], type="message", phase="newer")])
    chat_image = {"type": "image_url", "image_url": {"url": "https://example.com/a.png"}}
    asyncio.run(messages.run(data))
    monkeypatch.setattr(render, "_said", lambda said: user([chat_image]))
    with pytest.raises(ExceptionGroup) as raised:
        asyncio.run(messages.run(data))
    assert raised.group_contains(InvalidRequest, match="not allowed")


@pytest.mark.parametrize("format", FORMATS)
def test_a_message_that_is_no_object_is_refused(format):
    with pytest.raises(Refusal, match=r"messages\[0\]"):
        parse_messages(format, [[]])


@pytest.mark.parametrize("field", ["id", "parentId", "turnId"])
def test_a_restored_item_with_an_empty_id_is_skipped_and_the_rest_can_be_exported(server, tmp_path, field):
    original = Conversation(server)
    original.append("anthropic", user("One"), assistant("Two"), user("Three"))
    records = records_of(original.call("thread/export")["content"].encode())
    original.call("thread/delete")
    record = next(each for each in reversed(records) if each["type"] == "item")
    record["item"][field] = ""
    thread = imported(server, tmp_path, records)
    assert thread.warnings[0].startswith(f"line {records.index(record) + 1}: skipped")
    assert "an id is empty" in thread.warnings[0]
    assert "Two" in thread.call("thread/export")["content"]


def test_a_message_that_comes_back_as_given_is_no_crash_wherever_its_mismatch_is_reported(monkeypatch):
    fields = {"type": "message", "id": "msg_1", "status": "completed"}
    asyncio.run(messages.run(lines_of([user("One"), assistant("Two", **fields)])))
    well_formed = assistant([{"type": "output_text", "text": "Two", "annotations": []}], **fields)
    monkeypatch.setattr(render, "usual_message", lambda text, kept: assistant("Two", **fields))
    with pytest.raises(ExceptionGroup) as raised:
        asyncio.run(messages.run(lines_of([user("One"), well_formed, function_call("c"), function_output("c", "x")])))
    assert raised.group_contains(InvalidRequest, match="not allowed")


@pytest.mark.parametrize(
    ("rule", "ignored"),
    [("a?", ["ab"]), ("a??", ["aé"]), ("aé", ["aé"]), ("d\\/ab", ["d/ab"]), ("a[/b]", ["ab"])],
)
def test_an_ignore_rule_counts_bytes_and_slashes_as_git_does(rule, ignored):
    paths = ["ab", "aé", *(["d/ab"] if "/" in rule else [])]
    assert Rules({"": [("", rule)]}).ignored(paths) == ignored


@pytest.mark.parametrize("digits", [15, 5_000])
def test_a_file_that_ends_like_an_excerpt_of_a_vast_one_is_harmless(digits):
    excerpts.run(f"a\n\n[Showing lines 1-1 of {'9' * digits}. Use offset=2 to continue.]".encode())


@pytest.mark.parametrize("words", ["function_declarations[", "invalid function at tools[", "'tools': maximum length "])
def test_a_refusal_with_a_vast_number_is_harmless(words):
    asyncio.run(failures.run(joined("400", "", words + "9" * 5_000)))


def test_an_extra_body_must_fit_in_json(tmp_path):
    (file := tmp_path / "config.toml").write_text("models.a.extra_body = {on = 2026-03-14}")
    assert config.load({"config_file": str(file)}).models["a"].extra_body == {"on": "2026-03-14"}
    file.write_text("models.a.extra_body = {most = [inf]}")
    with pytest.raises(Refusal, match=r"extra_body.*JSON has no inf"):
        config.load({"config_file": str(file)})


@pytest.mark.parametrize("value", ["9" * 5_000, "[" * 5_000], ids=["a vast number", "deep nesting"])
def test_a_configuration_file_that_overwhelms_its_parser_is_refused(tmp_path, value):
    (file := tmp_path / "config.toml").write_text(f"idle_timeout = {value}")
    with pytest.raises(Refusal, match="is not valid TOML"):
        config.load({"config_file": str(file)})
