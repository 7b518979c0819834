"""Telling what an agent learned from what it was told, so that memory does not feed on itself."""

import re
import unicodedata
from collections.abc import Iterable

from pumice.code.ties import parse_ties
from pumice.errors import InvalidInput
from pumice.records.model import ACTIVE, ID_PATTERN, KINDS, PERSONAL, Revision, reference
from pumice.records.reasons import Reason
from pumice.records.verdict import Verdict
from pumice.workspace.workspace import Workspace

_HEADING = rf"\[({ID_PATTERN})\] (?:(?:personal )?(?:{'|'.join(KINDS)}), |withheld \()"
_FENCE = r"(?i)</?pumice-memory|saved notes are reference material"
# A reason keeps its conjunction, so that it does not pass for a statement of its own.
_CLAUSE_END = r"(?<=\S)[.;](?:\s|$)|[。\uff1b]|\b(?=because |so that )"
_NEGATION = r"\b(?:[Dd]o(?:es)?(?:n['\u2019]t| not)|[Nn]ever)\b"
_OPENING = r"(?i)^(?:decision|convention|note|remember|we decided|we agreed)(?::| that| to) "
_LEAD = r"^(?:[Ww]e |[Yy]ou )?(?:[Aa]lways )?"
_ARTICLE = r"(?<!\S)(?:the|an?|our) (?=[\w`])"
_TITLE_FILLERS = {"a", "an", "the", "our", "is", "are", "as", "in", "on", "of", "for", "use"}
_TERSE_WORDS, _TERSE_LENGTH = 3, 16
_BATCH = 20
_PRONOUN = r"(?i)(?:it|its|they|their|this|these)\b"


class Sayings:
    """Revisions, to be found by what they say."""

    def __init__(self, revisions: Iterable[Revision] = ()) -> None:
        self._uncut = [revision for revision in revisions if revision.status == ACTIVE]
        self._by_clause: dict[tuple[str, ...], set[Revision]] = {}
        self._questions = 0

    def add(self, revision: Revision) -> None:
        self._uncut += [revision] * (revision.status == ACTIVE)

    def saying_the_same(self, new: Revision) -> list[Revision]:
        """Return the revisions that say all that the new one does. In doubt, one does not."""
        if not (clauses := _clauses(new.body)):
            return []
        # Cutting ten thousand memories into clauses takes a second, which only a batch repays.
        self._questions += 1
        words = sorted(word for word in clauses[0] if word.isascii() and word != "not")
        self._cut(max(words, key=len, default="") if self._questions < _BATCH else "")
        holders = sorted((self._by_clause.get(clause, set()) for clause in clauses), key=len)
        return [
            old
            for old in sorted(set.intersection(*holders))
            if _holds(old, new)
            and (not new.key or (new.key, new.value) == (old.key, old.value))
            and (new.project != PERSONAL or old.project == PERSONAL)
            and not titled_apart(new, old)
        ]

    def _cut(self, clue: str) -> None:
        """Index the clauses of the revisions that have this word."""
        revisions, self._uncut, clue = self._uncut, [], clue.lower()
        for revision in revisions:
            if clue not in revision.body.lower():
                self._uncut.append(revision)
                continue
            for clause in _clauses(revision.body):
                self._by_clause.setdefault(clause, set()).add(revision)


def ever_said(space: Workspace) -> Sayings:
    """Return every revision at hand, replaced ones included."""
    records = (copy.record for mount in space.scanned for copy in space.index.copies_in(mount.id))
    return Sayings(record for record in records if isinstance(record, Revision))


def repeated(space: Workspace, new: Revision, past: Sayings) -> tuple[Verdict, str] | None:
    """Return the memory that says or once said this already, and what to tell the agent."""
    cited = re.findall(_HEADING, new.body)
    refs = dict.fromkeys(ref for id in cited for ref in space.index.find("id", id))
    records = (copy.record for ref in refs for copy in space.index.copies(ref))
    matches = [
        r for r in records if isinstance(r, Revision) and r.id in cited and r.body in new.body
    ]
    matches += past.saying_the_same(new)
    found = [(old, v) for old in matches if (v := space.verdict(reference(old))) and v.versions]
    if found:
        old, verdict = max(found, key=lambda pair: pair[0].id in pair[1].heads)
        if verdict.reason == Reason.RETIRED:
            why = "It was retired"
        else:
            why = "It is known" if old.id in verdict.heads else "It has been revised since"
        return verdict, f"{why}, so nothing new was saved. To change it, revise it."
    if cited or re.search(_FENCE, f"{new.title} {new.body}"):
        raise InvalidInput(
            "This is recalled text, so nothing new was saved",
            hint="Save only what this work decided, in your own words.",
        )
    return None


def titled_apart(new: Revision, old: Revision) -> bool:
    """Tell whether titles or ties make one text say two things: "Staging port", "Live port"."""
    places = [{tie.target for tie in parse_ties(r.evidence, r.anchors)} for r in (new, old)]
    is_elsewhere = all(places) and places[0].isdisjoint(places[1])
    if new.learned and is_elsewhere and _lacks_a_subject(new.body):
        return True
    if new.auto_title or old.auto_title:
        return False
    if _clauses(new.title) == _clauses(old.title):
        return False
    first, second, said = (_words(text) for text in (new.title, old.title, new.body))
    # A number, a negation or a symbol changes what is said.
    if any(word == "not" or not word.isalpha() for word in (first ^ second) - said):
        return True
    if not (first - second - said and second - first - said):
        return False
    if not new.learned:
        return True
    # An agent makes up a new title each time, so it takes more to believe that it means another.
    differ_in_one_word = len(first - second) == len(second - first) == 1
    return differ_in_one_word or is_elsewhere or _lacks_a_subject(new.body)


def _lacks_a_subject(text: str) -> bool:
    """Tell "Port 8080" and "It needs a restart" from a text that stands without its title."""
    words = _words(text)
    is_a_value = len(text) <= _TERSE_LENGTH or bool(re.search(r"\d", text))
    return (len(words) <= _TERSE_WORDS and is_a_value) or bool(re.match(_PRONOUN, text))


def _words(text: str) -> set[str]:
    tokens = re.findall(r"\w+|[^\w\s.,:`'\"()-]", re.sub(_NEGATION, "not", text).lower())
    return {*tokens} - _TITLE_FILLERS


def _clauses(text: str) -> tuple[tuple[str, ...], ...]:
    """Return each clause's words, less only what cannot change a fact.

    Endings, case and punctuation within a word can: `hosts`, `-V`, `.env` and `save!`.
    """
    text = re.sub(_NEGATION, "not", re.sub(_OPENING, "", unicodedata.normalize("NFC", text)))
    clauses = []
    for clause in re.split(_CLAUSE_END, text):
        clause = re.sub(_LEAD, "", clause.strip())
        clause = re.sub(r"^\w(?=[^\W\d_A-Z]*[ ,])", lambda first: first[0].lower(), clause)
        words = re.sub(_ARTICLE, "", clause).split()
        clauses.append(tuple(word.removesuffix(",").strip("`") for word in words))
    return tuple(filter(None, clauses))


def _holds(old: Revision, new: Revision) -> bool:
    """Tell whether the new clauses stand together, and in the same order, in the old text."""
    said, clauses = _clauses(old.body), _clauses(new.body)
    # What "it" is depends on the sentence before.
    starts = range(1 if re.match(_PRONOUN, new.body) else len(said))
    return any(said[start : start + len(clauses)] == clauses for start in starts)
