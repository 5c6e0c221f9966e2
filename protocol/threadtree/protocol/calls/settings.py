"""Changing a thread's model and permissions between turns."""

from typing import Any, Literal

from pydantic import Field

from threadtree.protocol.base import Sent, WriteParams, WriteResponse, optional
from threadtree.protocol.calls.threads import Name
from threadtree.protocol.notifications import ThreadEvent
from threadtree.protocol.threads import AskForApproval, SandboxPolicy


class ThreadSettingsUpdateParams(WriteParams):
    model: Name | None = optional("The model to talk to.")
    effort: Name | None = optional("How hard the model should reason.")
    cwd: str | None = optional("The working folder.")
    approval_policy: AskForApproval | None = optional("When tools ask before they act.")
    sandbox_policy: SandboxPolicy | None = optional("What tools may touch without asking.")


class ThreadSettingsUpdateResponse(WriteResponse):
    pass


class ThreadSettings(Sent):
    """What a thread's next turn runs with."""

    model: str = Field(description="The model that it talks to, or `none`.")
    model_provider: str = Field(description="Where that model runs, or `none`.")
    effort: str | None = Field(description="How hard the model is asked to reason.")
    cwd: str = Field(description="Its working folder.")
    approval_policy: AskForApproval = Field(description="When tools ask before they act.")
    approvals_reviewer: Literal["user"] = Field(default="user", description="Who answers approvals.")
    sandbox_policy: SandboxPolicy = Field(description="What tools may touch without asking.")
    active_permission_profile: dict[str, Any] = Field(description="The sandbox again. For Codex's clients.")
    collaboration_mode: dict[str, Any] = Field(description="The model and effort again. For Codex's clients.")


class ThreadSettingsUpdatedNotification(ThreadEvent):
    thread_settings: ThreadSettings = Field(description="The settings now in force.")
