"""Coding agents: hooks, transcripts, and wiring them up."""
