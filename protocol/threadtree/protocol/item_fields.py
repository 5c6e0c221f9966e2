"""The content of each item that a client may write. `items` and `new_items` add what identifies it."""

from typing import Any, Literal

from pydantic import Field
from typing_extensions import TypeAliasType

from threadtree.protocol.base import Id, Model, optional
from threadtree.protocol.content import (
    DynamicToolCallOutputContentItem,
    FileUpdateChange,
    McpToolCallError,
    McpToolCallResult,
    UserInput,
)

MessagePhase = TypeAliasType("MessagePhase", Literal["commentary", "partial_answer", "final_answer"])
ItemStatus = TypeAliasType("ItemStatus", Literal["inProgress", "completed", "failed", "declined"])


class UserMessageFields(Model):
    type: Literal["userMessage"] = "userMessage"
    content: list[UserInput] = Field(description="What the user sent.", fail_fast=True)
    client_id: Id | None = optional("The client's own id for this message.")


class AgentMessageFields(Model):
    type: Literal["agentMessage"] = "agentMessage"
    text: str = Field(description="What the model said.")
    phase: MessagePhase | None = optional("Whether this is a remark on the way or the answer, if the model said.")


class CallFields(Model):
    call_id: str | None = optional("The provider's id for the call. It may repeat; the item's `id` never does.")
    duration_ms: int | None = optional("How long the tool ran.")


class DynamicToolCallFields(CallFields):
    type: Literal["dynamicToolCall"] = "dynamicToolCall"
    tool: str = Field(description="The tool's name.")
    namespace: str | None = optional("The tool's group.")
    arguments: Any = Field(description="The arguments as JSON, or the model's own text if that was not JSON.")
    content_items: list[DynamicToolCallOutputContentItem] | None = optional(
        "The result, once there is one.", fail_fast=True
    )
    success: bool | None = optional("Whether the tool succeeded, once it has ended.")


class BuiltInCallFields(CallFields):
    tool: str | None = optional("The name by which the model called the tool.")
    arguments: Any = optional("The arguments that the model gave.")


class CommandExecutionFields(BuiltInCallFields):
    type: Literal["commandExecution"] = "commandExecution"
    command: str = Field(description="The command line.")
    cwd: str = Field(description="The folder that it ran in.")
    aggregated_output: str | None = optional("Its stdout and stderr, interleaved.")
    exit_code: int | None = optional("Its exit status, if it ran to an end.")


class FileChangeFields(BuiltInCallFields):
    type: Literal["fileChange"] = "fileChange"
    changes: list[FileUpdateChange] = Field(description="The files changed.", fail_fast=True)
    output: str | None = optional("What the model was told of the outcome.")


class McpToolCallFields(CallFields):
    type: Literal["mcpToolCall"] = "mcpToolCall"
    server: str = Field(description="The MCP server's name.")
    tool: str = Field(description="The tool's name on that server.")
    called_as: str | None = optional("The name by which the model called it, if not `server__tool`.")
    arguments: Any = Field(description="The arguments as JSON.")
    result: McpToolCallResult | None = optional("The result, once there is one.")
    error: McpToolCallError | None = optional("Why the call failed.")


class InstructionFields(Model):
    type: Literal["instruction"] = "instruction"
    role: Literal["system", "developer"] = Field(description="The role that it is sent under.")
    text: str = Field(description="The instruction.")


class CustomFields(Model):
    type: Literal["custom"] = "custom"
    custom_type: Id = Field(description="Names the kind of state. Prefix it with your extension's name.")
    data: Any = Field(default=None, description="Any JSON. The model never sees it.")
    text: str | None = optional("Text for the model to see here, as a user message.")
