"""Copies of anchored files that git did not have, kept on this machine for a later review."""

from collections.abc import Iterable
from contextlib import suppress
from hashlib import sha256
from pathlib import Path

from pumice.code.anchors import Anchor
from pumice.code.source_file import SourceFile
from pumice.errors import StorageError
from pumice.privacy.credentials import redact
from pumice.system.files import discard, discard_staged, write_file

_MAX_BYTES = 1_000_000


class OldCode:
    """A folder for each anchor, and in it a redacted copy for each memory that has the anchor."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def keep(self, memory: str, anchor: Anchor, file: SourceFile) -> None:
        """A failure costs only a diff, so it does not stop the memory from being saved."""
        if not file.is_binary and len(file.content) <= _MAX_BYTES:
            text = redact(file.content.decode(errors="replace"), keep_lines=True).text
            with suppress(StorageError):
                write_file(self._folder_of(anchor) / memory, text.encode())

    def get(self, anchor: Anchor) -> bytes | None:
        for copy in self._folder_of(anchor).glob("[!.]*"):
            with suppress(OSError):
                return copy.read_bytes()
        return None

    def forget(self, memories: Iterable[str]) -> None:
        names = set(memories)
        for copy in list(self._folder.glob("*/*")):
            if copy.name in names:
                discard(copy)
                with suppress(OSError):
                    copy.parent.rmdir()
        discard_staged(self._folder)

    def _folder_of(self, anchor: Anchor) -> Path:
        return self._folder / sha256(str(anchor).encode(errors="replace")).hexdigest()[:16]
