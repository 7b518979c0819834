"""`learning = "model"`: a separate model reads a green turn, in a process of its own."""
