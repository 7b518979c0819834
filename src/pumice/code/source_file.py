"""One version of one file, and where an anchor's code lies in it."""

from contextlib import suppress
from functools import cached_property
from hashlib import sha256
from os.path import splitext

from pumice.code.anchors import DECISION_SCHEME, Anchor
from pumice.code.cache import Cache
from pumice.code.lines import Lines
from pumice.syntax.budget import TooIntricate
from pumice.syntax.fingerprints import SCHEME, STRICTER_SCHEME, fingerprint_of
lazy from pumice.code.decisions import essence
lazy from pumice.code.quotes.document import FileText
lazy from pumice.syntax.outline import Outline

_SUFFIXES = {
    "python": ("py", "pyi", "pyw"),
    "javascript": ("js", "jsx", "mjs", "cjs"),
    "typescript": ("ts", "mts", "cts"),
    "tsx": ("tsx",),
    "go": ("go",),
    "rust": ("rs",),
    "java": ("java",),
}
# Cached in place of a fingerprint, so that only one command waits to find that out.
_UNREADABLE = "?"
_LANGUAGES = {suffix: name for name, suffixes in _SUFFIXES.items() for suffix in suffixes}


def language_of(path: str) -> str:
    """Return the language of a file in which symbols can be anchored, else ""."""
    return _LANGUAGES.get(splitext(path)[1][1:].lower(), "")


class SourceFile:
    """A file's content, without a byte order mark and with plain line ends."""

    def __init__(self, path: str, content: bytes, cache: Cache) -> None:
        self.path = path
        self.language = language_of(path)
        self.is_binary = b"\0" in content
        if not self.is_binary:
            content = content.removeprefix(b"\xef\xbb\xbf")
            content = content.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
        self.content = content
        self._cache = cache

    @cached_property
    def lines(self) -> Lines:
        return Lines(self.content, self.path)

    @cached_property
    def document(self) -> FileText:
        new = FileText(self.path, "" if self.is_binary else self.content.decode(errors="replace"))
        shared: FileText = self._cache.in_use.setdefault((self.path, self.digest), new)
        return shared

    @property
    def outline(self) -> Outline:
        if self._outline is None:
            raise TooIntricate
        return self._outline

    def fingerprint(self, anchor: Anchor, scheme: str = STRICTER_SCHEME) -> str:
        """Return the fingerprint of what the anchor names in this file; "" if that is absent.

        Raises:
            TooIntricate: for a symbol that takes too many steps to read.
        """
        if anchor.symbol:
            return self._symbol_fingerprint(anchor.symbol, scheme)
        if anchor.is_decision:
            return self._decision_fingerprint()
        if anchor.lines is None:
            return fingerprint_of(self.content)
        fits = anchor.lines[1] <= len(self.lines.lines)
        return self.lines.fingerprint(anchor.lines) if fits else ""

    def find(self, anchor: Anchor) -> Anchor | None:
        """Return the anchor as it lies in this file, if the file holds its code unchanged."""
        if anchor.lines:
            span = self.lines.find(anchor.fingerprint, anchor.lines)
            return span and anchor._replace(path=self.path, lines=span)
        scheme = SCHEME if anchor.fingerprint.startswith(SCHEME) else STRICTER_SCHEME
        with suppress(TooIntricate):
            if anchor.fingerprint and self.fingerprint(anchor, scheme) == anchor.fingerprint:
                return anchor._replace(path=self.path)
        return None

    def lacks(self, anchor: Anchor) -> bool:
        """Tell whether the anchor names a symbol that is surely not in this file."""
        with suppress(TooIntricate):
            return bool(anchor.symbol) and not self.fingerprint(anchor)
        return False

    def excerpt(self, anchor: Anchor) -> list[bytes]:
        """Return the lines that the anchor covers."""
        lines = self.content.splitlines()
        if anchor.symbol:
            rows = self.outline.covered_rows(anchor.symbol) if self.language else []
            lines = [lines[row] for row in rows if row < len(lines)]
        elif anchor.lines:
            lines = lines[anchor.lines[0] - 1 : anchor.lines[1]]
        return lines

    @cached_property
    def _outline(self) -> Outline | None:
        with suppress(TooIntricate):
            return Outline(self.language, self.content)
        return None

    @cached_property
    def digest(self) -> str:
        return sha256(self.content).hexdigest()

    def _decision_fingerprint(self) -> str:
        question = (DECISION_SCHEME, self.path, self.digest)
        if not (fingerprint := self._cache.get(*question)):
            fingerprint = fingerprint_of(essence(self.path, self.content), DECISION_SCHEME)
            self._cache.put(*question, answer=fingerprint)
        return str(fingerprint)

    def _symbol_fingerprint(self, symbol: str, scheme: str) -> str:
        # When files are searched for one that was renamed, most can be spared the parse.
        if not self.language or symbol.rpartition(".")[2].encode() not in self.content:
            return ""
        question = ("symbol", scheme, self.language, self.digest, symbol)
        fingerprint: str | None = self._cache.get(*question)
        if fingerprint is None:
            fingerprint = _UNREADABLE
            with suppress(TooIntricate):
                fingerprint = self.outline.fingerprint(symbol, scheme)
            self._cache.put(*question, answer=fingerprint)
        if fingerprint == _UNREADABLE:
            raise TooIntricate
        return fingerprint
