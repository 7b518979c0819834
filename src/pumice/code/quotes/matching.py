"""Where a quote's tokens stand in a file, whatever their layout."""

import re
from collections.abc import Iterator
from contextlib import suppress

from pumice.code.quotes.brackets import CLOSERS
from pumice.code.quotes.formatting import is_layout
from pumice.code.quotes.quote import CODE, COMMENT
from pumice.code.quotes.regions import Regions
from pumice.code.quotes.tokens import Tokens


class QuoteMatcher:
    """Compares the `wanted` tokens of a quote with those of a file."""

    def __init__(self, wanted: Tokens, tokens: Tokens, regions: Regions, path: str) -> None:
        self._wanted, self._tokens, self._regions, self._path = wanted, tokens, regions, path
        self._optional = [is_layout(wanted, index, path) for index in range(len(wanted))]

    def spans(self) -> Iterator[tuple[int, int]]:
        """Yield the first and the last token of each copy."""
        words, start, first = self._wanted.words, 0, -1
        # A formatter may have changed the bullet or the emphasis that a quote of prose begins with.
        while start < len(words) - 1 and self._optional[start] and words[start] in "*-+_":
            start += 1
        with suppress(ValueError):
            while words:
                first = self._tokens.words.index(words[start], first + 1)
                if (
                    self._may_match(start, first)
                    and (last := self._end_of(start, first)) is not None
                ):
                    yield first, last

    def _may_match(self, start: int, first: int) -> bool:
        """In a run of code only marks are layout, so one other word rules a place out cheaply."""
        words, starts = self._tokens.words, self._tokens.starts
        here = (index for index in range(first, len(words)) if words[index].isalnum())
        wanted = filter(str.isalnum, self._wanted.words[start:])
        for word, index in zip(wanted, here, strict=False):
            if word != words[index]:
                kind, opening, _ = self._regions.at(starts[index])
                # The `f` of a string is the one word that can be layout.
                return kind != CODE or opening > starts[first] or "f" in (word, words[index])
        return True

    def _end_of(self, start: int, first: int) -> int | None:
        """Return the last token of the quote, if the whole of it follows its first token here."""
        wanted = self._wanted
        # Each state is the pair of tokens that matched last, and the pair to compare next.
        pending, tried = [(start, first, start + 1, first + 1)], set()
        while pending:
            matched, at, next_wanted, next_here = state = pending.pop()
            if state in tried:
                continue
            tried.add(state)
            if next_wanted == len(wanted):
                return at
            word, here = wanted.words[next_wanted], self._tokens.word(next_here)
            # A last comma says that the item ends there, as a closing bracket does.
            is_last_comma = word == "," and next_wanted == len(wanted) - 1
            if here in (*CLOSERS, "") if is_last_comma else self._optional[next_wanted]:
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
        tokens = self._tokens
        if tokens.words[index][0].isalnum() and "\n" not in tokens.between(index - 1, index):
            return None
        region = self._regions.at(tokens.starts[index])
        if region.kind == COMMENT:
            if self._regions.at(tokens.starts[matched]).kind != COMMENT:
                return tokens.first_from(region.end)
            # A comment that is wrapped again gets its `#` or `//` between other words.
            skipped = tokens.text[tokens.ends[matched] : tokens.ends[index]]
            return index + 1 if re.search(r"\n[^\w\n]*\Z", skipped) else None
        return index + 1 if is_layout(tokens, index, self._path) else None

    def _agree_between(self, quoted: str, first: int, second: int) -> bool:
        """Inside a string, spaces and commas are part of its value."""
        here, starts = self._tokens.between(first, second), self._tokens.starts
        if here == quoted or "\n" in here or "\n" in quoted:
            return True
        return not self._regions.is_one_string(starts[first], starts[second])
