"""The checkout: project identity, git and anchors."""
