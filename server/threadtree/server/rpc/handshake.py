"""The answer to `initialize`."""

import os
import sys

from threadtree.protocol import CODEX_VERSION, PROTOCOL_VERSION, VERSION
from threadtree.protocol.calls.handshake import InitializeResponse
from threadtree.server.config import Config


def greeting(config: Config) -> InitializeResponse:
    return InitializeResponse(
        protocol_version=PROTOCOL_VERSION,
        # Codex's clients take the version between the first slash and the next space, and gate features on it.
        user_agent=f"codex-compatible/{CODEX_VERSION} threadtree/{VERSION}",
        codex_home=str(config.db.expanduser().absolute().parent),
        platform_family="windows" if os.name == "nt" else "unix",
        platform_os={"darwin": "macos", "win32": "windows"}.get(sys.platform, sys.platform),
    )
