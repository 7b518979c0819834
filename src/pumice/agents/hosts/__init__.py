"""One folder for each host: its payloads, its transcript and its settings."""
