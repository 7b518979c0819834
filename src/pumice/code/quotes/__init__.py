"""Quotes of code: how they are stored, and whether a text still holds them. It needs no grammar."""
