"""The journal in the user's own vault."""
