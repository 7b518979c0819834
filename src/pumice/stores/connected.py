"""A folder that may be on a drive that is not there."""

import os
from collections.abc import Mapping
from pathlib import Path

from pumice.errors import Unavailable
from pumice.stores.folder import FolderStore
from pumice.stores.port import MAX_NOTE_BYTES, NoSuchNote, Stamp


class ConnectedFolder(FolderStore):
    """Unavailable unless its root folder is there: an empty mount point is not an empty vault."""

    def __init__(self, vault: Path, root: str) -> None:
        super().__init__(vault)
        self._root_folder = self.root / root

    def list(self, folder: str) -> dict[str, Stamp]:
        notes = super().list(folder)
        self._require_present()
        return notes

    def read(self, path: str, limit: int = MAX_NOTE_BYTES) -> bytes:
        try:
            return super().read(path, limit)
        except NoSuchNote:
            self._require_present()
            raise

    def create(self, notes: Mapping[str, bytes]) -> None:
        self._require_present()
        super().create(notes)

    def delete(self, path: str) -> None:
        self._require_present()
        super().delete(path)

    def _require_present(self) -> None:
        if not os.path.isdir(self._root_folder):
            raise Unavailable(
                f"The vault is unavailable: there is no {self._root_folder}",
                hint="Mount its drive, or run `pumice connect` with its new path.",
            )
