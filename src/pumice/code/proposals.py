"""What could tie a memory to today's code, in place of a quote or an anchor that broke. Pure."""

import re
from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

from pumice.code.anchors import Anchor
from pumice.code.diffs import map_span
from pumice.code.lines import Lines
from pumice.code.quotes import rules
from pumice.code.quotes.document import FileText
from pumice.code.quotes.nearest import Nearby, nearest
from pumice.code.quotes.places import is_within, names_in
from pumice.code.quotes.quote import COMMENT, MAX_QUOTE, Quote
from pumice.code.relevant_lines import Line, Weights, lines_of, lowercase_words, weight_of
from pumice.code.source_file import SourceFile
from pumice.syntax.budget import TooIntricate

_CANDIDATES = 8
_LIKENESS_IN_PLACE, _LIKENESS_ELSEWHERE = 0.4, 0.7
_ASSIGNED = re.compile(r"[^=:(]+[=:]")
_SAME_CODE = 0.7
# A message shares the text's words, and stays while the behaviour changes.
_MESSAGE = re.compile(r"""["'`][^"'`]*\w \S+ \S+ """)
_MAX_LASTING = 80
_MAX_IN_ITS_STEAD = 3


class Successor(NamedTuple):
    """The lines that stand where a quote stood, and a quote of them if they are much alike."""

    lines: list[Line]
    quote: Quote | None


def successor(quote: Quote, file: SourceFile, then: SourceFile | None) -> Successor:
    """`then` is a version of the file that held the quote. It tells an edit from a neighbour."""
    document = file.document
    old_lines = {line.strip() for line in then.document.lines} if then else set()
    for near in _candidates(quote, document):
        rows = range(near.line - 1, near.line - 1 + len(near.lines))
        is_old = near.likeness < 1 and all(document.lines[row].strip() in old_lines for row in rows)
        least = _LIKENESS_IN_PLACE if near.is_in_place else _LIKENESS_ELSEWHERE
        if is_old or near.likeness < least or not _is_related(quote, near.fragment, document):
            continue
        lines = lines_of(file, rows)
        found = _whole_quote(quote, near, document)
        if then and found and not rules.look_for(found, then.document).problem:
            # It stood elsewhere all along, or it is only the part of the quote that is left.
            if not near.is_in_place:
                continue
            found = None
        if any(line.text != document.lines[line.number - 1].rstrip() for line in lines):
            found = None
        # Unless the line is known to be new, one in another place may be a twin.
        return Successor(lines, found if then or near.is_in_place else None)
    return Successor(_in_its_stead(quote, file, then) if then else [], None)


def _in_its_stead(quote: Quote, file: SourceFile, then: SourceFile) -> list[Line]:
    """Return the lines that a diff puts for a quote's, as no word may be left of one like `403`."""
    first = rules.look_for(quote, then.document).line
    before, after = (Lines(version.document.text.encode(), file.path) for version in (then, file))
    span = map_span(before, (first, first + quote.text.count("\n")), after)
    rows = range(span[0] - 1, span[1]) if span else ()
    return lines_of(file, rows) if len(rows) <= _MAX_IN_ITS_STEAD else []


def new_place(anchor: Anchor, then: SourceFile, file: SourceFile) -> Anchor | None:
    """Return the one new symbol of a file that has most of the code of a symbol that is gone."""
    old = lowercase_words(b"\n".join(then.excerpt(anchor)).decode(errors="replace"))
    old_lines, document = {line.strip() for line in then.document.lines}, file.document
    headers = {
        document.places.including(row)
        for row, line in enumerate(document.lines)
        if line.strip() not in old_lines
    }
    alike = set()
    with suppress(TooIntricate):
        names = {mark + names[-1] for names in headers if names for mark in ("", "#")}
        for symbol in {symbol for name in names for symbol in file.outline.fitting(name)}:
            place = Anchor(file.path, symbol)
            new = lowercase_words(b"\n".join(file.excerpt(place)).decode(errors="replace"))
            if 2 * len(old & new) >= _SAME_CODE * (len(old) + len(new)) and then.lacks(place):
                alike.add(place)
    return alike.pop() if len(alike) == 1 else None


