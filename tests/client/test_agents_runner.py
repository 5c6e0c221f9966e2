"""The Agents SDK's real runner, on a `ThreadtreeSession` and the strict mock."""

import os
import re
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest

from tests.support.model import Reply

pytestmark = [pytest.mark.exhaustive, pytest.mark.anyio]

SCRIPT = """
import sys
from agents import Agent, Runner, function_tool
from tests.client.agents_model import MockedModel
from threadtree.client.openai_agents import ThreadtreeSession

@function_tool
def weather(city: str) -> str:
    return f"drizzle in {city}"

agent = Agent("Guide", model=MockedModel(sys.argv[1]), tools=[weather])
session = ThreadtreeSession("user-123", sys.argv[2])
for question in ("Weather in Oslo?", "Thanks."):
    print(Runner.run_sync(agent, question, session=session).final_output)
"""
MOCK_AS_DEFAULT = """
import sys
from agents import OpenAIProvider
from tests.client.agents_model import MockedModel

OpenAIProvider.get_model = lambda *_: MockedModel(sys.argv[1])
"""


@pytest.fixture
async def mocked(model):
    from tests.client.agents_model import MockedModel

    mocked = MockedModel(model.url)
    async with mocked.api:
        yield mocked


@pytest.fixture
def session(tmp_path):
    from threadtree.client.openai_agents import ThreadtreeSession

    with closing(ThreadtreeSession("user-123", tmp_path / "chat.db")) as session:
        yield session


async def run(streamed, agent, given, session):
    from agents import Runner

    if not streamed:
        return await Runner.run(agent, given, session=session)
    result = Runner.run_streamed(agent, given, session=session)
    async for _ in result.stream_events():
        pass
    return result


async def test_a_conversation_goes_on_across_a_restart_a_fork_and_a_compaction(model, mocked, session, tmp_path):
    from agents import Agent

    model.script(Reply(reasoning="Look.", calls=[("weather", {"city": "Oslo"})]), Reply("Wet."), Reply("Welcome."))
    command = [sys.executable, "-c", SCRIPT, model.url, tmp_path / "chat.db"]
    ran = subprocess.run(command, cwd=Path(__file__).parents[2], capture_output=True, text=True, timeout=90)
    assert (ran.returncode, ran.stdout, ran.stderr) == (0, "Wet.\nWelcome.\n", "")

    before = model.requests[-1].messages
    await run(True, Agent("Guide", model=mocked, tools=session.tools()), "And tomorrow?", session)
    assert model.requests[-1].messages[: len(before)] == before
    assert {"reasoning", "function_call", "function_call_output"} <= {item.get("type") for item in before}

    with closing(await session.fork("what-if")) as fork:
        agent = Agent("Guide", model=mocked, tools=fork.tools())
        await run(False, agent, "Only on the fork.", fork)
        assert "drizzle" in model.requests[-1].text
        [hit] = await fork.search('"only on the fork"')
        await fork.compact(summary="They talked about Norway.", first_kept_item_id=hit.item_id)

        def read_the_hit(request):
            item_id = re.match(r"\[(.+?)\]", request.messages[-1]["output"])[1]
            return Reply(calls=[("history_read", {"item_id": item_id, "offset": 0})])

        model.script(Reply(calls=[("history_search", {"query": "drizzle"})]), read_the_hit, Reply("Found."))
        assert (await run(True, agent, "What was it like?", fork)).final_output == "Found."
        compacted, _, read = model.requests[-3:]
        assert "They talked about Norway." in compacted.text
        assert "drizzle" not in compacted.text
        assert read.messages[-1]["output"] == "drizzle in Oslo"

    await run(False, Agent("Guide", model=mocked, tools=session.tools()), "Still there?", session)
    assert "drizzle" in model.requests[-1].text
    assert "Only on the fork." not in model.requests[-1].text


@pytest.mark.parametrize("streamed", [False, True])
async def test_approvals_and_handoffs_send_what_the_sdks_own_session_would(model, mocked, session, streamed):
    from agents import Agent, SQLiteSession, function_tool

    @function_tool(needs_approval=True)
    def pay() -> str:
        return "paid"

    @function_tool
    def look() -> str:
        return "nothing"

    agent = Agent("Front", model=mocked, tools=[pay, look], handoffs=[Agent("Billing", model=mocked, tools=[look])])

    async def converse(session):
        model.reset()
        both = Reply(reasoning="Both.", calls=[("pay", {}), ("look", {})])
        model.script(both, Reply(calls=[("transfer_to_billing", {})]), Reply("Billed."), both, Reply("Dropped."))
        paused = await run(streamed, agent, "Pay.", session)
        state = paused.to_state()
        state.approve(*paused.interruptions)
        assert (await run(streamed, agent, state, session)).last_agent.name == "Billing"
        assert (await run(streamed, agent, "Again.", session)).interruptions
        assert (await run(streamed, agent, "Never mind.", session)).final_output == "Dropped."
        assert model.take_refusals() == []
        fields = ("type", "role", "name", "content", "output")
        return [[[item.get(field) for field in fields] for item in request.messages] for request in model.requests]

    with closing(SQLiteSession("any")) as theirs:
        assert await converse(session) == await converse(theirs)


def test_the_opening_example_of_the_docs_runs_and_remembers(model, tmp_path):
    root = Path(__file__).parents[2]
    page = (root / "docs" / "agents-sdk.md").read_text(encoding="utf-8")
    example = re.search(r"```python\n(.*?)```", page, re.DOTALL)[1]
    env = os.environ | {"PYTHONPATH": str(root)}
    command = [sys.executable, "-c", MOCK_AS_DEFAULT + example, model.url]
    model.script(Reply("Teal."), Reply("Ochre."))
    for colour in ("Teal.", "Ochre."):
        ran = subprocess.run(command, cwd=tmp_path, env=env, capture_output=True, text=True)
        assert (ran.stdout.strip(), ran.returncode) == (colour, 0), ran.stderr
    assert "Teal." in model.requests[1].text
