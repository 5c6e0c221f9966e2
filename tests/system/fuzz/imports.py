"""An input is a transcript file. If it is taken, each of its threads must read, render, export and go on."""

import asyncio
import re
from pathlib import Path
from random import Random
from types import SimpleNamespace
from unittest import mock

from tests.support.samples import SAMPLES, user
from tests.support.strict_requests import FORMATS
from tests.system.fuzz.mutation import lines_of, records_of
from tests.system.fuzz.rpc import TYPED_ITEMS
from tests.system.fuzz.serving import HELLO, serving
from tests.system.fuzz.transcripts import CLAUDE_CODE, CODEX, PI
from threadtree.server import ids

# Codex's reader looks for related files in the folders above this one.
_FILE = Path("sessions", "2026", "01", "02", "session.jsonl")
_RANDOM_ID = re.compile(rb"[0-9a-f]{8}-[0-9a-f]{4}-4[0-9a-f]{3}-[0-9a-f]{4}-[0-9a-f]{12}")
_SESSION_ID = b"5e551011-0000-4000-8000-000000000000"


async def run(data):
    async with serving() as wire:
        _FILE.parent.mkdir(parents=True)
        _FILE.write_bytes(data)
        await wire.must("initialize", **HELLO)
        payloads = (record.get("payload") for record in records_of(data) if isinstance(record, dict))
        wire.given += [each for each in payloads if isinstance(each, dict)]
        imported = await wire.call("thread/import", path=str(_FILE))
        for thread in imported["threads"][:2] if imported else ():
            await _use(wire, thread["id"], len(data))


async def _use(wire, thread_id, choice):
    """`choice` picks among the slower checks, the same way each time for one input."""
    await wire.check_contexts(thread_id)
    match choice % 4:
        case 0:
            await wire.must("thread/read", threadId=thread_id, includeTurns=True)
            await wire.must("thread/tree/read", threadId=thread_id)
        case 1:
            await wire.check_restorable(thread_id)
            for format in ("pi", "markdown"):
                await wire.must("thread/export", threadId=thread_id, format=format)
        case 2:
            await wire.call("thread/import", path=str(_FILE))
            await wire.must("item/search", query="dot")
            await wire.call("thread/delete", threadId=thread_id)
        # A compaction may read files from the thread's folder, which must then be ours and not the transcript's.
        case 3 if await wire.call("thread/settings/update", threadId=thread_id, cwd=str(Path.cwd())):
            await wire.call("thread/messages/append", threadId=thread_id, format="anthropic", messages=[user("Go on.")])
            await wire.call("thread/compact", threadId=thread_id)
            await wire.check_prepared(thread_id, FORMATS[choice % 3])


async def _exported(format):
    async with serving() as wire:
        await wire.must("initialize", **HELLO)
        thread = {"threadId": (await wire.must("thread/start", policy="none"))["thread"]["id"]}
        if format:
            appended = await wire.must("thread/messages/append", **thread, format=format, messages=SAMPLES[format])
        else:
            first = (await wire.must("thread/items/append", **thread, items=TYPED_ITEMS))["itemIds"][0]
            await wire.must("thread/policy/set", **thread, policy="default")
            await wire.must("thread/memory/set", **thread, label="human", value="Likes tea.")
            await wire.must("thread/files/attach", **thread, name="a.txt", content="one")
            await wire.must("thread/context/edit", **thread, action="pin", targetIds=[first])
            await wire.must("item/label/set", **thread, itemId=first, label="here")
            appended = await wire.must("thread/messages/append", **thread, format="anthropic", messages=[user("On.")])
            await wire.must("thread/compact", **thread, summary="So far.", firstKeptItemId=appended["leafId"])
            await wire.must("thread/fork", **thread)
            await wire.must("thread/navigate", **thread, itemId=first, summary="Tried.")
        return (await wire.must("thread/export", **thread))["content"].replace(str(Path.cwd()), "/project").encode()


def _own_file(format):
    """An export of the sample in this format, or with None, of a tree with every type of item. It never varies."""
    random = Random(0)
    clock = SimpleNamespace(time_ns=lambda: 1_767_323_045 * 10**9)
    secrets = SimpleNamespace(token_bytes=random.randbytes, randbits=random.getrandbits)
    with mock.patch.multiple(ids, time=clock, secrets=secrets, _unused_draws=[]):
        return asyncio.run(_exported(format))


def seeds():
    foreign = [_RANDOM_ID.sub(_SESSION_ID, lines_of(records)) for records in (*CLAUDE_CODE, *CODEX, *PI)]
    return [*foreign, *map(_own_file, (*FORMATS, None))]
