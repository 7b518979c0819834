"""Text beyond ASCII: folding accents away, and cutting up scripts that use no spaces."""

import unicodedata
from collections.abc import Iterator
from functools import cache
from itertools import groupby, pairwise

_SPELLINGS = {
    **dict.fromkeys("’ʼ", "'"),
    **dict.fromkeys("‐‑", "-"),
    **dict(zip("øØłŁđĐðÐı♯", "oOlLdDdDi#", strict=True)),
    "æ": "ae",
    "Æ": "AE",
    "œ": "oe",
    "Œ": "OE",
    "\u200b": " ",
    "\u0640": "",
}
# Marks that writers leave out at will: accents, Hebrew and Arabic vowels, glyph variants.
# In other scripts a mark is a letter like any other.
_OPTIONAL_MARKS = (
    (0x300, 0x6FF),
    (0x1AB0, 0x1AFF),
    (0x1DC0, 0x20FF),
    (0xFE00, 0xFE2F),
    (0xE0100, 0xE01EF),
)
_UNSPACED = (
    (0xE00, 0xEFF, "clusters"),  # Thai, Lao
    (0x1000, 0x109F, "clusters"),  # Myanmar
    (0x1780, 0x17FF, "clusters"),  # Khmer
    (0x2600, 0x265F, "emoji"),
    (0x2670, 0x27BF, "emoji"),  # the gap holds the sharp sign
    (0x3005, 0x3007, "han"),
    (0x3040, 0x309F, "hiragana"),
    (0x30A0, 0x30FF, "katakana"),
    (0x3400, 0x9FFF, "han"),
    (0xAC00, 0xD7AF, "hangul"),
    (0xF900, 0xFAFF, "han"),
    (0x1F300, 0x1FAFF, "emoji"),
    (0x20000, 0x3FFFF, "han"),
)
_KOREAN_PARTICLES = "에서는 에서 에게 으로 부터 까지 은 는 이 가 을 를 의 에 로 와 과 도 만"
_JAPANESE_ENDINGS = (
    "ます です した して しま まし する ませ せん ない ある いる てい こと から まで この その"
)


def fold(text: str) -> str:
    """Drop accents and invisible characters, and turn foreign punctuation into spaces."""
    return unicodedata.normalize("NFC", "".join(map(_fold_character, text)))


def runs(folded: str) -> Iterator[tuple[str, str]]:
    """Yield (script, text) stretches; the script is "" for all that put spaces between words."""
    for script, characters in groupby(folded, _script):
        yield script, "".join(characters)


def unspaced_terms(script: str, run: str, *, singles: bool) -> list[str]:
    """Return a run's overlapping pairs, and with `singles` each character that can be a word."""
    if script == "emoji":
        return list(run)
    if script == "hangul":
        run = _without_particle(run)
    letters = _clusters(run) if script == "clusters" else list(run)
    pairs = [first + second for first, second in pairwise(letters)]
    if script == "hiragana":
        return [pair for pair in pairs if pair not in _JAPANESE_ENDINGS]
    if not pairs or (singles and script in ("han", "hangul")):
        return pairs + letters
    return pairs


@cache
def _fold_character(character: str) -> str:
    if character.isascii():
        return character
    if _script(character) == "emoji":
        return character
    if unicodedata.category(character) in ("So", "Sk"):
        # Decomposing would glue the letters of a trade mark sign to the name before it.
        return _SPELLINGS.get(character, " ")
    return "".join(map(_fold_decomposed, unicodedata.normalize("NFKD", character)))


def _fold_decomposed(character: str) -> str:
    if character in _SPELLINGS:
        return _SPELLINGS[character]
    category = unicodedata.category(character)
    if category[0] == "M":
        optional = any(low <= ord(character) <= high for low, high in _OPTIONAL_MARKS)
        return "" if optional else character
    if category == "Cf":
        return ""
    return character if category[0] in "LN" or character.isascii() else " "


@cache
def _script(character: str) -> str:
    point = ord(character)
    return next((script for low, high, script in _UNSPACED if low <= point <= high), "")


def _without_particle(word: str) -> str:
    for particle in _KOREAN_PARTICLES.split():
        if word.endswith(particle):
            stem = word.removesuffix(particle)
            # Many two-syllable nouns merely end like a particle; hardly any end in these.
            return stem if len(stem) > 1 or particle in "에서 은 는 을 를" else word
    return word


def _clusters(run: str) -> list[str]:
    starts = [at for at, letter in enumerate(run) if unicodedata.category(letter)[0] != "M"]
    return [run[start:end] for start, end in pairwise([*starts, len(run)])]
