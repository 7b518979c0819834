"""Telling what an agent learned from what it was told, so that memory does not feed on itself."""

import re
import unicodedata
from collections.abc import Iterable

from pumice.code.anchors import parse_anchor
from pumice.errors import InvalidInput
from pumice.memory.eligibility import Verdict
from pumice.memory.records import ACTIVE, ID_PATTERN, KINDS, Revision, reference
from pumice.memory.workspace import Workspace

_HEADING = rf"\[({ID_PATTERN})\] (?:(?:personal )?(?:{'|'.join(KINDS)}), |withheld \()"
_FENCE = r"(?i)</?pumice-memory|saved notes are reference material"
_CLAUSE_END = r"[.;!?](?:\s|$)|[。\uff1b]|\b(?:because|so that)\b"
_NEGATION = r"(?i)\b(?:\w{2,6}n['\u2019]t|cannot|never|no|not)\b"
_OPENING = r"(?i)^(?:decision|convention|note|remember|we decided|we agreed)(?::| that| to) "
# Flags, names and symbols stay as they are written: `-v` is not `-V`, nor `C` `C++`.
_TOKEN = r"-{0,2}\w+(?:[./]\w+)*|[^\w\s.,:`'\"\u2019()\u2013\u2014]"
_FILLERS = frozenset(
    {"a", "an", "the", "we", "our", "you", "it", "this", "that", "is", "are", "be", "do", "does"}
    | {"must", "should", "always", "all", "as", "in", "on", "of", "for", "use", "uses", "used"}
)
_TERSE_WORDS, _TERSE_LENGTH = 3, 16
_PRONOUN = r"(?i)(?:it|its|they|their)\b"


def repeated(space: Workspace, new: Revision) -> tuple[Verdict, str] | None:
    """Return the memory that says or once said this already, and what to tell the agent."""
    cited = re.findall(_HEADING, new.body)
    past = [
        copy.record
        for mount in space.mounts
        for copy in space.catalog.copies_in(mount.id)
        if isinstance(copy.record, Revision)
    ]
    matches = [*(old for old in past if old.id in cited), *saying_the_same(new, past)]
    found = [(old, v) for old in matches if (v := space.verdict(reference(old))) and v.versions]
    if found:
        old, verdict = max(found, key=lambda pair: pair[0].id in pair[1].heads)
        if verdict.reason == "retired":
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


def saying_the_same(new: Revision, others: Iterable[Revision]) -> list[Revision]:
    """Return the revisions that hold every clause of the new one, however it is inflected."""
    if not (clauses := _clauses(new.body)):
        return []
    words = sorted(_words(new.body))
    # Cutting ten thousand memories into clauses would take a second, and one word rules out most.
    clue = max((w for w in words if w.isascii() and w != "not"), key=len, default="").lower()
    return [
        old
        for old in others
        if old.status == ACTIVE
        and clue in old.body.lower()
        and not (new.key and old.key and (new.key, new.value) != (old.key, old.value))
        and clauses <= _clauses(old.body) | _clauses(old.title)
        and not titled_apart(new, old)
    ]


def titled_apart(new: Revision, old: Revision) -> bool:
    """Tell whether their titles make one text say two things: "Staging port", "Production port"."""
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
    places = [{parse_anchor(anchor).target for anchor in r.anchors} for r in (new, old)]
    return _lacks_a_subject(new.body) or (all(places) and places[0].isdisjoint(places[1]))


def _lacks_a_subject(text: str) -> bool:
    """Tell "Port 8080" and "It needs a restart" from a text that stands without its title."""
    words = _words(text)
    is_a_value = len(text) <= _TERSE_LENGTH or bool(re.search(r"\d", text))
    return (len(words) <= _TERSE_WORDS and is_a_value) or bool(re.match(_PRONOUN, text))


def _words(text: str) -> set[str]:
    return {word for clause in _clauses(text) for word in clause}


def _clauses(text: str) -> set[tuple[str, ...]]:
    """Return the words that carry each clause, in order: "A over B" is not "B over A"."""
    text = re.sub(_NEGATION, "not", re.sub(_OPENING, "", unicodedata.normalize("NFC", text)))
    text = re.sub(r"(?<=[^\W\d]{2})-(?=[^\W\d]{2})", " ", text)
    found = (re.findall(_TOKEN, clause) for clause in re.split(_CLAUSE_END, text))
    return {tuple(_stem(w) for w in words if not _is_filler(w, words)) for words in found} - {()}


def _is_filler(word: str, clause: list[str]) -> bool:
    # "Plan A" and "turn it on" end in words that matter there.
    return word.lower() in _FILLERS and not (word in ("A", "on", "in") and word == clause[-1])


def _stem(word: str) -> str:
    if not (word.isalpha() and word[1:].islower()):
        return word
    return re.sub(r"(?<=\w{3})(?:ies|ied|ing|ed|es|[sey])$", "", word.lower())
