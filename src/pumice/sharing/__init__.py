"""Saving records, and publishing them to connections."""
