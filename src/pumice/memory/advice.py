"""What a reply says of how a new revision is tied to code, so that the next one is tied better."""

import re
from collections.abc import Iterator, Sequence

from pumice.code.anchors import mentioned_paths, parse_anchor
from pumice.code.quotes.quote import COMMENT, Quote, parse_quote
from pumice.records.model import PERSONAL, Revision
from pumice.workspace.workspace import Workspace

_PROSE = (".md", ".mdx", ".markdown", ".rst", ".adoc")
_MANY_COPIES = 4
_NAME_IN_CODE = r"`\S|[a-z]_[a-z]|[A-Z]_[A-Z]|\b[a-z]{2,}[A-Z][a-z]|\w\(\)"


def tie_hints(space: Workspace, revision: Revision) -> list[str]:
    """Say where a quote would do better, or what is weak about those that were given."""
    if space.is_served or revision.project == PERSONAL:
        return []
    if revision.evidence:
        return list(weaknesses([*map(parse_quote, revision.evidence)]))
    text = f"{revision.title} {revision.body}"
    hints = [
        f"Any edit to {anchor.path} will withhold this. {' or '.join(symbols)} would last longer."
        for anchor in map(parse_anchor, revision.anchors)
        if anchor.target == anchor.path and (symbols := space.sources.lasting_symbols(anchor, text))
    ]
    how = f"confirm {revision.id} with --evidence PATH QUOTE."
    if revision.anchors:
        hints.append(f"It would last longer with a quote of the code that makes it true: {how}")
    elif re.search(_NAME_IN_CODE, text) or mentioned_paths(text):
        hints.append(f"If some code makes this true, have it checked by a quote: {how}")
    return hints


def weaknesses(quotes: Sequence[Quote]) -> Iterator[str]:
    """Name what may outlive the fact that the quotes are meant to show."""
    if all(quote.inside == COMMENT or quote.path.lower().endswith(_PROSE) for quote in quotes):
        yield (
            "The evidence is weak: it is only prose or comments, which may stay when the code"
            " changes. If code does this, quote that."
        )
    for quote in quotes:
        if quote.copies >= _MANY_COPIES:
            yield (
                f"A quote is weak: it is in {quote.path} {quote.copies} times."
                " Quote a longer piece, which is there once."
            )
