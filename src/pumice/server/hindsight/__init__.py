"""Hindsight's HTTP API, as our server imitates it."""
