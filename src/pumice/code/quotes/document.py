"""One file's text, and every place in it where a quote's tokens stand."""

import json
import re
from bisect import bisect_right
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from itertools import accumulate
from typing import NamedTuple

from pumice.code.quotes.places import Names, Places
from pumice.code.quotes.quote import CODE, COMMENT, STRING
from pumice.code.quotes.regions import Region, Regions
from pumice.code.quotes.tokens import CLOSERS, QUOTE_MARK, Tokens

_PROSE = (
    r"(?i)\.(?:md|mdx|markdown|rst|adoc|org)$|(?:^|/)(?:readme|changes|changelog|news)(?:\.txt)?$"
)
_OPERATORS = "+-*/%&|^<>=!?~"
_GROWS_LEFT = re.compile(r"(?:\b(?:not|and|or|NOT|AND|OR|is)|[=!<>]==?|[-+*/%&|^<>!?~]+)$")
_GROWS_RIGHT = re.compile(
    r"(?:not|and|or|AND|OR|is|in|if|unless)\b|[=!]==?|\??\.(?=[\w$#\s])|[([]|[-+*/%&|^<>?]+=?"
)
# At the start of a line, other operators may as well begin a statement or an item of a list.
_GOES_ON_BELOW = re.compile(
    r"(?:and|or|AND|OR)\b|&&|\|\||\?\?|\|>|\??\.(?=\w)|[+*/%?|&](?= )|[=!]="
)


class Occurrence(NamedTuple):
    """Tokens that are the same as a quote's, and what surrounds them."""

    start: int
    end: int
    row: int
    """The line that it starts on, from 0."""
    inside: str
    after: str
    before: str


def is_prose(path: str) -> bool:
    return re.search(_PROSE, path) is not None


