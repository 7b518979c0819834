"""One small module for each host: its payloads in, its answers out."""
