"""A project's memories, offered as a bank."""
