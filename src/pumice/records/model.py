"""What a vault says about a memory: revisions, marks, and files that should be one of them."""

import os
from hashlib import sha256
from typing import NamedTuple, Protocol

FORMAT_VERSION = 1
PERSONAL = "personal"
REPOSITORY = "repository"
"""Like PERSONAL, it stands in place of a project's key: the checkout's `.pumice/` owns these."""
KINDS = ("decision", "pitfall", "convention", "fact", "preference", "pattern")
MARKS = ("confirm", "withdraw", "erase", "pin", "unpin", "keep")
ACTIVE, RETIRED = "active", "retired"
STATUSES = {ACTIVE: ACTIVE, RETIRED: RETIRED, "stale": RETIRED, "superseded": RETIRED}
REPOSITORY_LABEL = "from the repository"
LEARNED_LABEL = "learned by an agent, not reviewed"
SEED_TAG = "from/"
"""Opens the tag that says which item of `seed` a memory was made from."""

MAX_TITLE = 160
MAX_BODY = 12_000
MAX_ANCHORS = 50
MAX_QUOTES = 5
MAX_CUES = 5
MAX_GLOBS = 20
MAX_CUE = 300
MAX_FILE_BYTES = 64 * 1024
MAX_LISTED_IDS = 2_000
"""The most ids that one record lists. They fill about half of the largest file allowed."""

ID_PATTERN = "[a-z0-9]{12}"
_LETTERS = "abcdefghjkmnpqrstvwxyz"
_SYMBOLS = _LETTERS + "0123456789"


class Revision(NamedTuple):
    """One version of a memory's guidance."""

    id: str
    memory: str
    project: str
    title: str
    body: str
    kind: str = "decision"
    status: str = ACTIVE
    created: str = ""
    replaces: tuple[str, ...] = ()
    anchors: tuple[str, ...] = ()
    tags: tuple[str, ...] = ()
    key: str = ""
    value: str = ""
    expires: str = ""
    author: str = ""
    agent: str = ""
    commit: str = ""
    local: bool = False
    learned: bool = False
    """An agent saved it of its own accord."""
    auto_title: bool = False
    """The title was cut from the guidance, so it must not outlive that text."""
    adopts: str = ""
    """The path of the typed note that this revision takes over."""
    typed: bool = False
    """A person typed the note, so its ids are derived and stand nowhere in it."""
    digest: str = ""
    """The digest of the text as it is now."""
    written_digest: str = ""
    """The digest of the text as it was saved. The two differ in a copy that a person edited."""
    document: str = ""
    part: int = 0
    context: str = ""
    occurred: str = ""
    metadata: tuple[str, ...] = ()
    evidence: tuple[str, ...] = ()
    """Quotes of code. Where there are any, they decide, and anchors only say where it applies."""
    names: tuple[str, ...] = ()
    """The files and identifiers in its text that the code had, where there is no evidence."""
    when: tuple[str, ...] = ()
    """Cues: situations in which it is needed. They are searched, and not shown to an agent."""
    applies_to: tuple[str, ...] = ()
    """Globs of the files that bring it. They never withhold it."""
    succeeds: tuple[str, ...] = ()
    """Those of `replaces` whose code had already changed. They stay true where it has not."""
    branch: str = ""
    """The branch that it was written on, if it succeeds any revision."""
    pinned: bool = False
    """Only a repository's file says so itself. A vault has marks for that."""

    @property
    def corrects(self) -> tuple[str, ...]:
        """Return the revisions that it replaces in every checkout."""
        succeeded = set(self.succeeds)
        return tuple(id for id in self.replaces if id not in succeeded)


class Origin(NamedTuple):
    """The fields of a revision in which a bank's client says where the text comes from."""

    document: str = ""
    part: int = 0
    """Its place in the document."""
    context: str = ""
    occurred: str = ""
    metadata: tuple[str, ...] = ()
    """Each is `name=value`, as a property is a flat list."""


class Mark(NamedTuple):
    """A statement about revisions that holds no guidance."""

    id: str
    memory: str
    project: str
    mark: str
    created: str = ""
    revisions: tuple[str, ...] = ()
    replaces: tuple[str, ...] = ()
    """The pins that an `unpin` lifts."""
    anchors: tuple[str, ...] = ()
    author: str = ""
    agent: str = ""
    commit: str = ""
    evidence: tuple[str, ...] = ()
    names: tuple[str, ...] = ()


class Damage(NamedTuple):
    """A file that cannot be read as a record. `memory` is "" when nothing ties it to one."""

    id: str
    memory: str
    project: str
    problem: str
    hides_nothing: bool = False
    """It cannot be a correction or a retirement, as it is a pin, say, or another project's."""


Record = Revision | Mark | Damage


class Owned(Protocol):
    """Anything that belongs to one memory."""

    @property
    def memory(self) -> str: ...

    @property
    def project(self) -> str: ...


class Copy(NamedTuple):
    """A record as one file of one vault holds it."""

    vault: str
    path: str
    record: Record


def new_id() -> str:
    """Return a random id."""
    return _spell(os.urandom(12))


def derived_id(*parts: str) -> str:
    """Return the id that every machine derives from these parts."""
    return _spell(_hash(parts))


def digest_of(*parts: str) -> str:
    """Return a short digest of the parts."""
    return _hash(parts).hex()[:16]


def reference(record: Owned) -> str:
    """Return the key of a record's memory in the index.

    Personal memories and the repository's have keys of their own, so that a note elsewhere cannot
    replace one by using its id.
    """
    return f"{owner_of(record)}/{record.memory}"


def owner_of(record: Owned, project: str = "project") -> str:
    """Return PERSONAL or REPOSITORY, or else `project`, whichever of its keys the record has."""
    return record.project if record.project in (PERSONAL, REPOSITORY) else project


def _hash(parts: tuple[str, ...]) -> bytes:
    return sha256("\0".join(parts).encode("utf-8", "surrogatepass")).digest()


def _spell(entropy: bytes) -> str:
    # Starting with a letter keeps every YAML reader from taking an id for a number.
    first = _LETTERS[entropy[0] % len(_LETTERS)]
    return first + "".join(_SYMBOLS[byte % len(_SYMBOLS)] for byte in entropy[1:12])
