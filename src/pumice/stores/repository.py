"""A Store over `.pumice/` in a checkout, whose content is chosen by whoever wrote the clone."""

import os
import stat
from collections.abc import Callable
from pathlib import Path

from pumice.code.checkout import Checkout
from pumice.errors import InvalidInput, Unavailable
from pumice.stores.folder import FolderStore
from pumice.stores.port import MAX_NOTE_BYTES, NoteTooLarge, Stamp, checked_path

FOLDER = ".pumice"
README = f"{FOLDER}/README.md"
SPARSE_HINT = f"Run `git sparse-checkout add {FOLDER}`."
MAX_FILES = 5_000
"""With more, a clone could use up the time that a hook has for the user's own memories."""
_MAX_DEPTH = 12


def may_have_memories(checkout: Checkout) -> bool:
    return _has_folder(checkout.root) or _is_sparse(checkout)


def folder_of(subproject: str) -> str:
    """Return where a project's new files go: one part of a monorepo has a folder of its own."""
    return f"{FOLDER}/{subproject}".removesuffix("/")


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
        self.is_over_limit = False

    def list(self, folder: str) -> dict[str, Stamp]:
        notes = super().list(folder) if _has_folder(self.root) else {}
        blobs = self._left_out() if _is_sparse(self._checkout) else {}
        self.left_in_git = {path: blob for path, blob in blobs.items() if path not in notes}
        notes |= {path: int(blob[:15], 16) for path, blob in self.left_in_git.items()}
        for path in [path for path in notes if path.lower().endswith("/readme.md")]:
            del notes[path]
        self.is_over_limit = len(notes) > MAX_FILES
        return dict(sorted(notes.items())[:MAX_FILES]) if self.is_over_limit else notes

    def read(self, path: str, limit: int = MAX_NOTE_BYTES) -> bytes:
        if path not in self.left_in_git:
            return super().read(path, limit)
        if (data := self._from_git(self.left_in_git[path])) is None:
            raise Unavailable(f"This partial clone lacks the files of {FOLDER}/", hint=SPARSE_HINT)
        if len(data) > limit:
            raise NoteTooLarge(path, limit)
        return data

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
        if folder.count("/") > _MAX_DEPTH:
            return False
        if self._own_folder.startswith(folder) or folder.startswith(self._own_folder):
            return True
        return not os.path.isdir(self._prefix + folder.removeprefix(f"{FOLDER}/"))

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
