"""Adding text to a note, which only ever inserts."""

import re

from pumice.errors import Conflict
from pumice.notes.frontmatter import split_note
from pumice.notes.hidden import comment_spans
from pumice.notes.layout import layout_of, span_at
from pumice.notes.pages import HUMAN_HEADING
from pumice.notes.sections import Section, find_section, sections

_BLOCK_START = r"(?m)^[ \t]*<!-- pumice:(?:generated [0-9a-f]+|start) -->"
_BLOCK_END = r"(?m)^[ \t]*<!-- pumice:(?:generated )?end -->"
_LIST_ITEM = r"[ \t]*(?:[-*+]|\d+[.)])[ \t]"
_TEXT_AFTER = "\n\nx"


def outline(note: str) -> list[Section]:
    """Return a note's sections, placed within the whole note. Hidden headings open none."""
    body = split_note(note)[1]
    characters = list(body)
    for start, end in comment_spans(body):
        characters[start:end] = re.sub(r"[^\r\n]", " ", body[start:end])
    offset = len(note) - len(body)
    found = sections("".join(characters))
    return [s._replace(start=s.start + offset, end=s.end + offset) for s in found]


def appended(note: str, text: str, heading: str = "") -> str:
    """Return the note with the text at its end, or last under a heading, unless it is there."""
    start, end = len(note) - len(split_note(note)[1]), len(note)
    if heading:
        found = outline(note)
        section = find_section(found, heading)
        start = section.start
        # Text after a subheading would belong to that one.
        end = next((other.start for other in found if other.start > start), end)
        # A page's generated block follows its title, and is no part of any section.
        if not _is_generated(note, start) and (block := re.search(_BLOCK_START, note[start:end])):
            end = start + block.start()
    if _is_generated(note, start if heading else end):
        raise Conflict(
            "That part of the note is generated, so the text would be lost",
            hint=f"Append under another heading, such as {HUMAN_HEADING.strip('# ')!r}.",
        )
    if f"\n{_bare_lines(text)}\n" in f"\n{_bare_lines(note[start:end])}\n":
        return note
    kept = len(note[:end].rstrip(" \t\r\n"))
    position = note.find("\n", kept, end) + 1 or end
    _require_open_ground(note[start:position])
    before, after = note[:position], note[position:]
    last_line = note[:kept].rpartition("\n")[2].removeprefix("\ufeff")
    in_list = re.match(_LIST_ITEM, text) and re.match(_LIST_ITEM, last_line)
    lead = "\n" * (bool(before.strip("\ufeff")) and not before.endswith("\n"))
    lead += "\n" * (bool(last_line) and not in_list and not re.match("#{2,6} ", last_line))
    gap = "\n" * bool(after.partition("\n")[0].strip())
    return before + in_style_of(note, f"{lead}{text}\n{gap}") + after


def in_style_of(note: str, text: str) -> str:
    """Return the text with the note's own line endings."""
    return text.replace("\n", "\r\n") if note.partition("\n")[0].endswith("\r") else text


def leaves_open(text: str) -> bool:
    """Tell whether a code fence or a comment would swallow whatever follows the text."""
    if not re.search("```|~~~|%%|<!--", text):
        return False
    longer = text + _TEXT_AFTER
    end = len(longer) - 1
    return bool(span_at(layout_of(longer).code, end) or span_at(comment_spans(longer), end))


def _require_open_ground(text: str) -> None:
    if leaves_open(text):
        raise Conflict(
            "The note ends inside a code block or a comment",
            hint="Close it, or append under a heading before it.",
        )


def _is_generated(note: str, position: int) -> bool:
    before = note[:position]
    return len(re.findall(_BLOCK_START, before)) > len(re.findall(_BLOCK_END, before))


def _bare_lines(text: str) -> str:
    return "\n".join(line.rstrip() for line in text.split("\n"))
