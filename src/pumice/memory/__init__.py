"""The operations on memories and handoffs, about one for each command."""
