"""The answer to `initialize`."""

import os
import sys

from threadtree.protocol import CODEX_VERSION, PROTOCOL_VERSION, VERSION
from threadtree.protocol.calls.handshake import InitializeCapabilities, InitializeResponse
from threadtree.protocol.methods import SERVER_REQUESTS
from threadtree.server.config import Config, data_folder
from threadtree.server.errors import invalid

_HOOKS = [method.name for method in SERVER_REQUESTS if method.name.startswith("hook/")]


def hooks_of(capabilities: InitializeCapabilities) -> frozenset[str]:
    """The `hook/` may be left off."""
    hooks = frozenset(f"hook/{name.removeprefix('hook/')}" for name in capabilities.hooks or ())
    if unknown := sorted(hooks.difference(_HOOKS)):
        raise invalid(f"capabilities.hooks: there is no {unknown[0][:100]}; the hooks are {', '.join(_HOOKS)}")
    return hooks


def greeting(config: Config) -> InitializeResponse:
    return InitializeResponse(
        protocol_version=PROTOCOL_VERSION,
        # Codex's clients take the version between the first slash and the next space, and gate features on it.
        user_agent=f"codex-compatible/{CODEX_VERSION} threadtree/{VERSION}",
        codex_home=str(config.db_file.parent if config.db_file else data_folder()),
        platform_family="windows" if os.name == "nt" else "unix",
        platform_os={"darwin": "macos", "win32": "windows"}.get(sys.platform, sys.platform),
    )
