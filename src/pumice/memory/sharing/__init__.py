"""Connections, and the outbox through which records reach them."""
