"""Claude Code's transcripts. A first pass finds the tree (`outline`), and a second reads each part of it (`nodes`)."""

from threadtree.server.transcripts.claude_code.session import read, recognises

__all__ = ["read", "recognises"]
