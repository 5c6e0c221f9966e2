"""Items as a client appends them. The server fills in the parent, the turn and whatever id is missing."""

from typing import Annotated, Any, Literal

from pydantic import Field
from typing_extensions import TypeAliasType

from threadtree.protocol.base import Id, Model, optional
from threadtree.protocol.item_fields import (
    AgentMessageFields,
    CommandExecutionFields,
    CustomFields,
    DynamicToolCallFields,
    FileChangeFields,
    InstructionFields,
    ItemStatus,
    McpToolCallFields,
    UserMessageFields,
)


class BaseNewItem(Model):
    id: Id | None = optional("An id of your own, unused in this tree; or an open call's id, to settle that call.")


class NewReplyItem(BaseNewItem):
    step_id: Id | None = optional(
        "Groups the items of one model reply. Without it, reasoning and text followed by calls make one step."
    )


class NewCall(NewReplyItem):
    status: ItemStatus | None = optional(
        "`inProgress` leaves the call open. By default it is open if it has no result."
    )


class NewUserMessage(UserMessageFields, BaseNewItem):
    """What the user sent."""


class NewAgentMessage(AgentMessageFields, NewReplyItem):
    """What the model said."""


class NewReasoning(NewReplyItem):
    """Reasoning to display. To have it sent back to the model, append it in the provider's format instead."""

    type: Literal["reasoning"] = "reasoning"
    summary: list[str] | None = optional("A summary of the reasoning.")
    content: list[str] | None = optional("The reasoning itself.")


class NewDynamicToolCall(DynamicToolCallFields, NewCall):
    """A tool call, with its result if there is one yet."""


class NewCommandExecution(CommandExecutionFields, NewCall):
    """A shell command, with its output if there is any yet."""

    command_actions: list[dict[str, Any]] | None = optional("What the command does, for display.")


class NewFileChange(FileChangeFields, NewCall):
    """A change to files."""


class NewMcpToolCall(McpToolCallFields, NewCall):
    """A call to an MCP server's tool, with its result if there is one yet."""


class NewInstruction(InstructionFields, BaseNewItem):
    """A system or developer message, sent to the model in this place."""


class NewCustom(CustomFields, BaseNewItem):
    """An extension's state."""


NewItem = TypeAliasType(
    "NewItem",
    Annotated[
        NewUserMessage
        | NewAgentMessage
        | NewReasoning
        | NewDynamicToolCall
        | NewCommandExecution
        | NewFileChange
        | NewMcpToolCall
        | NewInstruction
        | NewCustom,
        Field(discriminator="type"),
    ],
)
