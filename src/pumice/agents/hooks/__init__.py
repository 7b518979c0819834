"""What Pumice does when an agent's host reports an event."""
