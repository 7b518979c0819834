"""Definitions in a file that does not parse.

A parser's error recovery may cut a definition short, swallow it or put it in the wrong scope. So
each block that holds the name is parsed again by itself.
"""

import re
from collections.abc import Callable, Iterator
from itertools import islice

from tree_sitter import Node

from pumice.syntax.budget import Budget
from pumice.syntax.definitions import Definition
from pumice.syntax.indentation import Indentation
from pumice.syntax.language import Language, text
from pumice.syntax.parsing import Parsed, parse

_MAX_DEPTH = 8
_BYTES_PER_STEP = 256
Finder = Callable[[Parsed], Iterator[Definition]]


class Recovery:
    """Finds what is intact in a broken file, and the raw text of what is not."""

    def __init__(self, language: Language, whole: Parsed) -> None:
        self._language = language
        self._whole = whole
        self._blocks = Indentation(whole.source)
        self._excerpts: dict[bytes, tuple[Parsed, int]] = {}

    def definitions(self, name: str, find: Finder, budget: Budget) -> list[Definition]:
        """Return what `find` yields for the blocks that hold the name, in source order."""
        found: list[Definition] = []
        doubtful: list[Definition] = []
        settled: set[int] = set()
        seen: set[bytes] = set()
        for row in self._mentions(name.encode(), budget):
            if row in settled:
                continue
            for rows, excerpt in islice(self._blocks.excerpts(row), _MAX_DEPTH):
                parsed, steps = self._parse(excerpt)
                # One that an earlier question parsed costs the same, or their order would matter.
                budget.step(len(excerpt) // _BYTES_PER_STEP + (0 if excerpt in seen else steps))
                seen.add(excerpt)
                inside = [definition for definition in find(parsed) if definition.first_row in rows]
                if not parsed.root.has_error:
                    found += [d for d in inside if d.first_row not in settled]
                    settled.update(rows)
                    break
                doubtful += inside
        columns = {definition.symbol: definition.column for definition in found}
        # Indentation misleads where a string spans lines, so the whole tree has the next say.
        for definition in [*find(self._whole), *doubtful]:
            budget.step()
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

    def _parse(self, excerpt: bytes) -> tuple[Parsed, int]:
        if excerpt not in self._excerpts:
            own = Budget()
            self._excerpts[excerpt] = parse(self._language, excerpt, own), own.spent
        return self._excerpts[excerpt]

    def _mentions(self, word: bytes, budget: Budget) -> Iterator[int]:
        """Yield each row where the word stands outside comments and long strings."""
        source, root = self._whole
        row, at, last = 0, 0, -1
        for match in re.finditer(rb"(?<![\w$])" + re.escape(word) + rb"(?![\w$])", source):
            budget.step()
            row += source.count(b"\n", at, match.start())
            at = match.start()
            if row == last:
                continue
            node = root.named_descendant_for_byte_range(at, match.end())
            if node is None or not (node.type in self._language.comments or _is_long_text(node)):
                yield (last := row)


def _is_long_text(node: Node) -> bool:
    """Tell a string that may span lines from what an unclosed plain quote has swallowed."""
    if "string" not in node.type or node.parent is None:
        return False
    return text(node.parent).lstrip(b"bfrBFR").startswith((b'"""', b"'''", b"`", b"#"))
