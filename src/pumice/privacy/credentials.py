"""The filter that all text passes on its way into a vault or out to an agent."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from itertools import accumulate
from typing import NamedTuple

from pumice.privacy.assignments import assigned_secrets
from pumice.privacy.logins import login_secrets
from pumice.privacy.private_keys import private_keys
from pumice.privacy.spans import Span, folded, merged, pattern, spliced
from pumice.privacy.token_shapes import shaped_tokens
from pumice.privacy.values import REDACTED

# What pasting leaves inside a word, and no reader sees: colours, breaks and Markdown's escapes.
_UNSEEN = r"(\x1b\[[0-9;]*+[mK]|[\xad\u200b\u200e\u200f\u2060\ufeff]|\\(?=_))"
_UNSEEN_SIGNS = "\x1b\xad\u200b\u200e\u200f\u2060\ufeff"
_MAX_PASSES = 4


class Redacted(NamedTuple):
    """Text without its credentials, and the kind of each one removed."""

    text: str
    kinds: tuple[str, ...]


def redact(text: str, *, keep_lines: bool = False) -> Redacted:
    """Replace each whole credential with `[redacted]`. With `keep_lines`, no line moves up."""
    kinds: list[str] = []
    # Removing one credential can bring another within the reach of a rule.
    for _ in range(_MAX_PASSES):
        if not (found := text and merged(_credentials_as_seen(text))):
            break
        breaks = [text.count("\n", start, end) * keep_lines for start, end, _ in found]
        labels = zip(found, breaks, strict=True)
        text = spliced(text, ((start, end, REDACTED + "\n" * n) for (start, end, _), n in labels))
        kinds += (kind for _, _, kind in found)
    return Redacted(text, tuple(kinds))


def _credentials(text: str) -> Iterator[Span]:
    lower = folded(text)
    # Where rules find the same span the first names it, so the most specific come first.
    yield from private_keys(text, lower)
    yield from shaped_tokens(text)
    yield from login_secrets(text, lower)
    yield from assigned_secrets(text, lower)


def _credentials_as_seen(text: str) -> Iterator[Span]:
    """Search the text as a reader sees it, and give the places in the text as it is."""
    text = text.replace("\xa0", " ")
    if not any(map(text.__contains__, _UNSEEN_SIGNS)) and not ("\\" in text and "\\_" in text):
        yield from _credentials(text)
        return
    parts = pattern(_UNSEEN).split(text)
    cuts = list(accumulate(map(len, parts[::2])))
    shifts = [0, *accumulate(map(len, parts[1::2]))]
    for start, end, kind in _credentials("".join(parts[::2])):
        yield start + shifts[bisect_right(cuts, start)], end + shifts[bisect_left(cuts, end)], kind


def redacted_value(key: str, value: str) -> Redacted:
    """Remove the whole value if it is a credential by its key. Each is already clean alone."""
    kinds = redact(f"{key}={value}").kinds if key and value else ()
    return Redacted(REDACTED if kinds else value, kinds)
