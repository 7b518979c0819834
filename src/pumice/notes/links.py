"""Links from one note to another."""

import posixpath
import re
import unicodedata
from collections.abc import Callable, Iterable
lazy from urllib.parse import quote, unquote

from pumice.notes.layout import Span, layout_of, outside_code, without_spans

_WIKILINK = r"\[\[([^\[\]|\n]++)(?:\|(?:[^\[\n]|\[(?!\[))*?)?\]\]"
_TARGET = r"\s*+(<(?:\\.|[^\\>])*+>|\S*)"
_EXTERNAL = r"<?(?:[A-Za-z][A-Za-z0-9+.-]*:|//)"
_LIKELY_DESTINATION = rf"\]\(\s*+(?!{_EXTERNAL})(<[^<>\n]*+>|(?:[^\s()]++|\([^\s()]*+\))++)"


def without_link_targets(markdown: str) -> str:
    """Return the text less what Obsidian rewrites when a note or a heading is renamed."""
    if "[[" not in markdown and "](" not in markdown:
        return markdown
    links = (*_wikilinks(markdown), *_markdown_links(markdown))
    return without_spans(markdown, [Span(*link.span(1)) for link in links])


def link_targets(markdown: str) -> list[str]:
    """Return each note that the text links to or embeds, as written, less heading and label."""
    found = [(link.start(), _wiki_target(link[1])) for link in _wikilinks(markdown)]
    found += [(link.start(), _markdown_target(link[1])) for link in _markdown_links(markdown)]
    return list(dict.fromkeys(target for _, target in sorted(found) if target))


def linked_headings(markdown: str) -> list[tuple[str, str]]:
    """Return the target and the heading of each wikilink that names a heading."""
    parts = (link[1].removesuffix("\\").partition("#") for link in _wikilinks(markdown))
    return [(note.strip(), heading) for note, _, heading in parts if heading[:1] not in ("", "^")]


def retargeted(markdown: str, new_target: Callable[[str], str]) -> str:
    """Return the text with each link's target changed, and every other byte as it was."""
    edits = [(link, _wiki_target(link[1]), False) for link in _wikilinks(markdown)]
    edits += [(link, _markdown_target(link[1]), True) for link in _markdown_links(markdown)]
    pieces, position = [], 0
    for link, old, is_quoted in sorted(edits, key=lambda edit: edit[0].start()):
        # A wikilink can lie inside a Markdown link's target, which has then been changed already.
        if old and link.start(1) >= position and (new := new_target(old)) != old:
            written = link[1].strip("<>").partition("#")[0].strip() if is_quoted else old
            start = link.start(1) + link[1].index(written)
            new = quote(new, errors="surrogateescape") if is_quoted else new
            pieces += [markdown[position:start], new]
            position = start + len(written)
    return "".join([*pieces, markdown[position:]])


def linked_names(markdown: str) -> set[str]:
    """Return the `note_name` of every link target, and of look-alikes in code, without parsing."""
    targets = [
        *map(_wiki_target, re.findall(_WIKILINK, markdown)),
        *map(_markdown_target, re.findall(_LIKELY_DESTINATION, markdown)),
    ]
    return {note_name(target) for target in targets if target}


def note_name(path: str) -> str:
    """Return what a note's path and every link to it have in common."""
    return _comparable(path.rpartition("/")[2])


def resolve_link(target: str, source: str, candidates: Iterable[str]) -> str | None:
    """Return the path that a link in the note `source` opens, by Obsidian's rules."""
    folder = posixpath.dirname(source)
    relative = _comparable(posixpath.normpath(posixpath.join(folder, target)))
    wanted = _comparable(target)
    # Of paths that differ only in case, the one that is spelt like the link comes first.
    ordered = sorted(candidates, key=lambda p: (len(p), target.lstrip("./") not in p, p))
    paths = [(_comparable(path), path) for path in ordered]
    if target.startswith(("./", "../", "/")):
        return next((path for plain, path in paths if plain == relative.lstrip("/")), None)
    exact = [path for plain, path in paths if plain == wanted]
    ending = [path for plain, path in paths if plain.endswith(f"/{wanted}")]
    near = [path for path in ending if path.startswith(f"{folder}/")]
    return next(iter(exact or near or ending), None)


def _comparable(path: str) -> str:
    return unicodedata.normalize("NFC", path.replace("\xa0", " ").lower()).removesuffix(".md")


def _wikilinks(markdown: str) -> list[re.Match[str]]:
    return outside_code(markdown, re.finditer(_WIKILINK, markdown))


def _markdown_links(markdown: str) -> list[re.Match[str]]:
    destinations = layout_of(markdown).destinations if "](" in markdown else []
    targets = (re.compile(_TARGET).match(markdown, *span) for span in destinations)
    return [target for target in targets if target and not re.match(_EXTERNAL, target[1])]


def _wiki_target(written: str) -> str:
    # In a table, the bar before a label is escaped.
    return written.partition("#")[0].removesuffix("\\").strip()


def _markdown_target(written: str) -> str:
    return unquote(written.strip("<>").partition("#")[0]).strip()
