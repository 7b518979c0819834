"""Comments and elements that Obsidian hides from a reader, and text that only looks like them."""

import re
from collections.abc import Callable
from itertools import accumulate

from pumice.notes.layout import (
    Layout,
    Span,
    is_escaped,
    layout_of,
    possible_code,
    span_at,
    without_spans,
)

_CLOSERS = {"%%": "%%", "<!--": "-->"}
_ATTRIBUTE = r"""\s++[\w:-]++(?:\s*+=\s*+(?:"[^"<]*+"|'[^'<]*+'|[^\s"'<>]++))?"""
_HIDING_STYLE = (
    r"display\s*+:\s*+none|visibility\s*+:\s*+(?:hidden|collapse)|(?<!-)color\s*+:\s*+transparent"
    r"|(?:opacity|font-size)\s*+:\s*+0(?![.0]*+[1-9])"
)
# What follows `<` in the tag of a hidden element.
_HIDING = (
    rf"(?i:[a-z][\w-]*+(?:{_ATTRIBUTE})*?\s++"
    rf"""(?:hidden(?=[\s=>])|style\s*+=\s*+(?:"[^"<]*?|'[^'<]*?)?(?:{_HIDING_STYLE})))"""
)
_OPENER = rf"%%|<!--|<(?={_HIDING})"
_COMMENT = r"%%(?:[^%]++|%(?!%))*+(?:%%)?|<!(?=--)(?:[^-]++|-(?!->))*+(?:-->)?"
# The place inside an opener where a backslash disarms it, with the backslashes already there.
_GAP = rf"((?<=%)\\*+(?=%)|(?<=<)\\*+(?=!--|{_HIDING}))"
# Crafted text could ask for a parse per comment. Past this many, nothing counts as code.
_MAX_PARSES = 8
_NO_CODE = Layout([], [], [], [])


def visible_text(markdown: str) -> str:
    """Return the text less its comments and hidden elements. An unclosed comment runs on."""
    return without_spans(markdown, comment_spans(markdown)) if _has_opener(markdown) else markdown


def comment_spans(markdown: str) -> list[Span]:
    """Return what `visible_text` leaves out, in order."""
    if not _needs_parsing(markdown):
        return [Span(*comment.span()) for comment in re.finditer(_COMMENT, markdown)]
    layout = layout_of(markdown)
    elements = _element_ends(markdown, layout) if _has_hiding_tag(markdown) else {}
    parses = 1
    comments: list[Span] = []
    position = 0
    while comment := _next_comment(markdown, position, layout, elements):
        comments.append(comment)
        position = comment.end
        if span_at(layout.code, comment.end - 1):
            # A backtick or fence inside the comment was taken to open code that outlasts it.
            parses += 1
            layout = _layout_around(markdown, comments) if parses <= _MAX_PARSES else _NO_CODE
    return comments


def has_comment(markdown: str) -> bool:
    return any(markdown.startswith(tuple(_CLOSERS), start) for start, _ in comment_spans(markdown))


def escape_hidden(text: str) -> str:
    """Return the text with a backslash in whatever would open a comment outside code."""
    return _with_gaps_changed(text, lambda gap: gap + "\\")


def unescape_hidden(text: str) -> str:
    """Undo `escape_hidden`."""
    if "%\\" not in text and "<\\" not in text:
        return text
    return _with_gaps_changed(text, lambda gap: gap[1:])


def _has_opener(text: str) -> bool:
    return "%%" in text or "<!--" in text or _has_hiding_tag(text)


def _has_hiding_tag(text: str) -> bool:
    return "<" in text and re.search(f"<{_HIDING}", text) is not None


def _element_ends(markdown: str, layout: Layout) -> dict[int, int]:
    """Map the start of each closed element to its end."""
    opened: dict[str, list[int]] = {}
    ends = {}
    for tag in re.finditer(r"<(/?)([A-Za-z][\w-]*+)[^<>]*+>", markdown):
        if span_at(layout.code, tag.start()):
            continue
        starts = opened.setdefault(tag[2].lower(), [])
        if not tag[1]:
            starts.append(tag.start())
        elif starts:
            ends[starts.pop()] = tag.end()
    return ends


def _needs_parsing(markdown: str) -> bool:
    """Tell whether some opener is a tag, or may be escaped or lie in code."""
    if _has_hiding_tag(markdown):
        return True
    if "\\" in markdown and ("\\%%" in markdown or "\\<!--" in markdown):
        return True
    return any(_has_opener(markdown[start:end]) for start, end in possible_code(markdown))


def _next_comment(
    markdown: str, position: int, layout: Layout, elements: dict[int, int]
) -> Span | None:
    while opener := re.compile(_OPENER).search(markdown, position):
        start = opener.start()
        # A backslash means nothing in an HTML block.
        escaped = is_escaped(markdown, start) and not span_at(layout.html_blocks, start)
        is_live = not escaped and not span_at(layout.code, start)
        if is_live and opener[0] == "<":
            # An unclosed tag in a sentence is most likely being talked about.
            block = span_at(layout.html_blocks, start)
            if end := elements.get(start, block.end if block else 0):
                return Span(start, end)
        elif is_live:
            closer = _CLOSERS[opener[0]]
            # The dashes may be shared: `<!-->` is a whole comment.
            end = markdown.find(closer, start + 2)
            return Span(start, len(markdown) if end < 0 else end + len(closer))
        position = start + 1
    return None


def _layout_around(markdown: str, comments: list[Span]) -> Layout:
    """Parse the text as if the comments held no backticks or fences."""
    characters = list(markdown)
    for start, end in comments:
        characters[start:end] = re.sub(r"[`~]", ",", markdown[start:end])
    return layout_of("".join(characters))


def _with_gaps_changed(text: str, change: Callable[[str], str]) -> str:
    parts = re.split(_GAP, text)
    in_code = _gaps_to_leave(parts[::2])
    parts[1::2] = [gap if n in in_code else change(gap) for n, gap in enumerate(parts[1::2])]
    return "".join(parts)


def _gaps_to_leave(pieces: list[str]) -> set[int]:
    """Return the gaps between the pieces that are code once all the others are escaped.

    Escaping moves code, since `<!--` starts an HTML block and `<\\!--` does not. The pieces
    are the same before and after, so both directions get the same answer.
    """
    in_code = _code_gaps(pieces, bare=set()) if len(pieces) > 1 else set()
    for _ in range(_MAX_PARSES):
        if not in_code or in_code <= (confirmed := _code_gaps(pieces, bare=in_code)):
            return in_code
        in_code &= confirmed
    return set()


def _code_gaps(pieces: list[str], bare: set[int]) -> set[int]:
    """Return the gaps that are code when all but the bare ones hold a backslash."""
    filled = [piece if n in bare else piece + "\\" for n, piece in enumerate(pieces[:-1])]
    code = layout_of("".join(filled) + pieces[-1]).code
    return {n for n, end in enumerate(accumulate(map(len, filled))) if span_at(code, end)}
