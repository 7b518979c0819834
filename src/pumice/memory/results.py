"""What operations return. Attribute names are the keys of the JSON output."""

from collections.abc import Sequence
from typing import NamedTuple

from pumice.sharing.results import (
    OutboxState,
)


class Evidence(NamedTuple):
    """A quote of the code that makes a memory true."""

    file: str
    quote: str
    line: int | None
    """Where it starts today, if it was checked and found."""
    place: str
    """The symbol, key or section that it was quoted from."""


class Hit(NamedTuple):
    """A memory that holds in this checkout."""

    id: str
    memory: str
    title: str
    body: str
    kind: str
    freshness: str
    anchors: list[str]
    created: str
    path: str
    score: float
    tags: list[str]
    key: str
    value: str
    expires: str
    personal: bool
    pinned: bool
    author: str
    agent: str
    commit: str
    commits_since: int | None
    """How far the checkout has moved since an unverified memory was saved, if git can tell."""
    signals: dict[str, float]
    """The parts of the score, when asked to explain it."""
    evidence: list[Evidence]
    when: list[str]
    applies_to: list[str]
    learned: bool
    """An agent saved it unasked, and no person has kept it."""
    shared: bool
    """It is the project's, and lies where others may read it."""
    abridged: bool = False
    """The budget had no room for all of it, so `body` is only the passage that matches."""
    repository: bool = False
    """It is a file in the checkout's `.pumice/`."""


class Withheld(NamedTuple):
    """A memory that is named, without its text."""

    id: str
    memory: str
    title: str
    reason: str
    detail: str
    revisions: list[str]
    """The current revisions, which `revise` and `retire` must name."""
    repository: bool = False


class Recalled(NamedTuple):
    results: list[Hit]
    withheld: list[Withheld]
    diagnostics: list[str]
    omitted: int = 0
    """How many items were dropped to fit the budget."""
    reminders: Sequence[str] = ()
    """In a list, where the memories of an earlier id are and how to adopt them."""


class Brief(NamedTuple):
    text: str
    diagnostics: list[str]
    summary: str
    """One line for the user about what was loaded."""
    is_empty: bool


class BriefContents(NamedTuple):
    """A brief, and what found room in it, so that no caller has to parse its text."""

    brief: Brief
    ids: list[str]
    """The handoff and the memories whose text it holds."""
    withheld: list[str]
    """The withheld memories that it names."""
    headings: list[str]


class Similar(NamedTuple):
    id: str
    memory: str
    title: str


class Saved(NamedTuple):
    id: str
    memory: str
    title: str
    path: str
    file: str
    publication: str
    duplicate: bool
    redactions: list[str]
    """The kind of each credential that was removed."""
    similar: list[Similar]
    hints: list[str]
    diagnostics: list[str]
    preview: str = ""
    """In a dry run, the note that would be written."""
    evidence: Sequence[Evidence] = ()


class Confirmed(NamedTuple):
    confirmed: list[str]
    diagnostics: list[str]
    accepted: Sequence[str] = ()
    """A sentence for each quote or symbol that is new to a memory."""


class Pinned(NamedTuple):
    id: str
    memory: str
    title: str
    pinned: bool


class Forgotten(NamedTuple):
    forgotten: list[str]
    files: list[str]
    shared: list[str]
    """The shared stores that held some of the text."""
    diagnostics: list[str]
    handoffs: list[str]
    """Those of `forgotten` that are handoffs."""


class Side(NamedTuple):
    """One text of a memory."""

    id: str
    title: str
    body: str
    status: str
    created: str
    author: str
    agent: str
    anchors: list[str]
    key: str
    value: str
    path: str
    file: str
    current: bool
    kind: str
    tags: list[str]
    expires: str
    evidence: list[Evidence]
    when: list[str]
    applies_to: list[str]
    elsewhere: bool = False
    """It is not current here, but may be in a checkout with other code."""


