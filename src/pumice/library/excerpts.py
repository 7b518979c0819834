"""The words of a passage that show why it was found."""

import re
from collections.abc import Sequence

from pumice.notes.markdown import one_line
from pumice.search.analysis import note_terms, query_terms
from pumice.search.passages import passages

EXCERPT_CHARACTERS = 280
_LONGEST_WORD = 40
_WEB_LINK = r"!?\[([^\[\]]*+)\]\(\w++://[^()]*+\)"

Sighting = tuple[int, int, str]


class Excerpter:
    """Cuts excerpts for one query."""

    def __init__(self, query: str) -> None:
        self._terms = frozenset(query_terms(query)[:200])
        # Stemming changes only the end of a word, so its start picks the words worth analysing.
        self._starts = frozenset(term[:2] for term in self._terms)

    def excerpt(self, body: str, passage: int) -> str:
        """Return a stretch of the passage, centred where most of the query's terms meet."""
        parts = passages(body)
        text = one_line(parts[passage if 0 <= passage < len(parts) else 0]) if parts else ""
        text, sightings = self._readable(text)
        if len(text) <= EXCERPT_CHARACTERS:
            return text
        first, last = _densest(sightings)
        start = (first + last - EXCERPT_CHARACTERS) // 2
        start = max(0, min(start, len(text) - EXCERPT_CHARACTERS))
        end = start + EXCERPT_CHARACTERS
        if start:
            start = text.find(" ", start - 1, min(first, start + _LONGEST_WORD)) + 1 or start
        if end < len(text) and (gap := text.rfind(" ", max(last, end - _LONGEST_WORD), end)) > 0:
            end = gap
        return "…" * (start > 0) + text[start:end] + "…" * (end < len(text))

    def _readable(self, text: str) -> tuple[str, list[Sighting]]:
        """Show web links by their labels, unless their addresses hold more of the query."""
        plain = re.sub(_WEB_LINK, r"\1", text) if "](" in text else text
        sightings = self._sightings(plain)
        seen = {term for _, _, term in sightings}
        if plain != text and seen != self._terms:
            written = self._sightings(text)
            if not seen.issuperset(term for _, _, term in written):
                return text, written
        return plain, sightings

    def _sightings(self, text: str) -> list[Sighting]:
        """Return (start, end, term) for each term of the query in the text, in order."""
        found = []
        probe = re.compile("|".join([r"[^ -~]", *map(re.escape, sorted(self._starts))]), re.I)
        end = 0
        while hit := probe.search(text, end):
            start = text.rfind(" ", 0, hit.start()) + 1
            end = text.find(" ", hit.start()) % (len(text) + 1)
            word = text[start:end]
            for term in self._terms.intersection(note_terms(word).split()):
                # In unspaced scripts a word is a whole sentence.
                inside = word.lower().find(term) if len(word) > _LONGEST_WORD else -1
                at = start + max(inside, 0)
                found.append((at, min(end, at + _LONGEST_WORD), term))
        return sorted(found)


def _densest(sightings: Sequence[Sighting]) -> tuple[int, int]:
    """Return the first of the stretches that fit an excerpt and hold the most distinct terms."""
    best, most = (0, 0), 0
    for position, (start, _, _) in enumerate(sightings):
        terms = set()
        for _, end, term in sightings[position:]:
            if end - start > EXCERPT_CHARACTERS:
                break
            terms.add(term)
            if len(terms) > most:
                best, most = (start, end), len(terms)
    return best
