"""Keeping a project's bank up to date."""
