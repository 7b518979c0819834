"""One reader for each tool's data."""
