from memory_support import folder, memory  # noqa: F401
