"""Keeping a project's outside bank up to date."""
