"""A Store over `.pumice/` in a checkout, whose content is chosen by whoever wrote the clone."""

import os
import stat
from collections.abc import Callable, Iterator
from functools import cache
from pathlib import Path

from pumice.code.checkout import Checkout
from pumice.errors import InvalidInput, Unavailable
from pumice.stores.folder import FolderStore
from pumice.stores.port import MAX_NOTE_BYTES, NoteTooLarge, Stamp, checked_path

FOLDER = ".pumice"
README = f"{FOLDER}/README.md"
SPARSE_HINT = f"Run `git sparse-checkout add {FOLDER}`."
_MAX_DEPTH = 12


def may_have_memories(checkout: Checkout) -> bool:
    return _has_folder(checkout.root) or _is_sparse(checkout)


def folder_of(subproject: str) -> str:
    """Return where a project's new files go: one part of a monorepo has a folder of its own."""
    return f"{FOLDER}/{subproject}".removesuffix("/")


def misplaced_folders(checkout: Checkout, start: Path) -> Iterator[str]:
    """Say where a `.pumice/` below the root belongs, as when a repository joins a monorepo."""
    for folder in (start, *start.parents):
        if checkout.root in folder.parents and _has_folder(folder):
            part = folder.relative_to(checkout.root).as_posix()
            yield (
                f"{part}/{FOLDER}/ is not read. Move its files to {folder_of(part)}/ at the"
                " checkout's root, and write the paths in them from that root."
            )


class RepositoryStore(FolderStore):
    """Paths are relative to the checkout. No link is followed, wherever it leads.

    `from_git` returns a blob. What a sparse checkout leaves out is read from git, as its code is.
    """

    def __init__(
        self, checkout: Checkout, subproject: str, from_git: Callable[[str], bytes | None]
    ) -> None:
        super().__init__(checkout.root)
        self._checkout, self._from_git = checkout, from_git
        self._own_folder = f"{folder_of(subproject)}/"
        self.left_in_git: dict[str, str] = {}
        """The blob of each file that a sparse checkout leaves out."""
        self._committed_folders = cache(self._list_committed_folders)

    def list(self, folder: str) -> dict[str, Stamp]:
        notes = super().list(folder) if _has_folder(self.root) else {}
        blobs = self._left_out() if _is_sparse(self._checkout) else {}
        self.left_in_git = {path: blob for path, blob in blobs.items() if path not in notes}
        notes |= {path: int(blob[:15], 16) for path, blob in self.left_in_git.items()}
        return {path: at for path, at in notes.items() if not path.lower().endswith("/readme.md")}

    def read(self, path: str, limit: int = MAX_NOTE_BYTES) -> bytes:
        if path not in self.left_in_git:
            return super().read(path, limit)
        if (data := self._from_git(self.left_in_git[path])) is None:
            raise Unavailable(f"This partial clone lacks the files of {FOLDER}/", hint=SPARSE_HINT)
        if len(data) > limit:
            raise NoteTooLarge(path, limit)
        return data

    def are_apart(self, first: str, second: str) -> bool:
        """Tell whether two paths lie in folders that are named after two parts of a monorepo."""
        parent = ""
        for one, other in zip(first.split("/")[1:-1], second.split("/")[1:-1], strict=False):
            if one != other:
                return self._is_part(parent, one) and self._is_part(parent, other)
            parent += f"{one}/"
        return False

    def _is_part(self, parent: str, name: str) -> bool:
        folder = parent + name
        return os.path.isdir(self._prefix + folder) or folder in self._committed_folders(parent)

    def _list_committed_folders(self, parent: str) -> set[str]:
        """A sparse checkout has the other parts of a monorepo only in git."""
        if not _is_sparse(self._checkout):
            return set()
        listed = self._checkout.git("ls-tree", "-dz", "--name-only", "HEAD", f"./{parent}")
        return set(os.fsdecode(listed or b"").split("\0"))

    def _left_out(self) -> dict[str, str]:
        # A large repository's index is slow to read, so first ask whether there is any cause.
        if not self._checkout.answer("ls-tree", "HEAD", FOLDER):
            return {}
        listed = self._checkout.git("ls-files", "-z", "-t", "--stage", "--", FOLDER) or b""
        blobs = {}
        for entry in os.fsdecode(listed).split("\0")[:-1]:
            facts, _, path = entry.partition("\t")
            is_note = path.endswith((".md", ".MD")) and "/." not in path
            # Git tags what it leaves out with S, and the mode of a plain file starts with 100.
            if facts.startswith("S 100") and is_note and self._is_read(path[: path.rfind("/") + 1]):
                blobs[path] = facts.split()[2]
        return blobs

    def _scan(self, folder: str, notes: dict[str, Stamp], now: int) -> None:
        if self._is_read(folder):
            super()._scan(folder, notes, now)

    def _is_read(self, folder: str) -> bool:
        """One part of a monorepo does not read the folders that are named after other parts."""
        return folder.count("/") <= _MAX_DEPTH and not self.are_apart(self._own_folder, folder)

    def _joined(self, path: str) -> str:
        if path != FOLDER:
            checked_path(path.removeprefix(f"{FOLDER}/"))
        return self._prefix + path.replace("/", os.sep)

    def _locate(self, path: str) -> str:
        location = self._joined(path)
        if self._passes_a_link(location) and os.path.realpath(location) != location:
            raise InvalidInput(
                f"{path} is reached through a link, which Pumice does not follow",
                hint="Put the folder or file itself in place of the link.",
            )
        return location


def _has_folder(root: Path) -> bool:
    try:
        return stat.S_ISDIR(os.lstat(f"{root}/{FOLDER}").st_mode)
    except OSError:
        return False


def _is_sparse(checkout: Checkout) -> bool:
    return bool(checkout.git_dir) and os.path.isfile(f"{checkout.git_dir}/info/sparse-checkout")
