"""Outside memory banks: the port, and its adapters for Hindsight and MCP."""
