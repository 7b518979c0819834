"""Whether a literal cue fires on a text, and whether a glob covers a file. Pure.

Silent hooks run this, so it imports nothing until there is a glob to match.
"""

lazy from fnmatch import fnmatchcase
lazy from unicodedata import normalize

_MAX_ALTERNATIVES = 64


def literal_of(cue: str) -> str:
    """Return the text of a cue that is wholly in backticks, else ""."""
    text = cue.strip("`")
    return text.strip() if cue[:1] == cue[-1:] == "`" and "`" not in text else ""


def fires(literal: str, text: str) -> bool:
    """Tell whether the text has the literal, other than within a word as "format" has `rm`."""
    at = text.find(literal)
    while at >= 0:
        if not (_splits_word(text, at) or _splits_word(text, at + len(literal))):
            return True
        at = text.find(literal, at + 1)
    return False


def _splits_word(text: str, at: int) -> bool:
    # A capital starts a word, so `Timeout` is in "ReadTimeoutError".
    return 0 < at < len(text) and text[at - 1].isalpha() and text[at].islower()


def stays_inside(glob: str) -> bool:
    """Tell whether a glob is relative, and never leads up."""
    parts = glob.replace("\\", "/").split("/")
    return parts[0] not in ("", "~") and not parts[0].endswith(":") and ".." not in parts


def covers(glob: str, path: str) -> bool:
    """Tell whether a glob names a file or a folder above it, as a line of .gitignore would."""
    glob, path = (t if t.isascii() else normalize("NFC", t) for t in (glob, path))
    for each in _alternatives(glob.replace("\\", "/")):
        parts = [part for part in each.split("/") if part not in ("", ".")]
        anywhere = ["**"] * ("/" not in each.rstrip("/"))
        if _leads_to([*anywhere, *parts], path.split("/")):
            return True
    return False


def _alternatives(glob: str) -> list[str]:
    """Spell out `*.{ts,tsx}`."""
    globs = [glob]
    for each in globs:
        start, closing, end = each.partition("}")
        start, opening, choices = start.rpartition("{")
        if opening and closing and len(globs) < _MAX_ALTERNATIVES:
            globs += (start + choice + end for choice in choices.split(","))
    return globs


def _leads_to(parts: list[str], names: list[str]) -> bool:
    depths = {0}
    for part in parts:
        if part == "**":
            depths = set(range(min(depths), len(names) + 1))
        elif not (depths := {n + 1 for n in depths if n < len(names) and _fits(names[n], part)}):
            return False
    return True


def _fits(name: str, part: str) -> bool:
    # Brackets stand for themselves, as web frameworks have folders such as `[id]`.
    return name == part or (
        ("*" in part or "?" in part) and fnmatchcase(name, part.replace("[", "[[]"))
    )
