"""Marks for tests that only some systems can run. Each skips with its reason."""

import ctypes
import socket
import sys

import pytest

WINDOWS = sys.platform == "win32"
WINE = WINDOWS and hasattr(ctypes.windll.ntdll, "wine_get_version")
NO_SUCH_FILE = ctypes.FormatError(2).rstrip(".") if WINDOWS else "No such file"


def hide_what_wine_lacks():
    """`shutil` and Anthropic's SDK use these only if they exist, and Wine 8 has just their names."""
    if WINE:
        del sys.modules["_winapi"].CopyFile2, socket.TCP_KEEPCNT, socket.TCP_KEEPIDLE, socket.TCP_KEEPINTVL


def posix_only(reason):
    return pytest.mark.skipif(WINDOWS, reason=reason)


windows_only = pytest.mark.skipif(not WINDOWS, reason="it is about Windows: run `make test-windows`")
needs_shell = posix_only("Wine's PowerShell is a stub" if WINE else "its commands are written for a POSIX shell")
needs_symlinks = posix_only("Wine makes no symlinks" if WINE else "Windows needs a privilege to make symlinks")
needs_sigterm = posix_only("Windows has no SIGTERM")
needs_own_git = pytest.mark.skipif(WINE, reason="the test itself runs git, which Wine lacks")
needs_modes = posix_only("Windows has no POSIX permissions")