class FileText:
    """The text must have plain line ends."""

    def __init__(self, path: str, text: str) -> None:
        self.is_prose = is_prose(path)
        self._is_notebook = path.endswith(".ipynb")
        self.text = _notebook_code(text) if self._is_notebook else text
        self._path = path

    @cached_property
    def lines(self) -> list[str]:
        return self.text.split("\n")

    @cached_property
    def tokens(self) -> Tokens:
        return Tokens(self.text, lambda offset: self.region(offset).kind == COMMENT)

    @cached_property
    def places(self) -> Places:
        return Places(self.lines, self._starts_in_code, prose=self.is_prose)

    def row_of(self, offset: int) -> int:
        return bisect_right(self._line_starts, offset) - 1

    def tokens_on(self, row: int) -> range:
        return range(*map(self.tokens.first_from, self._line_starts[row : row + 2]))

    def has_grown_at(self, last: int) -> bool:
        """Tell whether an expression goes on after this token."""
        return bool(self._operator_after(last))

    def region(self, offset: int) -> Region:
        return Region(CODE, 0, len(self.text)) if self.is_prose else self._regions.at(offset)

    def place_of(self, found: Occurrence) -> Names:
        """Return the names around an occurrence, with its line's own if that comes before it."""
        lead = self.text[self._line_starts[found.row] : found.start]
        around, names = self.places.around(found.row), self.places.including(found.row)
        return names if names != around and names[-1] in lead else around

    def occurrences(self, quote: str) -> list[Occurrence]:
        """Return where the quote's tokens stand, whatever their layout."""
        wanted = Tokens(quote.replace('\\"', '"') if self._is_notebook else quote)
        if not all(word in self.text for word in wanted.words if word[0].isalnum()):
            return []
        found = []
        for first in self._starts_of(wanted):
            if (last := self._end_of(wanted, first)) is not None:
                found.append(self._described(first, last))
        return found

    @cached_property
    def _regions(self) -> Regions:
        # Some lexers drop a last line that is not ended.
        return Regions(self._path, self.text + "\n")

    @cached_property
    def _line_starts(self) -> list[int]:
        return [0, *accumulate(len(line) + 1 for line in self.lines)]

    def _starts_in_code(self, row: int) -> bool:
        line, start = self.lines[row], self._line_starts[row]
        region = self.region(start + len(line) - len(line.lstrip()))
        return region.kind == CODE or (region.kind == STRING and region.start >= start)

    def _starts_of(self, wanted: Tokens) -> Iterator[int]:
        index = -1
        with suppress(ValueError, IndexError):
            while True:
                yield (index := self.tokens.words.index(wanted.words[0], index + 1))

    def _end_of(self, wanted: Tokens, first: int) -> int | None:
        """Return the last token of the quote, if the whole of it follows its first token here."""
        tokens = self.tokens
        # Each state is the pair of tokens that matched last, and the pair to compare next.
        pending, tried = [(0, first, 1, first + 1)], set()
        while pending:
            matched, at, next_wanted, next_here = state = pending.pop()
            if state in tried:
                continue
            tried.add(state)
            if next_wanted == len(wanted):
                return at
            word, here = wanted.words[next_wanted], tokens.word(next_here)
            is_last_comma = word == "," and next_wanted == len(wanted) - 1
            if here in (*CLOSERS, "") if is_last_comma else wanted.is_layout(next_wanted):
                pending.append((matched, at, next_wanted + 1, next_here))
            if here and (skipped := self._past_layout(at, next_here)):
                pending.append((matched, at, next_wanted, skipped))
            if word == here and self._agree_between(
                wanted.between(matched, next_wanted), at, next_here
            ):
                pending.append((next_wanted, next_here, next_wanted + 1, next_here + 1))
        return None

    def _past_layout(self, matched: int, index: int) -> int | None:
        """Return the token after this one, or after its comment, if a quote may leave that out."""
        tokens = self.tokens
        if tokens.words[index][0].isalnum() and tokens.between(index - 1, index).count("\n") == 0:
            return None
        region = self.region(tokens.starts[index])
        if region.kind != COMMENT:
            return index + 1 if tokens.is_layout(index) else None
        if self.region(tokens.starts[matched]).kind != COMMENT:
            return tokens.first_from(region.end)
        # A comment that is wrapped again gets its `#` or `//` between other words.
        _, line_break, lead = self.text[tokens.ends[matched] : tokens.ends[index]].rpartition("\n")
        return index + 1 if line_break and not re.search(r"\w", lead) else None

    def _agree_between(self, quoted: str, first: int, second: int) -> bool:
        """Inside a string, spaces and commas are part of its value."""
        here = self.tokens.between(first, second)
        if here == quoted or "\n" in here or "\n" in quoted:
            return True
        return not self._is_in_a_string(self.tokens.starts[first], self.tokens.starts[second])

    def _is_in_a_string(self, start: int, end: int) -> bool:
        """Only one that opens on this line counts, as an apostrophe in JSX can open a false one."""
        kind, opening, closing = self.region(start)
        opens_here = opening >= self._line_starts[self.row_of(start)]
        is_quoted = re.match(r"""\w{0,2}["'`]""", self.text[opening : opening + 3])
        return kind == STRING and end < closing and opens_here and bool(is_quoted)

    def _described(self, first: int, last: int) -> Occurrence:
        tokens = self.tokens
        start, end = tokens.starts[first], tokens.ends[last]
        opening, closing = self.region(start), self.region(end - 1)
        in_string = self._is_in_a_string(start, end - 1) and start > opening.start + 1 - (
            self.text[opening.start] in "\"'`"
        )
        # A quote that starts with the comment's own mark cannot be code that was commented out.
        in_comment = opening.kind == COMMENT and (
            start > opening.start or self.text[start].isalnum()
        )
        inside = COMMENT if in_comment else STRING if in_string else CODE
        after = before = ""
        if not self.is_prose and not inside:
            if tokens.word(first - 1) + tokens.word(last + 1) == "()" and self._is_group(first - 1):
                first, last = first - 1, last + 1
            after = self._operator_before(first) if opening.kind != COMMENT else ""
            is_open = closing.kind == COMMENT or self._is_in_a_string(end - 1, end)
            before = "" if is_open else self._operator_after(last)
        return Occurrence(start, end, self.row_of(start), inside, after, before)

    def _is_group(self, opening: int) -> bool:
        lead = self.tokens.word(opening - 1)
        return lead == "not" or not (lead[-1:].isalnum() or lead[-1:] in ("_", *CLOSERS))

    def _operator_before(self, first: int) -> str:
        tokens = self.tokens
        previous = tokens.neighbour(first, -1)
        gap = tokens.between(previous, first)
        if previous < 0 or (tokens.words[first] in f"{_OPERATORS}).,]}}" and gap):
            return ""
        lead = self.text[
            self._line_starts[self.row_of(tokens.starts[previous])] : tokens.ends[previous]
        ]
        found = _GROWS_LEFT.search(lead[-20:])
        is_syntax = (
            re.search(r"[-=]>$|^\s*-$|[\w\"'/]>$", lead) and found and (gap or ">" in found[0])
        )
        if found is None or is_syntax or ("\n" in gap and not _GOES_ON_BELOW.match(f"{found[0]} ")):
            return ""
        return found[0]

    def _operator_after(self, last: int) -> str:
        tokens = self.tokens
        following, word = tokens.neighbour(last, 1), tokens.words[last]
        if following >= len(tokens):
            return ""
        gap, start = tokens.between(last, following), tokens.starts[following]
        rest = self.text[start : start + 20]
        if word in _OPERATORS:
            return rest[0] if not gap and rest[0] in "=&|*" else ""
        is_operand = word[0].isalnum() or word[0] in ("_", ")", "]", QUOTE_MARK)
        found = (
            (_GOES_ON_BELOW if "\n" in gap else _GROWS_RIGHT).match(rest) if is_operand else None
        )
        # An arrow gives a type, `/>` ends a tag, and a bracket after a space is no call.
        if found is None or re.match(r"->|/?>(?! )" if not gap else r"->|/>|[([]", rest):
            return ""
        return found[0]


def _notebook_code(text: str) -> str:
    """Return a notebook's cells, each line where the file has it, without their outputs."""
    lines: list[str] = []
    at = row = 0
    with suppress(ValueError, LookupError, TypeError, AttributeError, RecursionError):
        for cell in json.loads(text)["cells"]:
            found = max(at, text.find('"source"', at))
            row, at = row + text.count("\n", at, found), found
            for line in "".join(cell["source"]).splitlines():
                found = text.find(json.dumps(line, ensure_ascii=False)[1:-1], at)
                row += text.count("\n", at, found) if found > at else 0
                at = max(at, found)
                lines += [""] * (row - len(lines))
                lines.append(line if cell["cell_type"] == "code" else f"# {line}")
        return "\n".join(lines)
    return text
