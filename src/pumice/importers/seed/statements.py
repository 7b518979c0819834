"""An instruction file, cut into statements that can each be checked alone. Pure."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from pumice.notes.frontmatter import split_note
from pumice.notes.hidden import visible_text
from pumice.notes.markdown import one_line

LINK = r"\[[^][\n]*+\]\([^()\n]*+\)"
_BULLET = r"( *)(?:[-*+]|\d+[.)]) "
# An import or a link alone states nothing.
_POINTER = rf"\A@\S+\Z|{LINK}"
_HEADING = r" {0,3}#{1,6} +(.*)"
_FENCE = r"\s*(```+|~~~+)(?!.*`)"
_LONGEST_LEAD_IN = 100


class Statement(NamedTuple):
    lines: range
    under: str
    """Its heading, and the words that lead into its list, such as "Never do these:"."""
    text: str


def statements_in(markdown: str) -> Iterator[Statement]:
    """Yield each paragraph, table and list item, with the code and the items that belong to it."""
    lines, heading, lead_in = markdown.split("\n"), "", ""
    blocks = _blocks(lines, start=markdown.count("\n") - split_note(markdown)[1].count("\n"))
    for block, following in zip(blocks, [*blocks[1:], range(0)], strict=False):
        text = visible_text("\n".join(lines[block.start : block.stop])).strip()
        is_item = re.match(_BULLET, text)
        if found := re.match(_HEADING, text):
            heading, lead_in = found[1], ""
            continue
        if not is_item:
            opens_a_list = following and re.match(_BULLET, lines[following.start])
            is_short = len(text) <= _LONGEST_LEAD_IN and text.rstrip("*_").endswith(":")
            lead_in = one_line(text) if opens_a_list and is_short else ""
        if (is_item or not lead_in) and re.search(r"[^\W\d]", re.sub(_POINTER, "", text)):
            under = " > ".join(filter(None, (heading, lead_in)))
            yield Statement(range(block.start + 1, block.stop + 1), under, text)


def _blocks(lines: list[str], start: int) -> list[range]:
    blocks: list[range] = []
    closer, indent = "", 0
    for row, line in enumerate(lines[start:], start):
        if not line.strip():
            continue
        fence, bullet = re.match(_FENCE, line), re.match(_BULLET, line)
        if closer:
            is_new = False
        elif not blocks or re.match(_HEADING, line) or re.match(_HEADING, lines[blocks[-1].start]):
            is_new = True
        elif bullet:
            is_new = len(bullet[1]) <= indent or not re.match(_BULLET, lines[blocks[-1].start])
        else:
            is_new = blocks[-1].stop < row and not (fence or line[0].isspace())
        if is_new:
            blocks.append(range(row, row + 1))
            indent = len(line) - len(line.lstrip())
        blocks[-1] = range(blocks[-1].start, row + 1)
        if closer:
            ends = "-->" in line if closer == "-->" else line.strip().startswith(closer)
            closer = "" if ends else closer
        else:
            closer = fence[1] if fence else "-->" * bool(re.match(r"\s*<!--(?!.*-->)", line))
    return blocks
