"""What Windows and iCloud do to a folder of notes."""

import os

_UNLIMITED = "\\\\?\\"
_PLACEHOLDER = ".icloud"


def system_path(path: str) -> str:
    """Spell an absolute path so that Windows takes more than 260 characters beneath it."""
    if path.startswith(("/", _UNLIMITED)):
        return path
    is_on_a_share = path.startswith("\\\\")
    return f"{_UNLIMITED}UNC{path[1:]}" if is_on_a_share else _UNLIMITED + path


def placeholder_of(location: str) -> str:
    """Return the file that iCloud leaves, before macOS 14, when it evicts a note."""
    folder, _, name = location.rpartition(os.sep)
    return f"{folder}{os.sep}.{name}{_PLACEHOLDER}"


def evicted_name(name: str) -> str:
    """Return the note that a hidden file is the placeholder of, or ""."""
    note = name[1 : -len(_PLACEHOLDER)] if name.endswith(_PLACEHOLDER) else ""
    return note if note.endswith((".md", ".MD")) and not note.startswith(".") else ""
