"""What is known of the vaults between commands: the catalog and the ledger."""