class Change(NamedTuple):
    """A quote or an anchor that no longer holds. `diff` is empty when no code can be shown."""

    anchor: str
    state: str
    diff: str
    file: str = ""
    line: int | None = None
    """Where the code stands now."""
    problem: str = ""
    quote: str = ""
    lost: Sequence[str] = ()
    """The words of the memory that an anchor's code had, and has no more."""
    omitted: int = 0
    """How many changed lines `diff` leaves out."""
    can_confirm: bool = True
    """False when nothing has taken the code's place, so that confirming needs new evidence."""
    proposal: Evidence | None = None
    """The quote that confirming puts in this one's place."""
    new_anchor: str = ""
    """The symbol that confirming puts in the place of one that is gone."""
    lasting: Evidence | None = None
    """A quote that could decide in the anchor's stead, if it is given as evidence."""


class ReviewItem(NamedTuple):
    id: str
    memory: str
    title: str
    reason: str
    detail: str
    revisions: list[str]
    repository: bool
    next_step: str
    sides: list[Side]
    changes: list[Change]
    group: str = ""
    """The same for memories that one change broke."""
    note: str = ""
    """Its file from the checkout's root, if it is one of the repository's memories."""
    note_line: int | None = None
    """The line of that file that is at fault."""
    edited: bool = False
    """The change under review added that file, or altered what it says."""


class Review(NamedTuple):
    items: list[ReviewItem]
    diagnostics: list[str]
    complete: bool
    """False when a vault, a note or the settings could not be read."""
    base: str = ""
    """The merge base, when `items` are only what was broken since."""
    others: int = 0
    """How many more need review, but not because of that change."""
    counted_all: bool = True
    """False if `others` may be too low, as quotes in unchanged files got only a quick look."""


class Shown(NamedTuple):
    id: str
    memory: str
    title: str
    body: str
    kind: str
    state: str
    """`anchored`, `unverified`, or the reason for withholding."""
    detail: str
    anchors: list[str]
    tags: list[str]
    pinned: bool
    path: str
    file: str
    history: list[Side]
    """Oldest first."""
    absent: list[str]
    """Earlier revisions that are not on this machine."""
    evidence: list[Evidence]
    when: list[str]
    applies_to: list[str]
    learned: bool
    repository: bool = False


class ProjectInfo(NamedTuple):
    id: str
    key: str
    source: str
    """`explicit`, `origin`, `path` or `connection`."""
    root: str
    earlier: list[str]
    """Other ids whose memories are recalled here."""
    adoptable: list[str]
    """Ids that this folder had before a rename or a move, whose memories are not."""


class Adopted(NamedTuple):
    adopted: str
    memories: int
    """How many the project gained."""
    project: ProjectInfo
    diagnostics: list[str]


class Counts(NamedTuple):
    eligible: int
    withheld: int
    reasons: dict[str, int]
    unpublished: int
    """How many `publish --all` would send."""


class Connected(NamedTuple):
    target: str
    root: str
    default: bool
    publish_learnings: bool
    project: str
    key: str
    projects: list[str]
    """The keys of the projects that the vault already holds."""
    diagnostics: list[str]


class Disconnected(NamedTuple):
    target: str
    default: bool


class BankConnected(NamedTuple):
    target: str
    kind: str
    bank: str
    state: str
    diagnostics: list[str]


class BankInfo(NamedTuple):
    target: str
    kind: str
    """`hindsight` or `mcp`."""
    bank: str
    state: str
    """`connected` or `unavailable`."""


class ConnectionInfo(NamedTuple):
    target: str
    root: str
    default: bool
    publish_learnings: bool
    state: str
    """`connected` or `unavailable`."""


class Status(NamedTuple):
    project: ProjectInfo
    vault: str
    connection: ConnectionInfo | None
    """Where this project's memories are shared."""
    own_connection: ConnectionInfo | None
    """Where the personal ones are."""
    bank: BankInfo | None
    memories: Counts
    outbox: OutboxState
    erased: list[str]
    """Memories and handoffs that were erased elsewhere, whose text stays here until `forget`."""
    diagnostics: list[str]
