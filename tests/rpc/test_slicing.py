"""A message that is parsed, written or received in slices is the same as one handled whole."""

import json
import random

import pytest
from pydantic_core import to_json
from websockets.frames import Frame, Opcode
from websockets.protocol import Protocol, Side

from threadtree.protocol import limits
from threadtree.protocol.items import AgentMessageItem
from threadtree.protocol.threads import Turn
from threadtree.server import jsontext
from threadtree.server.rpc import envelope, large_json
from threadtree.server.rpc.websocket import frames

pytestmark = pytest.mark.anyio
CHARACTERS = [*'ab,:[]{}" \\\n/u', "é", "語", "😀", "\u2028", "\ud83d", "\ude00", "\\ud83d"]


def any_value(chance, depth=0):
    def text():
        return "".join(chance.choices(CHARACTERS, k=chance.choice([0, 1, 3, 40])))

    size = range(chance.choice([0, 1, 2, 5]))
    match chance.randrange(4 if depth < 4 else 2):
        case 0:
            return text()
        case 1:
            return chance.choice([None, True, -12, 1.5e-7, 10**25])
        case 2:
            return [any_value(chance, depth + 1) for _ in size]
        case _:
            return {text(): any_value(chance, depth + 1) for _ in size}


def any_text(chance):
    written = json.dumps([any_value(chance)], ensure_ascii=chance.random() < 0.5, indent=chance.choice([None, 1]))
    return written.encode(errors="backslashreplace")


async def test_valid_text_parses_alike_and_never_whole(monkeypatch):
    chance, whole, lengths = random.Random(1), jsontext.parse, []
    monkeypatch.setattr(jsontext, "parse", lambda text, depth=0: lengths.append(len(text)) or whole(text, depth))
    for _ in range(300):
        monkeypatch.setattr(large_json, "SLICE_BYTES", chance.randrange(30, 90))
        text = any_text(chance)
        expected = whole(text)
        lengths.clear()
        assert to_json(await large_json.parse(bytearray(text))) == to_json(expected), text
        assert max(lengths, default=0) <= large_json.SLICE_BYTES + 2, text


async def test_damaged_text_and_text_near_the_limits_fare_alike(monkeypatch):
    chance = random.Random(2)
    monkeypatch.setattr(jsontext, "MAX_NESTING", 3)
    texts = [
        b"[,1]",
        b"[1,]",
        b"[1, ,2]",
        b'{"a":1,}',
        b'{,"a":1}',
        b"[1] 2",
        b"[1}",
        b"[1e999]",
        b'["a\t"]',
        b'["\t "]',
    ]
    for _ in range(1_000):
        text = any_text(chance)
        at = chance.randrange(len(text))
        damage = chance.choice([b"", *(bytes([each]) for each in b',"[]{}:\\ \t\n1\xff')])
        texts += [text, text[:at] + damage + text[at + chance.randrange(2) :]]
    for text in texts:
        monkeypatch.setattr(large_json, "SLICE_BYTES", chance.randrange(13, 90))
        try:
            expected = jsontext.parse(text)
        except ValueError as error:
            with pytest.raises(type(error)) as raised:
                await large_json.parse(text)
            assert str(raised.value) == str(error)
        else:
            assert await large_json.parse(text) == expected, text


async def test_values_are_counted_alike(monkeypatch):
    chance = random.Random(3)
    monkeypatch.setattr(large_json, "SLICE_BYTES", 40)
    for text in [any_text(chance) for _ in range(100)]:
        monkeypatch.setattr(limits, "JSON_VALUES", 1_000_000)
        values = jsontext.count_values(text)
        monkeypatch.setattr(limits, "JSON_VALUES", values + 1)
        await large_json.parse(text)
        monkeypatch.setattr(limits, "JSON_VALUES", values)
        with pytest.raises(jsontext.TooManyValues):
            await large_json.parse(text)


async def test_a_reply_is_written_alike(monkeypatch):
    chance = random.Random(4)
    monkeypatch.setattr(large_json, "SLICE_BYTES", 7)
    monkeypatch.setattr(large_json, "LONG_LIST", 3)
    for _ in range(100):
        item = AgentMessageItem(id="i", parent_id=None, turn_id="t", text="語\u2028😀" * chance.randrange(9))
        turns = [
            Turn(id="t", status="completed", items=[item] * chance.randrange(9), items_view="full", started_at=0)
            for _ in range(chance.randrange(6))
        ]
        message = {"turns": turns, "any": jsontext.parse(any_text(chance))}
        line = await envelope.encode_in_slices(message)
        assert json.loads(line) == json.loads(envelope.encode(message))
        assert len(line) == len(envelope.encode(message))


def test_large_frames_arrive_as_fragments_of_the_same_messages(monkeypatch):
    chance = random.Random(5)
    monkeypatch.setattr(frames, "FRAGMENT_BYTES", 200)
    sent = []
    for size in [0, 1, 125, 126, 200, 201, 400, 70_000] * 2:
        first, last = (
            Frame(kind, chance.randbytes(size), kind is Opcode.CONT) for kind in (Opcode.BINARY, Opcode.CONT)
        )
        sent += [Frame(Opcode.BINARY, chance.randbytes(size)), first, Frame(Opcode.PONG, b"between"), last]
    data = b"".join(frame.serialize(mask=True) for frame in sent)
    fragmenter, server, at = frames.Fragmenter(), Protocol(Side.SERVER), 0
    while at < len(data):
        chunk = data[at : (at := at + chance.choice([1, 2, 7, 500]))]
        server.receive_data(b"".join(fragmenter.feed(chunk)))
    received = server.events_received()

    def flattened(frames):
        return b"".join(b"<%d>" % f.opcode * bool(f.opcode) + f.data + b"<end>" * f.fin for f in frames)

    assert flattened(received) == flattened(sent)
    assert max(len(frame.data) for frame in received) == 200
