"""A note's headings, and the text that belongs to each."""

import re
import unicodedata
from collections.abc import Sequence
from typing import NamedTuple

from pumice.errors import InvalidInput, NotFound
from pumice.notes.layout import layout_of
from pumice.notes.markdown import one_line

_MAX_CHOICES = 30


class Section(NamedTuple):
    """A heading with everything up to the next one of its level or higher."""

    trail: tuple[str, ...]
    """The headings above it, then its own."""
    name: str
    """What tells it from the note's other sections: `Setup`, `Linux#Setup` or `Setup (2)`."""
    start: int
    end: int


def sections(markdown: str) -> list[Section]:
    """Return the sections in order. Headings in code, quotes and lists open none."""
    found: list[Section] = []
    enclosing: list[tuple[int, int]] = []
    for start, end in layout_of(markdown).headings:
        line_start = markdown.rfind("\n", 0, start) + 1
        if markdown[line_start:start].strip():
            continue
        level, heading = _level_and_text(markdown[start:end].strip())
        while enclosing and enclosing[-1][0] >= level:
            _, closed = enclosing.pop()
            found[closed] = found[closed]._replace(end=line_start)
        above = found[enclosing[-1][1]].trail if enclosing else ()
        enclosing.append((level, len(found)))
        found.append(Section((*above, heading), heading, line_start, len(markdown)))
    return _named_apart(found)


def find_section(outline: Sequence[Section], heading: str) -> Section:
    """Return the one section that goes by a name, a heading, or `Parent#Heading`."""
    wanted = _plain(heading)
    matching = [section for section in outline if _plain(section.name) == wanted] or [
        section
        for section in outline
        if any(_plain("#".join(section.trail[n:])) == wanted for n in range(len(section.trail)))
    ]
    if len(matching) == 1:
        return matching[0]
    if matching:
        raise InvalidInput(
            f"{len(matching)} sections are headed {heading!r}", hint=_choices(matching), quotes=True
        )
    hint = _choices(outline) if outline else "It has no headings, so read it whole."
    raise NotFound(f"The note has no section {heading!r}", hint=hint, quotes=True)


def _level_and_text(written: str) -> tuple[int, str]:
    if marks := re.match(r"#{1,6}(?=[ \t]|$)", written):
        return marks.end(), re.sub(r" #+$", "", one_line(written[marks.end() :]))
    text, _, underline = written.rpartition("\n")
    return (1 if "=" in underline else 2), one_line(text)


def _named_apart(found: list[Section]) -> list[Section]:
    for attempt in ("parent", "number"):
        namesakes: dict[str, list[int]] = {}
        for position, section in enumerate(found):
            namesakes.setdefault(_plain(section.name), []).append(position)
        for positions in (group for group in namesakes.values() if len(group) > 1):
            for count, position in enumerate(positions, 1):
                trail, name, start, end = found[position]
                name = "#".join(trail[-2:]) if attempt == "parent" else f"{name} ({count})"
                found[position] = Section(trail, name, start, end)
    return found


def _plain(heading: str) -> str:
    text = re.sub(r"[*`]", "", unicodedata.normalize("NFC", heading.casefold()))
    return re.sub(r" ?# ?", "#", one_line(text.lstrip("# ")))


def _choices(outline: Sequence[Section]) -> str:
    names = ", ".join(repr(section.name[:80]) for section in outline[:_MAX_CHOICES])
    more = len(outline) - _MAX_CHOICES
    return f"Choose from {names}{f' and {more} more' if more > 0 else ''}."
