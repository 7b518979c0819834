"""`learning = "model"`: once checks pass, a separate model reads the turn for memories."""
