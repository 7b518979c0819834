"""Cutting a text that is too long for one memory into several, with no word left out. Pure."""

import re
from collections.abc import Iterator

from pumice.importers.items import ImportedMemory, short_title
from pumice.notes.layout import layout_of
from pumice.notes.sections import sections
from pumice.records.model import MAX_BODY

# Text that has no heading to be cut at is gathered up to this size, which a recall can show whole.
_PIECE = 2000
# Between paragraphs, list items, lines, sentences, words, and last anywhere.
_BREAKS = (r"\n\n+", r"\n(?=[-*+] |\d+[.)] )", r"\n", r"[.!?] +|。", r" +", rf"(?s).{{{_PIECE}}}")
# Masking a private address can make a text longer.
_ROOM = MAX_BODY - 1000


def parts_of(item: ImportedMemory) -> Iterator[ImportedMemory]:
    """Yield an item for each section, which is known by its heading wherever that moves."""
    draft = item.draft
    for names, text in _sections(draft.body or "", ()):
        pieces = [text] if len(text) <= _ROOM else list(_pieces(text, 0))
        for number, piece in enumerate(filter(None, map(str.strip, pieces)), 1):
            count = f" (part {number})" if number > 1 else ""
            place = f"#{'#'.join(names)}{count}"
            title = ": ".join(filter(None, (draft.title, *names)))
            if item.by_heading:
                place = place.rstrip("#")
            yield item._replace(
                source=item.source + place.rstrip("#"),
                identity=item.identity + place,
                draft=draft._replace(body=piece, title=title and short_title(title + count)),
            )


def _sections(text: str, above: tuple[str, ...]) -> Iterator[tuple[tuple[str, ...], str]]:
    """Yield the text before the top headings and under each. A long one is cut at its own."""
    tops = [found for found in sections(text) if len(found.trail) == 1]
    if has_text(opening := text[: tops[0].start] if tops else text):
        yield above, opening.strip()
    for top in tops:
        below = re.sub(r"\A.*\n?(?:[-=]{2,} *\n)?", "", text[top.start : top.end]).strip()
        if len(below) > _ROOM:
            yield from _sections(below, (*above, top.name))
        elif has_text(below):
            yield (*above, top.name), below


def has_text(text: str) -> bool:
    """Tell whether there is more than headings."""
    return any(line.strip() and not re.match(r"#+(\s|$)", line) for line in text.splitlines())


def _pieces(text: str, level: int) -> Iterator[str]:
    """Cut at one kind of break. A paragraph or a block of code that fits a memory stays whole."""
    code = layout_of(text).code if level == 0 else []
    cuts = [found.end() for found in re.finditer(_BREAKS[level], text)]
    cuts = [cut for cut in cuts if not any(start < cut < end for start, end in code)]
    piece = ""
    for start, end in zip([0, *cuts], [*cuts, len(text)], strict=True):
        if len(piece) + end - start > _PIECE:
            yield piece
            piece = ""
        if end - start > _ROOM:
            yield from _pieces(text[start:end], level + 1)
        else:
            piece += text[start:end]
    yield piece
