"""Search and read, over notes of every kind."""
