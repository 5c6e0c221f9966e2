"""An editor, made of the SDK's own client, that drives a real `threadtree acp`."""

import asyncio
import contextlib
import os
import sys

import acp
from acp import schema

from tests.support.stdio import DEADLINE_SECONDS

ACP = [sys.executable, "-m", "threadtree.server", "acp"]


def text(words):
    return schema.TextContentBlock(text=words)


class Editor:
    """`updates` holds what came over the wire, as JSON. `choices` are the options to pick; None waits for ever."""

    def __init__(self, db):
        self.db, self.agent, self.process, self.greeting = db, None, None, None
        self.updates, self.questions, self.choices, self.wire = [], [], [], []
        self._changed = asyncio.Event()

    def observe(self, event):
        if event.direction == "incoming":
            self.wire.append(message := event.message)
            if message.get("method") == "session/update":
                self.updates.append(message["params"]["update"] | {"session": message["params"]["sessionId"]})
            elif message.get("method") == "session/request_permission":
                self.questions.append(message["params"])
            self._changed.set()

    async def session_update(self, **_):
        pass

    async def request_permission(self, **_):
        if (choice := self.choices.pop(0)) is None:
            await asyncio.Event().wait()
        outcome = schema.DeniedOutcome() if choice == "cancelled" else schema.AllowedOutcome(option_id=choice)
        return schema.RequestPermissionResponse(outcome=outcome)

    async def until(self, condition):
        async with asyncio.timeout(DEADLINE_SECONDS):
            while not condition():
                self._changed.clear()
                await self._changed.wait()

    def of(self, *kinds):
        return [update for update in self.updates if update["sessionUpdate"] in kinds]

    def said(self, kind="agent_message_chunk"):
        return "".join(update["content"]["text"] for update in self.of(kind))

    def calls(self):
        """Each tool call as the editor would now draw it."""
        merged = {}
        for update in self.of("tool_call", "tool_call_update"):
            assert (update["toolCallId"] in merged) == (update["sessionUpdate"] == "tool_call_update")
            merged.setdefault(update["toolCallId"], {}).update(update)
        return list(merged.values())

    async def new(self, cwd, servers=()):
        return (await self.agent.new_session(cwd=str(cwd), mcp_servers=list(servers))).session_id

    async def load(self, session, cwd):
        self.updates.clear()
        return await self.agent.load_session(session_id=session, cwd=str(cwd), mcp_servers=[])

    async def prompt(self, session, *blocks):
        self.updates.clear()
        prompt = [text(block) if isinstance(block, str) else block for block in blocks]
        return await asyncio.wait_for(self.agent.prompt(session_id=session, prompt=prompt), DEADLINE_SECONDS)

    async def ask(self, session, *blocks):
        assert (await self.prompt(session, *blocks)).stop_reason == "end_turn"
        return self.said()


@contextlib.asynccontextmanager
async def open_editor(db, args=(), env=None):
    editor = Editor(db)
    async with acp.spawn_agent_process(
        editor,
        *ACP,
        *map(str, ["--db", db, *args]),
        env=os.environ | (env or {}),
        transport_kwargs={"stderr": None},
        use_unstable_protocol=True,
        observers=[editor.observe],
    ) as (editor.agent, editor.process):
        editor.greeting = await editor.agent.initialize(protocol_version=1)
        yield editor
