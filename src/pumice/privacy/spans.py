"""Stretches of text that a rule has found, and the quick ways to look for them."""

import re
from collections.abc import Iterable
from functools import cache

Span = tuple[int, int, str]
"""A start, an end, and a label for what lies between."""


@cache
def pattern(source: str) -> re.Pattern[str]:
    """Compile a rule the first time that it has work."""
    # In ASCII mode a word ends where Chinese or Japanese text begins.
    return re.compile(source, re.ASCII)


def folded(text: str) -> str:
    """Return lower-case ASCII in which, unlike `str.lower`, every character keeps its index."""
    return text.encode("ascii", "replace").lower().decode("ascii")


def merged(spans: Iterable[Span]) -> list[Span]:
    """Sort spans and join those that overlap, under the label of the first and longest."""
    result: list[Span] = []
    for start, end, label in sorted(spans, key=lambda span: (span[0], -span[1])):
        if result and start < result[-1][1]:
            first, last, label = result.pop()
            start, end = first, max(end, last)
        result.append((start, end, label))
    return result


def spliced(text: str, replacements: Iterable[Span]) -> str:
    """Put each span's label in its place. The spans are in order and do not overlap."""
    pieces: list[str] = []
    position = 0
    for start, end, replacement in replacements:
        pieces += (text[position:start], replacement)
        position = end
    return "".join((*pieces, text[position:]))
