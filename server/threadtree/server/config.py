"""The server's settings: flags over the environment."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any

import platformdirs
from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError

from threadtree.protocol.policy import ContextWindow
from threadtree.server.errors import describe, invalid


def data_folder() -> Path:
    return platformdirs.user_data_path("threadtree", appauthor=False)


def _words(given: Any) -> Any:
    return given.split() if isinstance(given, str) else given


class Config(BaseModel):
    """Each field `x` is also the environment variable `THREADTREE_X`."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    db: Path = Field(default_factory=lambda: data_folder() / "threadtree.db")
    policy: str = "pi"
    context_window: ContextWindow = 128_000
    listen: str = "stdio://"
    token_file: Path | None = None
    token: str | None = Field(default=None, repr=False)
    allow_origin: Annotated[list[str], BeforeValidator(_words)] = []
    hook_timeout: float = Field(default=20, gt=0)
    offline: bool = False
    grace_seconds: float = Field(default=300, ge=0)


def load(flags: Mapping[str, Any]) -> Config:
    from_environment = {name: os.environ.get(f"THREADTREE_{name.upper()}") or None for name in Config.model_fields}
    layers = (from_environment, {name: flags.get(name) for name in Config.model_fields})
    try:
        return Config.model_validate({k: value for layer in layers for k, value in layer.items() if value is not None})
    except ValidationError as error:
        raise invalid(f"a flag or THREADTREE_ variable is wrong: {describe(error)}") from error
