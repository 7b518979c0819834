"""Finding definitions in a syntax tree."""

from collections.abc import Iterator
from typing import NamedTuple

from tree_sitter import Node

from pumice.syntax.budget import Budget
from pumice.syntax.language import Language
from pumice.syntax.parsing import Parsed

# A constant in Go has all those before it in its group for its parts.
_PARTS_PER_STEP = 16


class Definition(NamedTuple):
    """One place where a symbol is defined."""

    symbol: str
    parts: list[Node]
    # The source text, which stands in for a tree that holds errors.
    raw: bytes = b""

    @property
    def first_row(self) -> int:
        return self.parts[0].start_point[0]

    @property
    def column(self) -> int:
        return self.parts[0].start_point[1]

    @property
    def rows(self) -> list[int]:
        if self.raw:
            return list(range(self.first_row, self.first_row + self.raw.count(b"\n") + 1))
        spans = (range(part.start_point[0], part.end_point[0] + 1) for part in self.parts)
        return sorted(set().union(*spans))


def find_definitions(
    language: Language, parsed: Parsed, budget: Budget, name: str = ""
) -> Iterator[Definition]:
    """Yield definitions in source order: all of them, or those whose last name is `name`."""
    pending = [(parsed.root, "", False, 0)]
    while pending:
        node, scope, local, depth = pending.pop()
        budget.step(depth=depth)
        declared = language.declared(node, local=local, scoped=bool(scope))
        if declared and declared.names:
            budget.step(len(declared.parts) // _PARTS_PER_STEP)
            for own in dict.fromkeys(declared.names):
                if declared.parts and name in ("", last_name(own)):
                    yield Definition(scope + own, declared.parts)
            scope += f"{declared.names[0]}."
        local = language.is_local(node, local)
        pending += [(c, scope, local, depth + 1) for c in holding(node, name, parsed.source)]


def holding(node: Node, name: str, source: bytes) -> list[Node]:
    """Return the children whose text holds the name, last first."""
    word, children = name.encode(), reversed(node.named_children)
    return [child for child in children if source.find(word, child.start_byte, child.end_byte) >= 0]


def last_name(symbol: str) -> str:
    """Return a symbol's name without its scopes."""
    return symbol.rpartition(".")[2]