def lasting_quote(
    file: SourceFile, before: Sequence[Line], after: Sequence[Line], weights: Weights
) -> tuple[Quote, int] | None:
    """Return the line that bears most on the text, with its number, if the change spared it."""
    code = [line for line in after if not (line.is_comment or _MESSAGE.search(line.text))]
    code = [line for line in code if not _only_names(line, file)]
    best = max(code, key=lambda line: weight_of(line.words, weights), default=None)
    if best is None or not _is_about(best, after, weights):
        return None
    text = best.text.strip()
    if len(text) > _MAX_LASTING or text not in {line.text.strip() for line in before}:
        return None
    quote = rules.recorded(file.document, Quote(file.path, text.rstrip("{:;, ")), line=best.number)
    return (quote, best.number) if quote and quote.copies == 1 and not quote.inside else None


def _is_about(line: Line, passage: Sequence[Line], weights: Weights) -> bool:
    """Tell whether the line alone has a name from the text, and has another of its words too."""
    elsewhere = {word for other in passage if other is not line for word in other.words}
    shared = line.words & weights.keys()
    return len(shared) > 1 and any(weights[word] > 1 for word in shared - elsewhere)


def _only_names(line: Line, file: SourceFile) -> bool:
    """An import, or a definition's first line, stays the same whatever the code comes to do."""
    places, row = file.document.places, line.number - 1
    opens_block = places.including(row) != places.around(row) and line.text[-1] in ":{(["
    return opens_block or bool(re.match(r"\s*(?:import|from|use|using|#include)\b", line.text))


def _candidates(quote: Quote, document: FileText) -> list[Nearby]:
    """If the quote's own tokens are still in its place, in a comment or grown, they come first."""
    found = nearest(quote, document, _CANDIDATES)
    line = rules.look_for(quote, document).line
    if line and is_within(document.places.including(line - 1), names_in(quote.place)):
        own = Nearby(line, [document.lines[line - 1]], quote.text, 1, is_in_place=True)
        return [next((near._replace(likeness=1) for near in found if near.line == line), own)]
    return found


def _is_related(old: Quote, new: str, document: FileText) -> bool:
    """`MAX_SIZE = 3` has most of the tokens of `MAX_TRIES = 3`, and is another setting."""
    if (key := _ASSIGNED.match(old.text)) and new.startswith(key[0]):
        rows = (row for row, line in enumerate(document.lines) if key[0] in line)
        # In a list, every item has the same key.
        if sum(is_within(document.places.including(row), names_in(old.place)) for row in rows) == 1:
            return True
    names = sorted(word for word in lowercase_words(old.text) if not word[0].isdigit())
    kept = lowercase_words(new).intersection(names)
    is_half = 2 * len(kept) == len(names)
    return not names or 2 * len(kept) > len(names) or (is_half and max(names, key=len) in kept)


def _whole_quote(old: Quote, near: Nearby, document: FileText) -> Quote | None:
    """Quote the fragment, or its whole lines if it breaks off where the old quote did not."""
    rows = document.lines[near.line - 1 : near.line - 1 + len(near.lines)]
    for text in (near.fragment, "\n".join(rows).strip().rstrip("{;, ")):
        is_whole = _left_open(text) in (_left_open(old.text), _left_open("")) and text[-1:] != ","
        says_enough = len(lowercase_words(text)) >= min(len(lowercase_words(old.text)), 3)
        if not (is_whole and says_enough and 0 < len(text) <= MAX_QUOTE):
            continue
        new = rules.recorded(document, Quote(old.path, text), line=near.line)
        # Code that was commented out is no evidence, and a fragment must not hide a new `not`.
        context = (
            ((new.inside, old.inside), (new.after, old.after), (new.before, old.before))
            if new
            else ()
        )
        if new and all(now in ("", then) for now, then in context):
            return None if _is_commented_out(old, near, document) else new
    return None


def _is_commented_out(old: Quote, near: Nearby, document: FileText) -> bool:
    """Tell whether the line is a comment now, or has the old code in a comment at its end."""
    if old.inside == COMMENT:
        return False
    row = near.line - 1
    first = document.tokens.starts[document.tokens_on(row)[0]]
    copies = (found for found in document.occurrences(old.text) if found.row == row)
    if any(copy.inside == COMMENT for copy in copies):
        return True
    quotes_the_mark = old.text.startswith(near.lines[0].split()[0])
    return document.region(first).kind == COMMENT and not quotes_the_mark


def _left_open(text: str) -> tuple[int, ...]:
    brackets = (
        text.count(opening) - text.count(closing) for opening, closing in ("()", "[]", "{}")
    )
    return *brackets, sum(map(text.count, "\"'`")) % 2
