"""Revisions, marks and handoffs: their format, their history and the verdict on them."""
