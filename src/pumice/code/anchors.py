"""Anchors as text: what a user types, and what a note stores."""

import re
from functools import lru_cache
from typing import NamedTuple

from pumice.errors import InvalidAnchor

FORMS = "Write path, path::Symbol or path:10-24."
# Opens the fingerprint of a decision record, which covers only its status and its decision.
DECISION_SCHEME = "d1:"
_MAX_LENGTH = 1000


class Anchor(NamedTuple):
    """A piece of code, and its fingerprint when a memory was tied to it."""

    path: str
    symbol: str = ""
    lines: tuple[int, int] | None = None
    fingerprint: str = ""

    @property
    def target(self) -> str:
        if self.symbol:
            return f"{self.path}::{self.symbol}"
        return f"{self.path}:{self.lines[0]}-{self.lines[1]}" if self.lines else self.path

    @property
    def is_decision(self) -> bool:
        """Tell whether it is to what a decision record decides, and not to the file's bytes."""
        return self.fingerprint.startswith(DECISION_SCHEME)

    @property
    def identity(self) -> str:
        """Two anchors with the same identity are one, whatever their fingerprints."""
        return self.target

    def __str__(self) -> str:
        return f"{self.target} {self.fingerprint}".rstrip()


def parse_anchor(stored: str) -> Anchor:
    """Read an anchor from a note, trusting it no more than one that was typed."""
    target, _, fingerprint = stored.strip().rpartition(" ")
    if not re.fullmatch(r"[a-z][a-z0-9]{0,15}:[0-9A-Za-z]{1,128}", fingerprint):
        raise InvalidAnchor(
            f"The anchor {stored[:200]!r} has no fingerprint",
            hint="Set anchors with `pumice revise --anchor`.",
        )
    anchor = parse_target(target)
    require_anchorable(anchor.path)
    return anchor._replace(fingerprint=fingerprint)


def parse_target(target: str) -> Anchor:
    """Split a target into its path and its symbol or lines."""
    if len(target) > _MAX_LENGTH:
        raise InvalidAnchor(f"An anchor is at most {_MAX_LENGTH} characters long", hint=FORMS)
    path, separator, symbol = target.partition("::")
    symbol = symbol.replace("::", ".").strip("() ")
    if not path or (separator and not symbol) or _has_controls(target):
        raise InvalidAnchor(f"{target!r} is not an anchor", hint=FORMS)
    if separator:
        return Anchor(path, symbol)
    numbers = re.search(r":([0-9]+)(?:-([0-9]+))?$", path)
    if numbers is None:
        return Anchor(path)
    first, last = int(numbers[1]), int(numbers[2] or numbers[1])
    if not 1 <= first <= last:
        raise InvalidAnchor(
            f"{target} is not a range of lines", hint="Count from 1, and put the lower line first."
        )
    return Anchor(path[: numbers.start()], lines=(first, last))


def require_anchorable(path: str) -> None:
    """Refuse a path that leaves the checkout, or names a file that must not be read."""
    if fault := path_fault(path):
        raise InvalidAnchor(f"{path!r} {fault}", hint="Anchor a source file in the checkout.")


@lru_cache(4096)
def path_fault(path: str) -> str:
    """Say why a path, relative to the root, cannot carry an anchor; "" if it can."""
    parts = path.split("/")
    if path == ".":
        return "is a folder"
    if {"", ".", ".."} & set(parts) or "\\" in path or re.match("[A-Za-z]:", path):
        return "is not a path inside the checkout"
    if _has_controls(path) or path != path.strip() or re.search(r"::|:[0-9-]+$", path):
        return "has a name that an anchor cannot hold"
    # Windows ignores trailing dots and spaces, and reads what follows a colon as a stream.
    names = [part.partition(":")[0].rstrip(". ").casefold() for part in parts]
    if ".git" in names:
        return "belongs to git"
    if names[-1].endswith(".env") or any(re.match(r"\.env(rc)?($|[._~-])", n) for n in names):
        return "is an environment file, which may hold secrets"
    return ""


def mentioned_paths(text: str) -> set[str]:
    """Return the file paths and file names that prose mentions."""
    paths = set()
    for word in re.findall(r"[\w@+./\\:~-]+", text):
        if "://" in word or not ("." in word or "/" in word or word.endswith("file")):
            continue
        path = re.sub(r"^[A-Za-z]:/", "/", word.replace("\\", "/"))
        path = path.partition(":")[0].rstrip(".-").removeprefix("./")
        name = path.rpartition("/")[2]
        stem, dot, suffix = name.rpartition(".")
        is_abbreviation = len(stem) == 1 and name.lower() in ("e.g", "i.e", "a.m", "p.m")
        has_suffix = dot and re.fullmatch("[A-Za-z][A-Za-z0-9]{0,11}", suffix)
        if (has_suffix and not is_abbreviation) or name in ("Makefile", "Dockerfile", "Justfile"):
            paths.add(path)
    return paths


def _has_controls(text: str) -> bool:
    return not text.isprintable() and bool(
        re.search("[\x00-\x1f\x7f-\x9f\u2028-\u202e\ud800-\udfff]", text)
    )
