"""The real connection, dispatcher and core in this process, on a new in-memory store for each input."""

import contextlib
import io
import json
import logging
import math
import sys
import tempfile
import warnings
from unittest import mock

import anyio

from tests.support.strict_requests import COMPATIBLE_FIELDS, FORMATS, check_request, mismatches
from tests.system.fuzz.mutation import records_of
from threadtree.server.api.table import routes
from threadtree.server.config import Config
from threadtree.server.core import open_core
from threadtree.server.rpc import envelope
from threadtree.server.store.sqlite.database import SqliteDatabase
from threadtree.server.transcripts.jsonl import Warnings
from threadtree.server.transcripts.lossless import reading

# jsonrpcserver calls a deprecated function as it loads, and pytest makes every warning an error.
with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
    from threadtree.server.compat.codex.dialect import dialect_chooser
    from threadtree.server.rpc.budget import Memory, Room
    from threadtree.server.rpc.connection import Connection
    from threadtree.server.rpc.dispatch import Dispatcher

HELLO = {"clientInfo": {"name": "fuzz", "version": "1"}, "capabilities": {"treeApi": True}}


class _Faults(logging.Handler):
    """The server answers an exception of its own with `internal`, and logs it while it is being handled."""

    def __init__(self):
        super().__init__(logging.ERROR)
        self.raised = []

    def emit(self, record):
        self.raised.append(sys.exception() or AssertionError(record.getMessage()))


class Wire:
    def __init__(self, requests, replies):
        self._requests, self._replies = requests, replies
        self.given = []
        """The Responses items that the input has appended."""

    async def send(self, message):
        """The reply to what `envelope` has read, or None if it is owed none."""
        await self._requests.send(message)
        members = message if isinstance(message, list) else [message]
        self.given += [item for each in members for item in _responses_items_in(each)]
        if any(isinstance(each, envelope.Malformed) or getattr(each, "wants_reply", False) for each in members):
            return await self._replies.receive()
        return None

    async def call(self, method, **params):
        """The result, or None if the call was refused."""
        line = json.dumps({"id": 1, "method": method, "params": params}).encode()
        return (await self.send(await envelope.read(line))).get("result")

    async def must(self, method, **params):
        reply = await self.send(await envelope.read(json.dumps({"id": 1, "method": method, "params": params}).encode()))
        assert "result" in reply, f"{method} was refused as {reply['error']['data']['kind']}: {reply['error']}"
        return reply["result"]

    async def check_contexts(self, thread_id):
        for format in FORMATS:
            context = await self.must("thread/context/read", threadId=thread_id, format=format)
            await self._check(thread_id, format, context["request"], for_sending=False)

    async def check_restorable(self, thread_id):
        """The checks on a file of our own format must pass all that the server itself can write."""
        exported, problems = await self.must("thread/export", threadId=thread_id), Warnings()
        list(reading.batches(io.BytesIO(exported["content"].encode()), problems))
        assert not problems.texts, problems.texts

    async def check_prepared(self, thread_id, format):
        if context := await self.call("thread/context/prepare", threadId=thread_id, format=format):
            await self._check(thread_id, format, context["request"], for_sending=True)

    async def _check(self, thread_id, format, request, *, for_sending):
        """What a provider wrote goes back to its own API even if the SDK does not know the value: it may be newer."""
        given = []
        if found := mismatches(format, request, COMPATIBLE_FIELDS):
            exported = await self.must("thread/export", threadId=thread_id)
            kept = set(_fields_in(list(_provider_data(records_of(exported["content"].encode()), format))))
            given = [each for each in found if _field_at(request, each.path) in kept]
            given += [each for each in found if format == "openai-responses" and self._came_so(request, each.path)]
        check_request(format, request, for_sending=for_sending, given=given)

    def _came_so(self, request, path):
        """Whether the item at `path` is as the input gave it, and did not fit the SDK's types then either.

        A message has several types there, so its mismatch may be reported at another field than the one at fault.
        """
        if len(path) < 2 or path[0] != "input":
            return False
        sent = request["input"][path[1]]
        same = [item for item in self.given if sent.items() <= item.items()]
        return any(mismatches("openai-responses", {"input": [item]}) for item in same)


def _responses_items_in(message):
    params = message.params if isinstance(message, envelope.Request) and isinstance(message.params, dict) else {}
    items = params.get("messages") if params.get("format") == "openai-responses" else params.get("items")
    return [item for item in items if isinstance(item, dict)] if isinstance(items, list) else []


def _provider_data(records, format):
    for record in records:
        native = record.get("native") or {}
        if native.get("format") == format:
            yield [native | {"result": None}, record["item"]["data"] if "replay" in native else None]
        if native.get("result", {}).get("format") == format:
            yield native["result"]


def _field(name, value):
    """Rendering may take fields out of an object, so one that holds others is known only by its kind."""
    return name, type(value), None if isinstance(value, (dict, list)) else value


def _fields_in(value, name=None):
    yield _field(name, value)
    if isinstance(value, dict):
        for key, held in value.items():
            yield from _fields_in(held, key)
    elif isinstance(value, list):
        for held in value:
            yield from _fields_in(held, name)


def _field_at(value, path):
    name = None
    for key in path:
        name = key if isinstance(key, str) else name
        value = value.get(key) if isinstance(value, dict) else value[key]
    return _field(name, value)


@contextlib.asynccontextmanager
async def running_core():
    """Runs in an empty working folder, with no model. On leaving, raises the first fault that the server logged."""
    config = Config(db="unused.db", offline=True, hook_timeout=0.001, worktrees_dir="worktrees")
    in_memory = mock.patch("threadtree.server.core.database_at", return_value=SqliteDatabase(None))
    # A mutated command could do anything, and a user's is not sandboxed.
    no_programs = mock.patch("threadtree.server.tools.shell.processes.run", return_value=0)
    faults, log = _Faults(), logging.getLogger("threadtree")
    log.addHandler(faults)
    try:
        with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder), in_memory, no_programs:
            async with open_core(config) as core:
                yield core
    finally:
        log.removeHandler(faults)
        if faults.raised:
            raise faults.raised[0]


@contextlib.asynccontextmanager
async def serving():
    """A connection to a `running_core`."""
    to_server, requests = anyio.create_memory_object_stream(math.inf)
    to_client, replies = anyio.create_memory_object_stream(math.inf)

    async def write(lines):
        for line in lines:
            assert len(line.decode().splitlines()) == 1, "a message spans lines"
            if "method" not in (message := json.loads(line, parse_constant=_refuse_constant)):
                to_client.send_nowait(message)

    with to_server, requests, to_client, replies:
        async with running_core() as core, anyio.create_task_group() as connection:
            connection.start_soon(
                Connection(core, Dispatcher(dialect_chooser(routes(core), {})), Room(Memory())).serve, requests, write
            )
            with to_server:
                yield Wire(to_server, replies)


def _refuse_constant(name):
    raise AssertionError(f"the server sent {name}, which is not JSON")
