"""The files and identifiers that a memory's text names, and how a note stores them."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from pumice.code.anchors import mentioned_paths

MAX_NAMES = 30
ANYWHERE = "."
"""The place of a name whose file must not be written in a note."""
_MAX_LENGTH = 100
_STORED = re.compile(r"([\w@+./~-]+) in (.+)")
_IDENTIFIER = re.compile(r"(?<![A-Za-z0-9_])[A-Za-z_][A-Za-z0-9_]{2,}")
_FOLDER = re.compile(r"(?<![\w@+./~-])(?:\./)?((?:\.?\w[\w.-]*/)+)(?!\.?[\w@+/~-])")
_CODE_SHAPED = re.compile(r"[a-z0-9][A-Z]|[A-Z]{2}[a-z]{2}|_[A-Za-z0-9]")
_VERSION = re.compile(r"[vV][0-9_]+|x86_64")
# Code often has a class or a component of the same name, which a text seldom means.
_PRODUCTS = re.compile(
    r"Git(Hub|Lab)|(Java|Type)Script|(Postgre|My|No)SQL|GraphQL|(Mongo|Dynamo|Maria)DB|SQLite"
    r"|(mac|i)OS|iP(hone|ad)|Open(AI|API|SSL|ID)|OAuth2?|PyPI|gRPC|WebSockets?|PowerShell|FastAPI"
    r"|YouTube|PayPal|LinkedIn|WhatsApp|WordPress|ESLint|SQLAlchemy|jQuery|RabbitMQ|IPv[46]"
)


class Name(NamedTuple):
    """A file or an identifier that a text names, and one file in which it was found."""

    word: str
    path: str

    @property
    def target(self) -> str:
        return self.word

    @property
    def identity(self) -> str:
        return self.word

    def __str__(self) -> str:
        return f"{self.word} in {self.path}"


def parse_names(stored: Iterable[str]) -> list[Name]:
    """Read names from a note. Anything else is a person's own use of the property."""
    return [Name(match[1], match[2]) for match in map(_STORED.fullmatch, stored) if match]


def without_places(stored: Iterable[str]) -> tuple[str, ...]:
    """Return the names with no path but those that the text gives."""
    names = parse_names(stored)
    return tuple(str(n if n.word == n.path else n._replace(path=ANYWHERE)) for n in names)


def is_named(word: str, text: str) -> bool:
    """Tell whether the text has the word, other than as part of a longer identifier."""
    return word in (text if is_file_name(word) else _IDENTIFIER.findall(text))


def names_in_text(text: str) -> list[str]:
    """Return the words that may be files or identifiers. Only the code can tell which are."""
    text = re.sub(r"://\S+", " ", text)
    marked = {*re.findall(r"`(\w+)`", text), *re.findall(r"\b(\w+)\((?!e?s\))", text)}
    identifiers = (
        word
        for word in _IDENTIFIER.findall(text)
        if (word in marked or (_CODE_SHAPED.search(word) and not _PRODUCTS.fullmatch(word)))
        and not _VERSION.fullmatch(word)
    )
    words = dict.fromkeys([*identifiers, *sorted(mentioned_paths(text)), *_FOLDER.findall(text)])
    return [word for word in words if len(word) <= _MAX_LENGTH]


def is_file_name(word: str) -> bool:
    """Tell whether a word names a file or a folder, and so is no identifier."""
    return "." in word or "/" in word or word in ("Makefile", "Dockerfile", "Justfile")


def could_be_prose(word: str) -> bool:
    """Tell whether an identifier's spelling would also suit a product or an English word."""
    return "_" not in word and not re.match("[a-z]{2,}[0-9]*[A-Z]", word)
