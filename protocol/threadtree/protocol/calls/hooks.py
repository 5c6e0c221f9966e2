"""What the server asks of a client that listed the hook in `capabilities.hooks`."""

from typing import Literal

from pydantic import Field

from threadtree.protocol.base import Model, Sent, optional


class HookParams(Sent):
    thread_id: str = Field(description="The thread. The hook may call the server about it meanwhile.")
    leaf_id: str = Field(
        description="Its leaf. If that moves before the hooks have answered, the call is a `conflict`."
    )


class HookResponse(Model):
    cancel: bool | None = optional("True to stop the operation. Its caller gets `cancelled`.")
    reason: str | None = optional("Why, for the caller.")


class SummarisingHookResponse(HookResponse):
    summary: str | None = optional("The summary to use, if `wantsSummary` was true.")


class HookBeforeForkParams(HookParams):
    item_id: str = Field(description="The last item that the fork will have.")
    ephemeral: bool = Field(description="Whether the fork will be ephemeral.")


class HookBeforeForkResponse(HookResponse):
    pass


class HookBeforeNavigateParams(HookParams):
    reason: Literal["navigate", "revert"] = Field(description="The call that is moving the thread.")
    target_id: str = Field(description="The new leaf.")
    common_ancestor_id: str = Field(description="The last item that the old path and the new one share.")
    wants_summary: bool = Field(description="Whether a summary of the branch being left is still to be written.")
    instructions: str | None = Field(description="What the caller asked that summary to pay attention to.")


class HookBeforeNavigateResponse(SummarisingHookResponse):
    pass


class HookBeforeCompactParams(HookParams):
    reason: Literal["manual", "threshold", "overflow"] = Field(description="What set the compaction off.")
    first_item_id: str | None = Field(description="The first item to summarise. Null if only the old summary is.")
    first_kept_item_id: str | None = Field(description="The first item after the cut. Null if none is kept.")
    previous_summary: str | None = Field(description="The summary that the new one replaces.")
    tokens_before: int = Field(description="The size of the context.")
    max_summary_tokens: int = Field(description="The room that there is for the summary.")
    wants_summary: bool = Field(description="False if the caller supplied one.")
    instructions: str | None = Field(description="What the caller asked the summary to pay attention to.")


class HookBeforeCompactResponse(SummarisingHookResponse):
    pass
