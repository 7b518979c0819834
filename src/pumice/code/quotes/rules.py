"""Whether a file holds a quote, and what to record of a quote so that this can be told. Pure."""

import re
from collections.abc import Collection, Sequence

from pumice.code.quotes.document import FileText, Occurrence
from pumice.code.quotes.places import Names, is_within, names_in
from pumice.code.quotes.quote import CODE, COMMENT, MAX_QUOTE, STRING, Quote, QuoteFinding

_NEGATIONS = ("!", "not", "NOT")
_LIVELINESS = {CODE: 2, STRING: 1, COMMENT: 0}


def recorded(
    document: FileText, typed: Quote, hints: Collection[str] = (), line: int = 0
) -> Quote | None:
    """Return the quote with its surroundings, or None if it is not in the file or the place named.

    Of several copies, the one on `line` is meant, else the one whose place has most of the `hints`.
    """
    found, named = document.occurrences(typed.text), names_in(typed.place)
    if not found and len(whole := document.with_whole_words(typed.text)) <= MAX_QUOTE:
        typed, found = typed._replace(text=whole), document.occurrences(whole)
    meant = [o for o in found if document.is_in(o, named)]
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
    place = next(iter(places)) if len(places) == 1 else named
    quote = typed._replace(
        place=".".join(place), inside=first.inside, after=first.after, before=first.before
    )
    intact = [o for o in found if not _change(quote, o)]
    kept = _in_place(place, intact, document) if place or len(places) == 1 else intact
    return quote._replace(copies=len(intact), meant=len(kept))


def look_for(quote: Quote, document: FileText) -> QuoteFinding:
    """Tell whether a file still holds a quote."""
    found, place = document.occurrences(quote.text), names_in(quote.place)
    intact = [o for o in found if not _change(quote, o)]
    in_place = _in_place(place, intact, document)
    if intact and quote.meant == 1 and all(_is_displaced(o, place, document) for o in intact):
        return QuoteFinding(intact[0].row + 1, "has left its place")
    if len(in_place) >= quote.meant:
        return QuoteFinding(in_place[0].row + 1)
    # With a copy gone, one that stands elsewhere may be a twin that was always there.
    is_complete = len(intact) >= quote.copies
    if is_complete and not place:
        return QuoteFinding(intact[0].row + 1)
    changed = [o for o in found if _change(quote, o) and document.is_in(o, place)]
    if changed:
        o = max(changed, key=lambda o: _LIVELINESS[o.inside])
        may_have_moved = bool(o.inside) and not place
        return QuoteFinding(o.row + 1, _change(quote, o), may_have_moved)
    if in_place and place:
        return QuoteFinding(in_place[0].row + 1, f"has lost one of its {quote.meant} copies")
    if place and document.places.has(place):
        line = intact[0].row + 1 if intact else 0
        return QuoteFinding(line, "has left its place" if intact else "is gone")
    if is_complete:
        return QuoteFinding(intact[0].row + 1)
    problem = f"has lost one of its {quote.copies} copies" if intact and not place else "is gone"
    return QuoteFinding(0, problem, may_have_moved=True)


def _in_place(place: Names, found: Sequence[Occurrence], document: FileText) -> list[Occurrence]:
    if not place:
        return [o for o in found if not document.place_of(o)]
    return [o for o in found if document.is_in(o, place)]


def _is_displaced(found: Occurrence, place: Names, document: FileText) -> bool:
    """Tell whether `port: 80` is now in an inner block, and another `port` stands in its stead."""
    around = document.places.around(found.row)
    name = document.places.including(found.row)[len(around) :]
    is_deeper = around != place and is_within(around, place)
    return bool(name) and is_deeper and document.places.defines(place, name)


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
