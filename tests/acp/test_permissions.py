"""Choosing when the agent asks."""

import asyncio
import threading

import pytest

from tests.support.model import Reply

pytestmark = pytest.mark.anyio
WRITE = Reply(calls=[("write", {"path": "f.txt", "content": "new\n"})])


@pytest.mark.parametrize(("option", "value"), [("approvals", "untrusted"), ("sandbox", "read-only")])
async def test_an_option_makes_the_agent_ask_before_an_edit(editor, session, folder, model, option, value):
    model.script(WRITE, Reply("Written."), WRITE, Reply("Refused."))
    assert await editor.ask(session, "Write") == "Written."
    assert not editor.questions
    (folder / "f.txt").unlink()
    await editor.agent.set_config_option(session_id=session, config_id=option, value=value)
    editor.choices.append("reject_once")
    assert await editor.ask(session, "Again") == "Refused."
    assert [question["toolCall"]["title"] for question in editor.questions] == ["Write f.txt"]
    assert not (folder / "f.txt").exists()


@pytest.mark.exhaustive
@pytest.mark.parametrize(("option", "value"), [("approvals", "untrusted"), ("sandbox", "read-only")])
async def test_an_option_that_is_set_during_a_turn_holds_in_that_turn(editor, session, folder, model, option, value):
    model.script(Reply("Looking", calls=[("ls", {"path": "."})], hold=(hold := threading.Event())), WRITE)
    editor.choices.append("reject_once")
    prompt = asyncio.create_task(editor.ask(session, "Write"))
    await editor.until(lambda: editor.said() == "Looking")
    setting = asyncio.create_task(editor.agent.set_config_option(session_id=session, config_id=option, value=value))
    await editor.new(folder)  # A round trip, so that the option is sent while the reply is held.
    hold.set()
    await asyncio.gather(setting, prompt)
    assert len(editor.questions) == 1 and not (folder / "f.txt").exists()
