"""One project's settings, vaults, indexes and state, open for one operation."""
