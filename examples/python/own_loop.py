"""An agent that calls its own model and tools. Threadtree keeps the history and fits it to the window."""

import json
from typing import Any

from threadtree.client import BlockingClient, types

ADD = types.ToolSpec.model_validate(
    {
        "type": "function",
        "name": "add",
        "description": "Adds numbers.",
        "inputSchema": {"type": "object", "properties": {"numbers": {"type": "array", "items": {"type": "number"}}}},
    }
)


def ask_model(request: dict[str, Any]) -> dict[str, Any]:
    """Stands in for a model, so that this runs offline. Send `request` to a Chat Completions API instead."""
    last = request["messages"][-1]
    if last["role"] == "tool":
        return {"role": "assistant", "content": f"It is {last['content']}."}
    function = {"name": "add", "arguments": '{"numbers": [19, 23]}'}
    return {"role": "assistant", "tool_calls": [{"id": "call_1", "type": "function", "function": function}]}


def run_tool(call: dict[str, Any]) -> dict[str, Any]:
    numbers = json.loads(call["function"]["arguments"])["numbers"]
    return {"role": "tool", "tool_call_id": call["id"], "content": str(sum(numbers))}


with BlockingClient.spawn(db="threads.db") as client:
    thread = client.thread_start(dynamic_tools=[ADD], context_window=8_000).thread
    messages = [{"role": "user", "content": "What is 19 + 23?"}]
    while messages:
        client.thread_messages_append(thread_id=thread.id, format="openai-chat", messages=messages)
        reply = ask_model(client.thread_context_prepare(thread_id=thread.id, format="openai-chat").request)
        client.thread_messages_append(thread_id=thread.id, format="openai-chat", messages=[reply])
        messages = [run_tool(call) for call in reply.get("tool_calls", [])]
    print(reply["content"])
