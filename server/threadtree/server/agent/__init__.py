"""Turns that the server runs: the loop, tool calls and approvals."""
