"""Search and read over every kind of note: what is in reach, its index, and the answers."""
