"""Settings, folders, files, SQLite and HTTP."""
