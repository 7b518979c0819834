"""Using an outside bank beside the vaults."""
