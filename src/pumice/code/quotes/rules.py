"""Whether a file holds a quote, and what to record of a quote so that this can be told. Pure."""

import re
from collections.abc import Collection, Sequence

from pumice.code.quotes.document import FileText, Occurrence
from pumice.code.quotes.places import is_within, names_in
from pumice.code.quotes.quote import CODE, COMMENT, STRING, Quote, QuoteFinding

_NEGATIONS = ("!", "not", "NOT")
_LIVELINESS = {CODE: 2, STRING: 1, COMMENT: 0}


def recorded(
    document: FileText, typed: Quote, hints: Collection[str] = (), line: int = 0
) -> Quote | None:
    """Return the quote with its surroundings, or None if it is not in the file or the place named.

    Of several copies, the one on `line` is meant, else the one whose place has most of the `hints`.
    """
    found, named = document.occurrences(typed.text), names_in(typed.place)
    meant = [o for o in found if is_within(document.places.including(o.row), named)]
    meant = [o for o in meant if line in (0, o.row + 1)]
    if not meant:
        return None

    def merit(o: Occurrence) -> tuple[int, int]:
        words = re.findall(r"\w+", " ".join(document.places.including(o.row)).lower())
        return _LIVELINESS[o.inside], len(set(words).intersection(hints))

    best = max(map(merit, meant))
    meant = [o for o in meant if merit(o) == best]
    first = min(meant, key=lambda o: bool(o.after or o.before))
    places = {document.place_of(o) for o in meant}
    # If nothing tells which place is meant, every copy has to stay.
    place = places.pop() if len(places) == 1 else named
    quote = typed._replace(
        place=".".join(place), inside=first.inside, after=first.after, before=first.before
    )
    return quote._replace(copies=sum(not _change(quote, o) for o in found))


def look_for(quote: Quote, document: FileText) -> QuoteFinding:
    """Tell whether a file still holds a quote."""
    found, place, places = document.occurrences(quote.text), names_in(quote.place), document.places
    intact = [o for o in found if not _change(quote, o)]
    in_place = [o for o in found if is_within(places.including(o.row), place)]
    # With a copy gone, one that stands elsewhere may be a twin that was always there.
    is_complete = len(intact) >= quote.copies
    for o in in_place:
        if o in intact and (is_complete or place or not document.place_of(o)):
            return QuoteFinding(o.row + 1)
    if changed := [o for o in in_place if o not in intact]:
        o = max(changed, key=lambda o: _LIVELINESS[o.inside])
        return QuoteFinding(
            o.row + 1, _change(quote, o), may_have_moved=bool(o.inside) and not place
        )
    if place and places.has(place):
        return _elsewhere(intact, "has left its place" if intact else "is gone")
    if intact and is_complete:
        return QuoteFinding(intact[0].row + 1)
    return QuoteFinding(0, "is gone", may_have_moved=True)


def _elsewhere(found: Sequence[Occurrence], problem: str) -> QuoteFinding:
    return QuoteFinding(found[0].row + 1 if found else 0, problem)


def _change(quote: Quote, found: Occurrence) -> str:
    """Say why these tokens, although they are the quote's, no longer mean what it did."""
    if _LIVELINESS[found.inside] < _LIVELINESS[quote.inside]:
        return f"is now in a {found.inside}"
    if found.before not in ("", quote.before):
        return f"now goes on with `{found.before}`"
    if found.after not in ("", quote.after):
        return f"now follows `{found.after}`"
    if quote.after in _NEGATIONS and not found.after:
        return "is no longer negated"
    return ""
