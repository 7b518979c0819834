"""OpenCode, which has no hooks."""
