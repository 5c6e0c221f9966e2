"""Serves the clients of Codex: every connection that does not ask for `capabilities.treeApi`."""
