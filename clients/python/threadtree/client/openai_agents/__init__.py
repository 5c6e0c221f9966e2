"""A `Session` for the OpenAI Agents SDK. Only this package imports the SDK."""

from importlib.util import find_spec

if find_spec("agents") is None:
    raise ModuleNotFoundError("ThreadtreeSession needs the Agents SDK: pip install openai-agents", name="agents")

from threadtree.client.openai_agents.session import ThreadtreeSession

__all__ = ["ThreadtreeSession"]
