"""Notes that are rewritten in place, and the links between them."""
