"""Other tools' data, turned into records."""
