"""The words of a passage that show why it was found."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from itertools import chain, islice
from operator import itemgetter
from unicodedata import category

from pumice.notes.markdown import one_line
from pumice.ranking.analysis import OPERATORS, note_terms, query_terms
from pumice.ranking.english import IRREGULAR_FORMS
from pumice.ranking.passages import passage_spans, passages

EXCERPT_CHARACTERS = 280
_LONGEST_WORD = 40
_WEB_LINK = r"!?\[([^\[\]]*+)\]\(\w++://[^()]*+\)"

Sighting = tuple[int, int, str]


class Excerpter:
    """Cuts excerpts for one query."""

    def __init__(self, query: str) -> None:
        self._starts = {term: _starts_of(term) for term in query_terms(query)[:200]}

    def excerpt(self, body: str, passage: int) -> str:
        """Return a stretch of the passage, centred where most of the query's terms meet."""
        spans = list(islice(passage_spans(body), passage + 1)) or [(0, 0)]
        text = one_line(body[slice(*spans[passage if passage < len(spans) else 0])])
        text, occurrences = self._readable(text)
        if len(text) <= EXCERPT_CHARACTERS:
            return text
        first, last = _densest(occurrences)
        start = (first + last - EXCERPT_CHARACTERS) // 2
        start = max(0, min(start, len(text) - EXCERPT_CHARACTERS))
        end = start + EXCERPT_CHARACTERS
        if start:
            start = text.find(" ", start - 1, min(first, start + _LONGEST_WORD)) + 1 or start
        if end < len(text) and (gap := text.rfind(" ", max(last, end - _LONGEST_WORD), end)) > 0:
            end = gap
        return "…" * (start > 0) + text[start:end] + "…" * (end < len(text))

    def best_excerpt(self, body: str) -> str:
        """Return an excerpt of the passage that has most of the query, or else of the first."""
        found = [
            {term for _, _, term in _occurrences(one_line(text), self._starts)}
            for text in passages(body)
        ]
        # A word that is in every passage says nothing about which one is meant.
        holders = Counter(chain.from_iterable(found))
        weights = [sum(1 / holders[term] for term in terms) for terms in found]
        return self.excerpt(body, weights.index(max(weights)) if weights else 0)

    def _readable(self, text: str) -> tuple[str, list[Sighting]]:
        """Show web links by their labels, unless their addresses hold more of the query."""
        plain = re.sub(_WEB_LINK, itemgetter(1), text) if "](" in text else text
        occurrences = _occurrences(plain, self._starts)
        present = {term for _, _, term in occurrences}
        missing = {term: starts for term, starts in self._starts.items() if term not in present}
        if missing and plain != text and _occurrences(text, missing):
            return text, _occurrences(text, self._starts)
        return plain, occurrences


def _starts_of(term: str) -> list[str]:
    """Stemming changes only the end of a word, so its start picks the words worth analysing."""
    start = term[: max(2, min(len(term) - 2, 4))]
    return [start, *_other_spellings().get(term, ())]


@cache
def _other_spellings() -> dict[str, list[str]]:
    forms: dict[str, list[str]] = {}
    for form in (*IRREGULAR_FORMS, *OPERATORS):
        forms.setdefault(note_terms(form).strip(), []).append(form)
    return forms


def _occurrences(text: str, starts: Mapping[str, list[str]]) -> list[Sighting]:
    """Return (start, end, term) for each of the terms in the text, in order."""
    found = []
    for start in {text.rfind(" ", 0, at) + 1 for at in _suspects(text, starts)}:
        end = text.find(" ", start) % (len(text) + 1)
        word = text[start:end]
        for term in starts.keys() & note_terms(word).split():
            # In unspaced scripts a word is a whole sentence.
            inside = word.lower().find(term) if len(word) > _LONGEST_WORD else -1
            at = start + max(inside, 0)
            found.append((at, min(end, at + _LONGEST_WORD), term))
    return sorted(found)


def _suspects(text: str, starts: Mapping[str, list[str]]) -> Iterator[int]:
    """Yield a position in each word that may hold a term."""
    lowered = text.encode("ascii", "replace").decode().lower()
    for start in chain.from_iterable(starts.values()):
        at = lowered.find(start)
        while at >= 0:
            yield at
            at = lowered.find(start, at + 1)
    if starts and not text.isascii():
        # Any letter beyond ASCII may fold into a term, and an emoji may be one.
        symbols_count = not "".join(starts).isascii()
        for found in re.finditer(r"[^ -~]", text):
            if symbols_count or category(found[0])[0] not in "PS":
                yield found.start()


def _densest(occurrences: Sequence[Sighting]) -> tuple[int, int]:
    """Return the shortest of the stretches that fit an excerpt and hold the most distinct terms."""
    best, most = (0, 0), 0
    for position, (start, _, _) in enumerate(occurrences):
        terms = set()
        for _, end, term in occurrences[position:]:
            if end - start > EXCERPT_CHARACTERS:
                break
            terms.add(term)
            if (len(terms), start - end) > (most, best[0] - best[1]):
                best, most = (start, end), len(terms)
    return best
