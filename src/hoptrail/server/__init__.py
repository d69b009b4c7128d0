"""Answers over HTTP and MCP. Only `http` and `agents`, and what they import, need an extra."""
