"""What a repository already knows, as a list for an agent to turn into memories."""
