"""Links from one note to another."""

import re

from pumice.notes.layout import Span, is_escaped, layout_of, span_at, without_spans

_WIKILINK = r"\[\[([^\[\]|\n]++)(?:\|(?:[^\[\n]|\[(?!\[))*?)?\]\]"
_TARGET = r"\s*+(<(?:\\.|[^\\>])*+>|\S*)"
_EXTERNAL = r"<?(?:[A-Za-z][A-Za-z0-9+.-]*:|//)"


def without_link_targets(markdown: str) -> str:
    """Return the text less what Obsidian rewrites when a note or a heading is renamed."""
    if "[[" not in markdown and "](" not in markdown:
        return markdown
    layout = layout_of(markdown)
    targets = [
        Span(*link.span(1))
        for link in re.finditer(_WIKILINK, markdown)
        if not span_at(layout.code, link.start()) and not is_escaped(markdown, link.start())
    ]
    for destination in layout.destinations:
        target = re.compile(_TARGET).match(markdown, *destination)
        if target and not re.match(_EXTERNAL, target[1]):
            targets.append(Span(*target.span(1)))
    return without_spans(markdown, targets)
