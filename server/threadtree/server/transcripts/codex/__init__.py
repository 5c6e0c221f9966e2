"""Codex's rollout files, from the oldest bare ones to those that point into each other."""

from threadtree.server.transcripts.codex.records import recognises
from threadtree.server.transcripts.codex.session import read

__all__ = ["read", "recognises"]
