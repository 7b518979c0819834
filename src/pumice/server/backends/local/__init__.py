"""The backend that serves this user's own vault."""
