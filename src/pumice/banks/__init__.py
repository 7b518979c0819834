"""Outside memory banks that a project may use."""
