"""Serve answers over HTTP and MCP. Only `http`, `mcp_tools` and what they import need an extra."""
