"""A context policy is data: one object of settings over shared mechanisms."""

from typing import Annotated, Any

from pydantic import ConfigDict, Field, model_validator
from typing_extensions import TypeAliasType

from threadtree.protocol.base import Count, Model, optional

Share = Annotated[float, Field(ge=0, le=1)]
Positive = Annotated[int, Field(ge=1, le=2**53 - 1)]
ContextWindow = Annotated[int, Field(ge=256, le=100_000_000)]


class Policy(Model):
    """How a thread is kept inside its window.

    As a param, the fields given override the preset's. As a result, every field is filled in.
    """

    model_config = ConfigDict(extra="forbid")

    preset: str | None = optional("The preset that supplies the fields left out. The server's default if absent.")

    read_max_lines: Positive = Field(default=2_000, description="The most lines that one `read` returns.")
    read_max_bytes: Positive = Field(default=51_200, description="The most bytes that one `read` returns.")

    auto_compact: bool = Field(
        default=False, description="Whether `prepare` makes the context fit. If not, it never compacts or refuses."
    )
    reserve_tokens: Count = Field(default=0, description="Compact above the window minus this many tokens.")
    reserve_max_share: Share = Field(default=0.25, description="Caps `reserveTokens` at this share of the window.")

    keep_recent_tokens: Count = Field(default=20_000, description="About how much of the newest history a cut keeps.")
    keep_recent_max_share: Share = Field(
        default=0.33, description="Caps `keepRecentTokens` at this share of the window."
    )

    summary_max_tokens: Count = Field(default=8_000, description="The most that a summary may take.")
    summary_max_share: Share = Field(default=0.2, description="Caps `summaryMaxTokens` at this share of the window.")
    list_files: bool = Field(default=False, description="Whether a summary comes with the files read and changed.")

    @model_validator(mode="before")
    @classmethod
    def _null_means_absent(cls, given: Any) -> Any:
        return {key: value for key, value in given.items() if value is not None} if isinstance(given, dict) else given


PolicyChoice = TypeAliasType("PolicyChoice", str | Policy)
