"""Where a server keeps its projects: the built-in vault, or PostgreSQL."""
