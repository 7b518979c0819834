"""Text as words and marks, each with its position."""

import re
from bisect import bisect_right

from pumice.code.quotes.brackets import Brackets
from pumice.code.quotes.quote import CODE, COMMENT
from pumice.code.quotes.regions import Regions

# Chinese and Japanese have no spaces, so a quote of them may begin at any character.
_UNSPACED = "\u2e80-\u9fff\uf900-\ufaff"
# An escape is a token, so that `\nHello` holds the word "Hello".
_MARK = r"""\\["'`nrt]|\S"""
_TOKEN = re.compile(rf"[^\W{_UNSPACED}]+|{_MARK}")
# In prose, the underscores around `_a word_` are emphasis.
_PROSE_TOKEN = re.compile(rf"[^\W_{_UNSPACED}]+(?:\\?_+[^\W_{_UNSPACED}]+)*|{_MARK}")
QUOTE_MARK = '"'
# Formatters choose the case of numbers and colours.
_HEXADECIMAL = re.compile(r"0[xX][0-9a-fA-F]+|(?<=#)[0-9A-F]+")
_SPELLINGS = dict.fromkeys(("'", "`", '\\"', "\\'", "\\`"), QUOTE_MARK) | {"DOCTYPE": "doctype"}


class Tokens:
    """A file's tokens have its `regions`. A quote has none, as it may begin inside a string."""

    def __init__(self, text: str, regions: Regions | None = None, *, prose: bool = False) -> None:
        self.text = text
        self._regions = regions
        self.words: list[str] = []
        self.starts: list[int] = []
        self.ends: list[int] = []
        for match in (_PROSE_TOKEN if prose else _TOKEN).finditer(text):
            word, (start, end) = match[0], match.span()
            if (word[0] == "0" or text[start - 1] == "#") and _HEXADECIMAL.fullmatch(
                text, start, end
            ):
                word = word.lower()
            self.words.append(_SPELLINGS.get(word) or word.replace("\\_", "_"))
            self.starts.append(start)
            self.ends.append(end)
        self.brackets = Brackets(self.words, self._is_code)

    def __len__(self) -> int:
        return len(self.words)

    def word(self, index: int) -> str:
        return self.words[index] if 0 <= index < len(self.words) else ""

    def first_from(self, offset: int) -> int:
        return bisect_right(self.starts, offset - 1)

    def between(self, first: int, second: int) -> str:
        """Return the text between two tokens. The text's own ends count as line breaks."""
        is_inside = first >= 0 and second < len(self)
        return self.text[self.ends[first] : self.starts[second]] if is_inside else "\n"

    def neighbour(self, index: int, step: int) -> int:
        """Return the next token in this direction that is no comment and no line-joining `\\`."""
        index += step
        while self._regions and 0 <= index < len(self):
            kind, start, end = self._regions.at(self.starts[index])
            if kind == COMMENT:
                index = self.first_from(end) if step > 0 else min(index, self.first_from(start)) - 1
            elif self.text.startswith("\\\n", self.starts[index]):
                index += step
            else:
                break
        return index

    def _is_code(self, index: int) -> bool:
        return not self._regions or self._regions.at(self.starts[index]).kind == CODE
