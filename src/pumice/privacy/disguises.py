"""Every spelling of the fence's tag that a model might take for the real one."""

import re
import unicodedata
from functools import cache, lru_cache
lazy from html import unescape

from pumice.privacy.spans import pattern, spliced

# No longer than the name, so that defusing cannot break a budget.
_DEFUSED = "quoted-tag"
# The name is optional so that a run of brackets is read once. `_` pads an escape's reading.
_TAG = "<[ <_]*+({}_*+)?"
_ESCAPE = (
    r"&(?:amp;)*+(?:#\d{1,99};?|#[xX][0-9A-Fa-f]{1,99};?|\w{1,32};|lt|LT)"
    r"|(?:%(?:25)*|\\x|\\u[0-9A-Fa-f]{2})[0-9A-Fa-f]{2}|\\[nrt]"
)
# Cyrillic, Greek, small capitals, digits, and blank letters.
_LOOK_ALIKES = {
    "<": "<‹〈⟨⟪《«˂ᐸ❮❬❰⧼≺≪⋖",
    "p": "pрρᴘ",
    "u": "uυսᴜμ",
    "m": "mмᴍΜ",
    "i": "iіιıɪӏl1",
    "c": "cсςϲᴄΣ",
    "e": "eеεᴇ",
    "o": "oоοօᴏ0",
    "r": "rгʀ",
    "y": "yуүγʏΥ",
    "j": "jјᴊ",
    "t": "tтτᴛ",
    "d": "dԁᴅ",
    "s": "sѕꜱ",
    "n": "nոɴΝ",
    " ": "\u115f\u1160",
}


def defused(text: str, name: str = "pumicememory") -> str:
    """Replace the fence's name wherever it follows something that reads as a bracket."""
    if text.isascii() and not any(mark in text for mark in "<&%\\"):
        return text
    # The reading has one character for each of the text's, so that indexes carry over.
    reading = pattern(r"[^\x00-\x7f]").sub(lambda found: _reading(found[0]), text)
    escapes = ((*found.span(), _escape_reading(found)) for found in pattern(_ESCAPE).finditer(text))
    reading = spliced(reading.translate(_ascii_readings()), escapes)
    tags = pattern(_TAG.format("[ <_]*+".join(name))).finditer(reading)
    return spliced(text, ((*tag.span(1), _DEFUSED) for tag in tags if tag[1]))


@cache
def _ascii_readings() -> str:
    return "".join(_reading(chr(code)) for code in range(128))


@lru_cache(4096)
def _reading(character: str) -> str:
    """Reduce a character to `<`, a letter of the name, `x` for any other letter, or a space."""
    plain = unicodedata.normalize("NFKD", character)[0]
    for form in (plain, plain.lower()):
        for meaning, look_alikes in _LOOK_ALIKES.items():
            if form in look_alikes:
                return meaning
    return "x" if plain.isalnum() else " "


def _escape_reading(escape: re.Match[str]) -> str:
    written = escape[0]
    if written.startswith("&"):
        character = unescape(written.replace("amp;", ""))[:1] or " "
    elif len(written) == 2:
        character = " "
    else:
        character = chr(int(written[-4:] if written[1] == "u" else written[-2:], 16))
    return _reading(character).ljust(len(written), "_")
