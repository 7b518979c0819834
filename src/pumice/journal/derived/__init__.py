"""Pages that are generated from a vault's records."""
