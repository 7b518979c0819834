"""Definitions in a file that does not parse.

A parser's error recovery may cut a definition short, swallow it or put it in the wrong scope. So
each block that holds the name is parsed again by itself.
"""

import re
from collections.abc import Iterator
from itertools import islice

from tree_sitter import Node, Parser

from pumice.code.syntax.definitions import Definition, find_definitions
from pumice.code.syntax.indentation import Indentation
from pumice.code.syntax.language import Language, text

_MAX_MENTIONS = 200
_MAX_DEPTH = 8


class Recovery:
    """Finds what is intact in a broken file, and the raw text of what is not."""

    def __init__(self, language: Language, parser: Parser, source: bytes, root: Node) -> None:
        self._language = language
        self._parser = parser
        self._source = source
        self._root = root
        self._blocks = Indentation(source)
        self._parsed: dict[bytes, Node] = {}

    def definitions(self, name: str) -> list[Definition]:
        """Return the definitions whose last name is `name`, in source order."""
        found: list[Definition] = []
        doubtful: list[Definition] = []
        settled: set[int] = set()
        for row in self._mentions(name.encode()):
            if row in settled:
                continue
            for rows, excerpt in islice(self._blocks.excerpts(row), _MAX_DEPTH):
                root = self._parse(excerpt)
                inside = [d for d in self._find(root, excerpt, name) if d.first_row in rows]
                if not root.has_error:
                    found += [d for d in inside if d.first_row not in settled]
                    settled.update(rows)
                    break
                doubtful += inside
        columns = {definition.symbol: definition.column for definition in found}
        # Indentation misleads where a string spans lines, so the whole tree has the next say.
        for definition in [*self._find(self._root, self._source, name), *doubtful]:
            # A local of a broken function can surface as a member, but keeps its indentation.
            is_stray = definition.column > columns.get(definition.symbol, definition.column)
            header = definition.rows[: self._header_rows(definition, name)]
            if settled.isdisjoint(header) and not is_stray:
                found.append(self._judged(definition))
                settled.update(definition.rows)
        return sorted(found, key=lambda definition: definition.first_row)

    def _header_rows(self, definition: Definition, name: str) -> int:
        """Count a definition's rows up to the one that holds its name."""
        lines = (self._blocks.lines[row : row + 1] for row in definition.rows)
        return next((n for n, line in enumerate(lines, 1) if name.encode() in b"".join(line)), 1)

    def _judged(self, definition: Definition) -> Definition:
        """Fall back on raw text unless the parser read the whole of the definition."""
        first, last = definition.first_row, definition.rows[-1]
        last_head = definition.parts[-1].start_point[0]
        end = max(self._blocks.end(row) for row in range(last_head, last + 1))
        if end <= last and not any(part.has_error for part in definition.parts):
            return definition
        lines = self._blocks.lines[first : max(end, last) + 1]
        return definition._replace(raw=b"\n".join(line.rstrip() for line in lines))

    def _find(self, root: Node, source: bytes, name: str) -> list[Definition]:
        return list(find_definitions(self._language, root, source, name))

    def _parse(self, excerpt: bytes) -> Node:
        if excerpt not in self._parsed:
            self._parsed[excerpt] = self._parser.parse(excerpt).root_node
        return self._parsed[excerpt]

    def _mentions(self, word: bytes) -> Iterator[int]:
        """Yield the rows where the word stands outside comments and long strings."""
        row = at = 0
        pattern = rb"(?<![\w$])" + re.escape(word) + rb"(?![\w$])"
        for match in islice(re.finditer(pattern, self._source), _MAX_MENTIONS):
            row += self._source.count(b"\n", at, match.start())
            at = match.start()
            node = self._root.named_descendant_for_byte_range(at, match.end())
            if node is None or not (node.type in self._language.comments or _is_long_text(node)):
                yield row


def _is_long_text(node: Node) -> bool:
    """Tell a string that may span lines from what an unclosed plain quote has swallowed."""
    if "string" not in node.type or node.parent is None:
        return False
    return text(node.parent).lstrip(b"bfrBFR").startswith((b'"""', b"'''", b"`", b"#"))
