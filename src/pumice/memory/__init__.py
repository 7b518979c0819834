"""Revisions, eligibility, and everything that reads or writes a memory."""
