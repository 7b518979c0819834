"""One file's text, and every place in it where a quote's tokens stand."""

import re
from bisect import bisect_right
from functools import cached_property
from itertools import accumulate
from typing import NamedTuple

from pumice.code.quotes.edges import (
    joined_string,
    operator_after,
    operator_before,
    with_own_brackets,
)
from pumice.code.quotes.matching import QuoteMatcher
from pumice.code.quotes.notebooks import notebook_code
from pumice.code.quotes.places import MAX_HEADER, Names, Places, is_within
from pumice.code.quotes.quote import CODE, COMMENT, STRING
from pumice.code.quotes.regions import Region, Regions
from pumice.code.quotes.regions import is_prose as is_prose
from pumice.code.quotes.tokens import Tokens

_OPENS_A_BLOCK = re.compile(r"""(?<![\w$-])([\w$-]+)["']?[:(]""")
_COMMENT_LINE = re.compile(r"\s*(?:# |<!--)")
_COMMENT_IN_A_STRING = re.compile(r"\s*(?:#|--|//) ")
# In a shell or in Terraform, a string beside another is only the next argument.
_JOINS_STRINGS = re.compile(r"\.(?:pyi?|ipynb|rb|dart|[ch](?:pp)?|cc|mm?)$")


class Occurrence(NamedTuple):
    """Tokens that are the same as a quote's, and what surrounds them."""

    start: int
    end: int
    row: int
    """The line that it starts on, from 0."""
    inside: str
    after: str
    before: str


class FileText:
    """The text must have plain line ends."""

    def __init__(self, path: str, text: str) -> None:
        self.is_prose = is_prose(path)
        self.text = notebook_code(text) if path.endswith(".ipynb") else text
        self._path = path
        self._regions = Regions(path, self.text)

    @cached_property
    def lines(self) -> list[str]:
        return self.text.split("\n")

    @cached_property
    def tokens(self) -> Tokens:
        return Tokens(self.text, self._regions, prose=self.is_prose)

    @cached_property
    def places(self) -> Places:
        return Places(self.lines, self._starts_in_code, prose=self.is_prose)

    def row_of(self, offset: int) -> int:
        return bisect_right(self._line_starts, offset) - 1

    def tokens_on(self, row: int) -> range:
        return range(*map(self.tokens.first_from, self._line_starts[row : row + 2]))

    def has_grown_at(self, last: int) -> bool:
        """Tell whether an expression goes on after this token."""
        return bool(operator_after(self.tokens, last))

    def region(self, offset: int) -> Region:
        return self._regions.at(offset)

    def place_of(self, found: Occurrence) -> Names:
        """Return the names around an occurrence, with its line's own if that comes before it."""
        line_start = self._line_starts[found.row]
        lead = self.text[line_start : min(found.start, line_start + MAX_HEADER)]
        around, names = self.places.around(found.row), self.places.including(found.row)
        # In `a=1, b=2`, which a formatter may split, `b` is not inside `a`.
        is_sibling = re.search("[,;]", lead) and not re.search(r"[([{]", lead)
        return names if names != around and names[-1] in lead and not is_sibling else around

    def is_in(self, found: Occurrence, place: Names) -> bool:
        """A formatter may have put the place's last blocks on the occurrence's own line."""
        names = self.places.including(found.row)
        start = max(self._line_starts[found.row], found.start - MAX_HEADER)
        opened = _OPENS_A_BLOCK.findall(self.text, start, found.start)
        return is_within((*names, *opened), place)

    def occurrences(self, quote: str) -> list[Occurrence]:
        """Return where the quote's tokens stand, whatever their layout."""
        wanted = Tokens(quote, prose=self.is_prose)
        # A file that lacks one of its words need not be split or lexed.
        if not all(word in self.folded for word in words_needed(quote)):
            return []
        matcher = QuoteMatcher(wanted, self.tokens, self._regions, self._path)
        return [self._described(first, last) for first, last in matcher.spans()]

    def with_whole_words(self, quote: str) -> str:
        """Complete the words that a quote cuts. A cut number is another number, so it stays."""
        start = self.text.find(quote)
        if start < 0 or not quote.strip():
            return quote
        tokens, end = self.tokens, start + len(quote)
        first, last = tokens.first_from(start + 1) - 1, tokens.first_from(end) - 1
        whole = self.text[tokens.starts[first] : tokens.ends[last]]
        cuts = [at for at in (start, end) if tokens.starts[first] < at < tokens.ends[last]]
        is_number = any(re.search(r"\d", self.text[at - 1 : at + 1]) for at in cuts)
        return quote if is_number else whole

    @cached_property
    def folded(self) -> str:
        return self.text.casefold()

    @cached_property
    def _line_starts(self) -> list[int]:
        return [0, *accumulate(len(line) + 1 for line in self.lines)]

    def _starts_in_code(self, row: int) -> bool:
        line, start = self.lines[row], self._line_starts[row]
        region = self.region(start + len(line) - len(line.lstrip()))
        return region.kind == CODE or (region.kind == STRING and region.start >= start)

    def _described(self, first: int, last: int) -> Occurrence:
        start, end = self.tokens.starts[first], self.tokens.ends[last]
        inside, after, before = self._kind_around(start, end), "", ""
        if inside == CODE and self._regions.is_long_string(start, end - 1):
            # It often holds code of another language, so its edges count too.
            inside = STRING
            after, before = operator_before(self.tokens, first), operator_after(self.tokens, last)
        elif inside == CODE and not self.is_prose:
            first, last = with_own_brackets(self.tokens, first, last)
            # An edge that lies in a comment or a string touches no expression.
            if self.region(start).kind != COMMENT:
                after = operator_before(self.tokens, first)
            if self.region(end - 1).kind != COMMENT and not self._regions.is_one_string(
                end - 1, end
            ):
                before = operator_after(self.tokens, last)
            if _JOINS_STRINGS.search(self._path):
                after = after or joined_string(self.tokens, self._regions, first, -1)
                before = before or joined_string(self.tokens, self._regions, last, 1)
        return Occurrence(start, end, self.row_of(start), inside, after, before)

    def _kind_around(self, start: int, end: int) -> str:
        """A quote that has a comment's or a string's own opening mark is not hidden inside it."""
        kind, opening, _ = self.region(start)
        if kind == COMMENT:
            return COMMENT if start > opening or self.text[start].isalnum() else CODE
        # No lexer sees the comments of a script inside YAML, or of SQL inside a string.
        marks = _COMMENT_IN_A_STRING if kind == STRING else _COMMENT_LINE
        if not self.is_prose and marks.match(
            self.text, self._line_starts[self.row_of(start)], start
        ):
            return COMMENT
        is_past_the_mark = start > opening + self.text[opening].isalpha()
        return STRING if is_past_the_mark and self._regions.is_one_string(start, end - 1) else CODE


def words_needed(quote: str) -> list[str]:
    """Return the words without which a file's folded text cannot hold a quote."""
    return re.findall(r"[^\W_]+", quote.casefold())
