"""Text analysis: the terms under which notes are indexed and queries are looked up."""

import re
from functools import lru_cache
from itertools import pairwise

from Stemmer import Stemmer  # type: ignore[import-not-found]

from pumice.ranking.english import ACRONYMS, IRREGULAR_FORMS, STOP_WORDS
lazy from pumice.ranking import scripts

# No term is longer than this, so a pasted blob costs the index little.
_LONGEST_TERM = 80
_MEMOISED = 1 << 17

_LETTER = r"[^\x00-/:-@\[-`{-\x7f]"  # an ASCII letter or digit, or anything that folding kept
_NAME = rf"{_LETTER}+(?:(?:_+|[-']){_LETTER}+)*(?:(?<=[A-Za-z])(?:\+\+|#(?!{_LETTER})))?"
_COMPOUND = re.compile(rf"(?:://)?{_NAME}(?:(?:::|[./\\:])_{{0,2}}{_NAME})*")
_JOINER = re.compile(r"[./\\:]+")
_PART_BOUNDARY = re.compile(
    r"[-_']+"
    r"|(?<=[a-z])(?=[A-Z])|(?<=[A-Z0-9])(?=[A-Z][a-z]{2})"  # parse|HTTP|Response
    r"|(?<=[A-Za-z]{3})(?=[0-9]+(?![A-Za-z0-9]))"  # sha|256
    r"|(?<=[A-Za-z]{2})(?:\+\+|#)"  # Notepad++ is also Notepad, but C++ is not C
)
_VERSION_NUMBER = re.compile(r"(?<![0-9])[0-9]+(?:\.[0-9]+)+")
_VERSION_MARK = re.compile(r"(?<![\w./-])[vV](?=[0-9]+\.[0-9])")
_NUMBERED_HOST = re.compile(r"://([^/:]*:[0-9]+|[0-9.]+(?![^/]))")
_HEX_DIGITS = "0123456789abcdef"
_SHORT_HASH = 7
_PUNCTUATION = "!\"$%&'()*,-./:;<=>?@[]^_`{|}~"
_CLITICS = ("s", "re", "ve", "ll", "d", "m")
_THOUSANDS = r"(?<=[0-9]),(?=[0-9]{3}(?![0-9]))"
IDENTIFIER = r"[A-Za-z]{2}[_/.][A-Za-z]{2}|[a-z]{2}[A-Z][a-z]|`\w"
"""Found in a name from code, and hardly ever in a word of prose."""
OPERATORS = {
    operator: f"#{operator.encode().hex()}"
    for operator in "=> == === != !== ?? ??= ?. := && || |> <=> ++ <- << >> >>>".split()  # noqa: SIM905
}
"""The terms of operators that stand alone. Those that Markdown or prose also use have none."""

_stem = Stemmer("english", 0).stemWord
_stem_cyrillic = Stemmer("russian", 0).stemWord


def note_terms(text: str) -> str:
    """Return the terms of a note's text, in order, each followed by a space."""
    return "".join(map(_chunk_terms, text.split()))


def query_terms(text: str) -> list[str]:
    """Return the terms of a query, in order.

    They are a note's terms, except that a Chinese or Korean word does not also stand for its
    single characters: a note that merely has one of them is no match. And `v2.4` asks for `2.4`.
    """
    chunks = _VERSION_MARK.sub("", text).split()
    return "".join(_chunk_terms(chunk, singles=False) for chunk in chunks).split()


def title_terms(text: str) -> str:
    """Return the terms of a title. One of only stop words, as "To do" is, has one."""
    return note_terms(text) or _word_term("".join(filter(str.isalnum, text)), even_stop_word=True)


@lru_cache(_MEMOISED)
def _chunk_terms(chunk: str, *, singles: bool = True) -> str:
    if chunk.isascii():
        if (word := chunk.strip(_PUNCTUATION)).isalnum():
            return _name_terms(word)
        return _spaced_terms(chunk) or _operator_term(chunk)
    return "".join(
        "".join(f"{term} " for term in scripts.unspaced_terms(script, run, singles=singles))
        if script
        else _spaced_terms(run)
        for script, run in scripts.runs(scripts.fold(chunk))
    )


def _operator_term(chunk: str) -> str:
    spellings = (*chunk.split("`"), chunk.strip("\"'(),.;"))
    return next((f"{OPERATORS[text]} " for text in spellings if text in OPERATORS), "")


def _spaced_terms(text: str) -> str:
    if "," in text:
        text = re.sub(_THOUSANDS, "_", text)
    return "".join(map(_compound_terms, _COMPOUND.findall(text)))


@lru_cache(_MEMOISED)
def _compound_terms(compound: str) -> str:
    """Analyse names joined as in a path, a version or `db:seed`: each, each pair, and all."""
    if host := _NUMBERED_HOST.match(compound):
        path = _JOINER.split(compound[host.end() :])
        return _compound_terms(host[1]) + "".join(map(_name_terms, path))
    names = _JOINER.split(compound.removeprefix("://"))
    terms = "".join(map(_name_terms, names))
    # The pairs of addresses would be half of a vault's terms, and their names find them as well.
    if len(names) == 1 or not terms or compound.startswith("://"):
        return terms
    joined = [names[0][1:]] if _VERSION_MARK.match(compound) else []
    joined += _joined(names)
    for number in _VERSION_NUMBER.findall(compound):
        joined += _joined(number.split("."))
    return terms + "".join(f"{term[:_LONGEST_TERM]} " for term in dict.fromkeys(joined))


def _joined(names: list[str]) -> list[str]:
    spellings = [_unbroken(name).casefold() for name in names]
    return [*map(".".join, pairwise(spellings)), ".".join(spellings)]


@lru_cache(_MEMOISED)
def _name_terms(name: str) -> str:
    """Analyse a word or an identifier: its parts, then the whole with nothing between them."""
    if name.isalpha() and name[1:].islower():
        return _word_term(name)
    if name.lower().endswith("n't"):
        return ""
    owner, _, clitic = name.rpartition("'")
    if owner and clitic.lower() in _CLITICS:
        name = owner
    parts = [part for part in _PART_BOUNDARY.split(name) if part]
    if parts != [whole := _unbroken(name)]:
        parts.append(whole)
    if len(name) > _SHORT_HASH and not name.strip(_HEX_DIGITS) and not name.isdecimal():
        parts.insert(0, name[:_SHORT_HASH])
    return "".join(map(_word_term, parts))


def _unbroken(name: str) -> str:
    return name.replace("_", "").replace("-", "").replace("'", "")


def _word_term(word: str, *, even_stop_word: bool = False) -> str:
    even_stop_word |= word in ACRONYMS
    word = word[:_LONGEST_TERM].casefold()
    if not word or (word in STOP_WORDS and not even_stop_word):
        return ""
    if "\u0400" <= word[-1] <= "\u04ff":
        return f"{_stem_cyrillic(word)} "
    return f"{_stem(IRREGULAR_FORMS.get(word, word))} "
