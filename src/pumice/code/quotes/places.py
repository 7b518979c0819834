"""The symbols, keys and sections that enclose each line, told by indentation alone."""

import math
import re
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

Names = tuple[str, ...]

MAX_HEADER = 300
_DEFINITION = re.compile(
    r"(?:[\w()]+ +)*?(?i:def|defp|defmodule|fn|fun|func|function\*?|sub|class|module|object"
    r"|interface|struct|enum|trait|impl|type|record|namespace|message|service"
    r"|table|view|procedure|trigger)"
    r"(?:<[^>]*>)? +(?:\((?:\w+ +)?\*?(\w+)[^)]*\) *)?(?:(?i:if not exists) |[\w:<>]+ for |self\.)?"
    r"[\"`]?([\w$.:]*[\w$])"
)
# Some of these words also name methods and keys, as in `match(path) {` and `default: 3`.
_CONTROL = re.compile(
    r"(?:if|elif|elsif|unless|for|foreach|while|until|except|catch|switch|return|func|function)\b"
    r"(?! *[=.-]|: *[\w\"'{[])"
    r"|(?:else|do|try|finally|rescue|ensure|begin|loop)\b(?![(.-]| *=|: *\S)"
    r"|(?:match|select|case|when|with|using|lock|yield|await|throw|raise|new|go|defer|assert|import"
    r"|from|lambda) (?![=:])|(?:const|var|type|require) *\($"
)
_METHOD = re.compile(r"(?:[\w$<>\[\],.?*&:@]+ +)*[*&#]?([\w$]+)(?:<$|(?:<.*>)? *\((?!.*=> *\{$))")
_VARIABLE = re.compile(r"(?:\w+ +)*#?([\w$.]+) *(?::[^=]+)?:?=(?!=)")
# A formatter gives each attribute of a long tag a line, which makes no block of it.
_ATTRIBUTE = re.compile(r"""[a-z]\w*=["'{]""")
_KEY = re.compile(r"""(?:- +)?(?:"([^"]+)"|'([^']+)'|:?([\w$./-]+)) *(?::(?:\s|$)|=>)""")
_NAMED_ITEM = re.compile(r"""- +(?:name|id): +["']?([^"'#]+)""")
_BLOCK = re.compile(r"""(?:[^,(]+, +)*([\w.#-]+)((?: +"?[\w./-]+"?)*) *(?:\{|do)$""")
_SECTION = re.compile(r"""\[+([\w .:"'/-]+)\]+ *(?:[#;].*)?$""")
_HEADING = re.compile(r"(#{1,6}) +(.*)")


class _Row(NamedTuple):
    around: Names = ()
    own: Names = ()
    is_direct: bool = True
    """No nameless block, such as an `if`, lies between it and the names around it."""


class Places:
    """`is_code` tells whether a line's first character is outside comments and long strings."""

    def __init__(
        self, lines: Sequence[str], is_code: Callable[[int], bool], *, prose: bool
    ) -> None:
        self._unread = _under_headings(lines) if prose else _by_indentation(lines, is_code)
        self._rows: list[_Row] = []

    def around(self, row: int) -> Names:
        """Return the names that enclose a line, outermost first."""
        return self._row(row).around

    def including(self, row: int) -> Names:
        """Add the line's own name, as a formatter may have put a whole block on one line."""
        around, own, _ = self._row(row)
        return around + own

    def has(self, place: Names) -> bool:
        self._rows += self._unread
        return any(own and is_within(around + own, place) for around, own, _ in self._rows)

    def defines(self, place: Names, name: Names) -> bool:
        """Tell whether a key or a symbol of this name stands directly in a place."""
        self._rows += self._unread
        return _Row(place, name) in self._rows

    def _row(self, row: int) -> _Row:
        while len(self._rows) <= row:
            self._rows.append(next(self._unread, _Row()))
        return self._rows[row]


def names_in(place: str) -> Names:
    """Split a place. A colon and a space, or a remark's bracket, would end it in a note."""
    # Ruby and Java write a method as `Cache#read`.
    parts = re.split(r"\.|::|(?<=\w)#(?=\w)", re.sub(r":\s|[()`\"']", " ", place))
    return tuple(name for part in parts if (name := " ".join(part.split()).strip(": ")[:60]))


def is_within(names: Names, place: Names) -> bool:
    """Tell whether these names include the place's, in order. Wrapping code does not move it."""
    remaining = iter(names)
    return all(name in remaining for name in place)


def _by_indentation(lines: Sequence[str], is_code: Callable[[int], bool]) -> Iterator[_Row]:
    open_blocks: list[tuple[float, Names, bool]] = []
    for row, line in enumerate(lines):
        text = line.strip()[:MAX_HEADER]
        depth: float = len(line.expandtabs(4)) - len(line.expandtabs(4).lstrip())
        # A closing bracket, or a brace on a line of its own, goes on with the header above it.
        starts_block = bool(re.match(r"[^])}{>#]|#\w+\W*[(<=]", text)) and is_code(row)
        own: Names = ()
        if starts_block:
            if section := not depth and _SECTION.match(text):
                depth = -1
            # YAML lets a list's dashes stand in the column of its key.
            depth += 0.5 * text.startswith("- ")
            while open_blocks and open_blocks[-1][0] >= depth:
                open_blocks.pop()
            in_function = any(block[2] for block in open_blocks)
            name, is_function = (section[1], False) if section else _header(text, in_function)
            own = names_in(name)
        # A comment ends no block, but one that is less indented lies outside it.
        limit = depth if text and not is_code(row) else math.inf
        around = tuple(name for at, names, _ in open_blocks if at < limit for name in names)
        yield _Row(around, own, is_direct=not open_blocks or bool(open_blocks[-1][1]))
        if starts_block:
            open_blocks.append((depth, own, is_function))


def _header(text: str, in_function: bool) -> tuple[str, bool]:
    """Return the name that a line gives the block beneath it, and whether that is a function."""
    if not re.match(r"(?:for|if|while|from|import) ", text) and (found := _DEFINITION.match(text)):
        is_function = re.match(r"[^(]*\b(?:def|defp|fn|fun|func|function|sub)\b", text)
        return ".".join(filter(None, found.groups())), bool(is_function)
    if _CONTROL.match(text):
        return "", False
    if found := _NAMED_ITEM.match(text) or _KEY.match(text):
        # An item's first key does not enclose its other keys.
        is_sibling = found.re is _KEY and text.startswith("- ") and not text.endswith(":")
        return "" if is_sibling else next(filter(None, found.groups())), False
    # Inside a function, variables and calls come and go while its code stays what it was.
    if in_function:
        return "", False
    if not _ATTRIBUTE.match(text) and (found := _VARIABLE.match(text)):
        return found[1], bool(re.search(r"=>|\bfunction\b|[(<]$", text))
    if found := _METHOD.match(text):
        return found[1], True
    found = _BLOCK.match(text)
    return ".".join("".join(found.groups()).split()) if found else "", False


def _under_headings(lines: Sequence[str]) -> Iterator[_Row]:
    """Prose is moved between the levels of an outline freely, so only its own section counts."""
    section: Names = ()
    is_fenced = False
    for line in lines:
        is_fenced ^= line.lstrip().startswith(("```", "~~~"))
        if heading := not is_fenced and _HEADING.match(line):
            section = names_in(heading[2].replace(".", " "))
        yield _Row(own=section) if heading else _Row(around=section)
