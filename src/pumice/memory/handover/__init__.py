"""What one session leaves for the next."""
