"""Where code, HTML and links lie in a Markdown text."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import Any, NamedTuple

lazy import pyromark


class Span(NamedTuple):
    """A stretch of text, in characters."""

    start: int
    end: int


class Layout(NamedTuple):
    """The spans of each kind, in order."""

    code: list[Span]
    html_blocks: list[Span]
    # What stands between the brackets of `[label](target "title")`, images included.
    destinations: list[Span]
    headings: list[Span]


# Refreshing a page parses its old text and its new one several times each, so two are cached.
@lru_cache(2)
def layout_of(markdown: str) -> Layout:
    """Parse the text as CommonMark with tables."""
    # The parser counts bytes. A comma is one byte, and means as little as any non-ASCII character.
    source = re.sub(r"[^\x01-\x7f]", ",", markdown)
    events: Any = pyromark.events_with_range(source, options=pyromark.Options.ENABLE_TABLES)
    layout = Layout([], [], [], [])
    open_links: list[str] = []
    label_end = 0
    for event, place in events:
        span = Span(place["start"], place["end"])
        kind, detail = _variant(event)
        tag, fields = _variant(detail) if kind in ("Start", "End") else ("", {})
        if kind == "Code" or (kind, tag) == ("Start", "CodeBlock"):
            layout.code.append(span)
        elif (kind, tag) == ("Start", "HtmlBlock"):
            layout.html_blocks.append(span)
        elif (kind, tag) == ("Start", "Heading"):
            layout.headings.append(span)
        elif tag in ("Link", "Image"):
            if kind == "Start":
                open_links.append(fields["link_type"])
            elif open_links.pop() == "Inline":
                layout.destinations.append(Span(source.find("](", label_end) + 2, span.end - 1))
        label_end = span.start if kind == "Start" else span.end
    return layout


def possible_code(markdown: str) -> Iterator[Span]:
    """Yield spans that cover all code and more, at a small part of the cost of parsing."""
    for fence in ("```", "~~~"):
        if fence[0] in markdown and (start := markdown.find(fence)) >= 0:
            yield Span(start, len(markdown))
    for mark, boundary in (("`", "\n\n"), ("\t", "\n"), ("    ", "\n")):
        end = 0
        while (start := markdown.find(mark, end)) >= 0:
            if (end := markdown.find(boundary, start)) < 0:
                end = len(markdown)
            yield Span(start, markdown.rfind(mark, start, end) if mark == "`" else end)


def outside_code(markdown: str, found: Iterable[re.Match[str]]) -> list[re.Match[str]]:
    """Return the matches, given in order, that start neither in code nor after a backslash."""
    matches = [match for match in found if not is_escaped(markdown, match.start())]
    starts = [match.start() for match in matches]
    doubtful = possible_code(markdown) if matches else ()
    if all(bisect_left(starts, start) == bisect_left(starts, end) for start, end in doubtful):
        return matches
    code = layout_of(markdown).code
    return [match for match in matches if not span_at(code, match.start())]


def span_at(spans: list[Span], position: int) -> Span | None:
    """Return the span that holds the position, if one does."""
    index = bisect_right(spans, position, key=lambda span: span.start)
    return spans[index - 1] if index and position < spans[index - 1].end else None


def is_escaped(markdown: str, position: int) -> bool:
    """Tell whether a backslash takes away the meaning of the character at the position."""
    start = position
    while start and markdown[start - 1] == "\\":
        start -= 1
    return (position - start) % 2 == 1


def without_spans(text: str, spans: list[Span]) -> str:
    """Return the text less the spans, which may overlap."""
    kept = []
    position = 0
    for start, end in sorted(spans):
        kept.append(text[position:start])
        position = max(position, end)
    return "".join([*kept, text[position:]])


def _variant(value: Any) -> tuple[str, Any]:
    """Unpack one of the parser's enums, which is a bare name or `{name: content}`."""
    return (value, None) if isinstance(value, str) else next(iter(value.items()))
