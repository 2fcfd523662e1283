"""Commands that start a server: the hub, the dashboard and MCP."""
