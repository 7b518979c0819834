"""The manual's pages, taken apart."""

import re
import textwrap
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).parents[1]
PAGES = ["README.md", *sorted(f"docs/{page.name}" for page in ROOT.glob("docs/*.md"))]
_FENCE = re.compile(r"^( *)(`{3,})(\w*)\n(.*?)^\1\2$", re.MULTILINE | re.DOTALL)


class Block(NamedTuple):
    place: str
    language: str
    text: str


def blocks(page):
    """Return the page's fenced blocks, from top to bottom."""
    text = _read(page)
    lines = [text.count("\n", 0, found.start()) + 1 for found in _FENCE.finditer(text)]
    return [
        Block(f"{page}:{line}", found[3], textwrap.dedent(found[4]))
        for line, found in zip(lines, _FENCE.finditer(text), strict=True)
    ]


def prose(page):
    return _FENCE.sub("", _read(page))


def inline_code(page):
    return [" ".join(code.split()) for code in re.findall(r"`([^`]+)`", prose(page))]


def _read(page):
    return (ROOT / page).read_text(encoding="utf-8")
