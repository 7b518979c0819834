"""Notes, diffs and file names as they appear in a page."""

import os
from typing import Any
from urllib.parse import quote

import nh3
import pyromark
from markupsafe import Markup

_OPTIONS = (
    pyromark.Options.ENABLE_TABLES
    | pyromark.Options.ENABLE_STRIKETHROUGH
    | pyromark.Options.ENABLE_WIKILINKS
)
_CLEANER = nh3.Cleaner(
    tags={"a", "blockquote", "br", "code", "del", "em", "hr", "li", "ol", "p", "pre", "strong"}
    | {"h1", "h2", "h3", "h4", "h5", "h6", "table", "tbody", "td", "th", "thead", "tr", "ul"},
    attributes={"a": {"href"}, "ol": {"start"}},
    url_schemes={"http", "https", "mailto"},
    url_relative="deny",
)
_DIFF_LINES = {"+": "added", "-": "removed", "@": "hunk"}


def note_html(markdown: str) -> Markup:
    """Render Markdown. HTML in it is shown as typed, and an image becomes a link."""
    source = markdown.encode("utf-8", "replace")
    events: Any = pyromark.events_with_range(source.decode(), options=_OPTIONS)
    parts, done = [], 0
    for event, span in events:
        start, end = span["start"], span["end"]
        if not isinstance(event, dict) or start < done:
            continue
        # The cleaner would drop the `<T>` of `List<T>`, and so change what the note says.
        if "Html" in event or "InlineHtml" in event:
            parts += [source[done:start], source[start:end].replace(b"<", b"&lt;")]
            done = end
        elif "Image" in event.get("Start", ()):
            parts.append(source[done:start])
            done = start + len("!")
    plain = b"".join([*parts, source[done:]]).decode()
    return Markup(_CLEANER.clean(pyromark.html(plain, options=_OPTIONS)))


def diff_lines(diff: str) -> list[tuple[str, str]]:
    """Return each line of a unified diff with its style, less the two that name the files."""
    return [(_DIFF_LINES.get(line[:1], "same"), line) for line in diff.split("\n")[2:]]


def obsidian_url(file: str) -> str:
    """Return the URL that opens a note, or "" for one that is not a file on this machine."""
    return f"obsidian://open?path={quote(os.fsencode(file), safe='')}" * os.path.isabs(file)
