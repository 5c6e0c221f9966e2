"""Pi's session files, versions 1 to 3."""

from threadtree.server.transcripts.pi.session import read, recognises

__all__ = ["read", "recognises"]
