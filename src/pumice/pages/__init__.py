"""Notes with a stable name, a generated block and a person's part."""
