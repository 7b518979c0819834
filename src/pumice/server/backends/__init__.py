"""Where a server keeps its projects and tokens."""
