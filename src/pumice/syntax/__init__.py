"""Symbols and their fingerprints. Importing anything here loads tree-sitter."""
