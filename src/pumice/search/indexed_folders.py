"""Which paths of a store hold ordinary notes that may be indexed."""

import re
from typing import NamedTuple

from pumice.records.layout import DEFAULT_ROOT
from pumice.search.note import PROJECT_KEY
from pumice.stores.port import Stamp, Store


class IndexedFolders(NamedTuple):
    """Folders of one store, less every folder of memories beneath them."""

    store: Store
    name: str
    """Tells the store from all others."""
    paths: tuple[str, ...] = ("",)
    root: str = ""
    """Pumice's own folder, if this is a vault that it writes to."""
    skipped: tuple[str, ...] = ()

    def list(self, beneath: str = "") -> dict[str, Stamp]:
        """Return the notes, or those beneath one folder."""
        listing: dict[str, Stamp] = {}
        for folder in self.paths:
            if _contains(folder, beneath) or _contains(beneath, folder):
                listing |= self.store.list(max(folder, beneath, key=len))
        if self.skipped:
            return {path: stamp for path, stamp in listing.items() if self.covers(path)}
        return listing

    def covers(self, path: str) -> bool:
        skipped = any(_contains(folder, path) for folder in self.skipped)
        return not skipped and any(_contains(folder, path) for folder in self.paths)

    def in_root(self, path: str) -> bool:
        return bool(self.root) and _contains(self.root, path)

    def holds_memories(self, path: str) -> bool:
        """Tell whether the path is in a folder of memories, where even a plain note is one."""
        if self.root and _contains(f"{self.root}/Memories", path):
            return True
        if "Memories" not in path and "Memories" not in self.name:
            return False
        file = self.store.file(path)
        for folder in file.parents if file else ():
            root = folder.parent.parent
            if folder.parent.name == "Memories" and (
                re.fullmatch(PROJECT_KEY, folder.name)
                or root.name == DEFAULT_ROOT
                or (root / "Vault.md").is_file()
            ):
                return True
        return False


def outermost(folders: list[str]) -> tuple[str, ...]:
    """Return the folders less those that lie inside another."""
    inner = {a for a in folders for b in folders if a != b and _contains(b, a)}
    return tuple(sorted(set(folders) - inner))


def _contains(folder: str, path: str) -> bool:
    return not folder or f"{path}/".startswith(f"{folder}/")
