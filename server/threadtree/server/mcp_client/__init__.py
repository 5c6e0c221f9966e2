"""Connections to MCP servers. Only `session` imports the SDK, and only `link` imports that, at first need."""
