"""Text analysis: the terms under which notes are indexed and queries are looked up."""

import re
from functools import lru_cache
from itertools import pairwise

from Stemmer import Stemmer  # type: ignore[import-not-found]

from pumice.search.english import IRREGULAR_FORMS, STOP_WORDS

# No term is longer than this, so a pasted blob costs the index little.
_LONGEST_TERM = 80
_MEMOISED = 1 << 17

_LETTER = r"[^\x00-/:-@\[-`{-\x7f]"  # an ASCII letter or digit, or anything that folding kept
_NAME = rf"{_LETTER}++(?:(?:_++|[-']){_LETTER}++)*+(?:(?<=[A-Za-z])(?:\+\+|#(?!{_LETTER})))?"
_COMPOUND = re.compile(rf"{_NAME}(?:(?:::|[./\\:]_*+){_NAME})*+")
_JOINER = re.compile(r"[./\\:]+")
_PART_BOUNDARY = re.compile(
    r"[-_']+|(?<=[a-z])(?=[A-Z])|(?<=[A-Z0-9])(?=[A-Z][a-z]{2})|(?<=[A-Za-z]{3})(?=[0-9]++\b)"
)
_VERSION_PREFIX = re.compile(r"\b[vV](?=[0-9]+\.[0-9])")

_stem = Stemmer("english", 0).stemWord


def note_terms(text: str) -> str:
    """Return the terms of a note's text, in order, each followed by a space."""
    return "".join(map(_chunk_terms, text.split()))


def query_terms(text: str) -> list[str]:
    """Return the terms of a query, in order.

    They are a note's terms, except that a Chinese or Korean word does not also stand for its
    single characters: a note that merely has one of them is no match.
    """
    return "".join(_chunk_terms(chunk, singles=False) for chunk in text.split()).split()


@lru_cache(_MEMOISED)
def _chunk_terms(chunk: str, *, singles: bool = True) -> str:
    if chunk.isascii():
        return _spaced_terms(chunk)
    from pumice.search import scripts

    return "".join(
        "".join(f"{term} " for term in scripts.unspaced_terms(script, run, singles=singles))
        if script
        else _spaced_terms(run)
        for script, run in scripts.runs(scripts.fold(chunk))
    )


def _spaced_terms(text: str) -> str:
    return "".join(map(_compound_terms, _COMPOUND.findall(text)))


@lru_cache(_MEMOISED)
def _compound_terms(compound: str) -> str:
    """Analyse names joined as in a path, a version or `db:seed`: each, each pair, and all."""
    names = _JOINER.split(compound)
    if len(names) == 1:
        return _name_terms(compound)
    names = _JOINER.split(_VERSION_PREFIX.sub("", compound))
    spellings = [name.casefold() for name in names]
    joined = [f"{first}.{second}" for first, second in pairwise(spellings)]
    if len(names) > 2:
        joined.append(".".join(spellings))
    return "".join([*map(_name_terms, names), *(f"{term[:_LONGEST_TERM]} " for term in joined)])


@lru_cache(_MEMOISED)
def _name_terms(name: str) -> str:
    """Analyse a word or an identifier: its parts, then the whole with nothing between them."""
    if "'" in name:
        if name.lower().endswith("n't"):
            return ""
        name = re.sub(r"(?i)'(?:s|re|ve|ll|d|m)$", "", name)
    parts = [part for part in _PART_BOUNDARY.split(name) if part]
    if len(parts) > 1:
        parts.append("".join(parts))
    return "".join(map(_word_term, parts))


def _word_term(word: str) -> str:
    word = word[:_LONGEST_TERM].casefold()
    if word in STOP_WORDS:
        return ""
    return f"{_stem(IRREGULAR_FORMS.get(word, word))} "
