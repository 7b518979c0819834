"""What a language must say about its syntax trees, and the canonical form built from that.

The canonical form is the source's own tokens with every operation bracketed and every statement
ended. It holds no name from a grammar, so it outlives grammar upgrades.
"""

import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from tree_sitter import Node

from pumice.syntax.budget import Budget

Piece = Node | bytes
# UTF-8 never holds these bytes, so no token can pass for a mark.
OPEN, CLOSE, END, _BETWEEN = b"\xfc", b"\xfd", b"\xfe", b"\xff"
_CLOSERS = (")", "]", "}", ">")
_MAX_OPEN_BRACKETS = 10_000


class Declared(NamedTuple):
    """The names that a node declares, within the scope around it."""

    names: list[str]
    # The nodes that make up the definition. A scope such as Rust's `impl` has none.
    parts: list[Node]


class Language:
    """The rules that languages share."""

    comments = frozenset({"comment", "line_comment", "block_comment"})
    # Nodes whose extent brackets could change. They are always bracketed.
    operations: frozenset[str]
    # Nodes that mean the same with or without brackets.
    primaries: frozenset[str] = frozenset()
    # Nodes that are one token, whatever the grammar finds inside them.
    literals: frozenset[str]
    # Nodes inside which variables are locals, not symbols.
    functions: frozenset[str] = frozenset()
    # Nodes inside which they are fields again.
    types: frozenset[str] = frozenset()
    order_matters = False

    def grammar(self) -> object:
        """Return the compiled tree-sitter grammar."""
        raise NotImplementedError

    def is_too_deep(self, source: bytes) -> bool:
        """Tell whether the text must be kept from the parser."""
        # It unwinds what is left open in quadratic time, once it can no longer be stopped.
        brackets = sum(map(source.count, b"([{")) - sum(map(source.count, b")]}"))
        # Each `<` may open a list of types, until its statement ends.
        angles = max(part.count(b"<") for part in re.split(rb"[>;}]", source))
        return max(brackets, angles) > _MAX_OPEN_BRACKETS

    def repaired(self, source: bytes, root: Node) -> bytes:
        """Lay out valid code that the grammar trips over in a way it reads, keeping each row."""
        return source

    def declared(self, node: Node, *, local: bool, scoped: bool) -> Declared | None:
        """Return what the node declares, if anything."""
        raise NotImplementedError

    def implied_by(self, node: Node) -> Sequence[Piece]:
        """Return the code beside a declaration that gives it a value which it does not spell."""
        return []

    def is_local(self, node: Node, outside: bool) -> bool:
        """Tell whether the variables declared inside the node are locals."""
        return node.type in self.functions or (outside and node.type not in self.types)

    def spell(self, node: Node, children: list[Node]) -> Sequence[Piece]:
        """Return a node's content without what a formatter is free to add or remove."""
        return without_trailing_comma(children)

    def is_operation(self, node: Node, children: list[Node]) -> bool:
        """Tell whether the canonical form brackets the node."""
        return node.type in self.operations

    def needs_brackets(self, bracketed: Node, inner: Node) -> bool:
        """Tell whether the brackets around an expression carry meaning of their own."""
        return bool(inner.child_count) and not (
            inner.type in self.operations
            or inner.type in self.primaries
            or inner.type in self.literals
            or inner.type == bracketed.type
        )

    def token(self, node: Node) -> bytes:
        """Return the spelling of a leaf or a literal."""
        return text(node)

    def children(self, node: Node) -> list[Node]:
        """Return a node's children, less comments."""
        return [child for child in node.children if child.type not in self.comments]

    def canonical(self, parts: Sequence[Piece], budget: Budget) -> bytes:
        """Return the canonical form of a definition."""
        budget.step(len(parts))
        tokens: list[bytes] = []
        pending = [(part, 0) for part in reversed(parts)]
        while pending:
            piece, depth = pending.pop()
            if isinstance(piece, bytes):
                if piece != END or tokens[-1:] != [END]:
                    tokens.append(piece)
            elif not piece.child_count or piece.type in self.literals:
                if token := self.token(piece):
                    tokens.append(token)
            else:
                budget.step(depth=depth)
                pending += [(inner, depth + 1) for inner in reversed(self._expand(piece))]
        return _BETWEEN.join(tokens)

    def _expand(self, node: Node) -> Sequence[Piece]:
        children = self.children(node)
        is_group = node.type == "parenthesized_expression" and len(children) == 3
        if is_group and not self.needs_brackets(node, children[1]):
            return children[1:2]
        pieces = self.spell(node, children)
        return [OPEN, *pieces, CLOSE] if self.is_operation(node, children) else pieces


def kinds(names: str) -> frozenset[str]:
    """Return the node types in a list separated by spaces."""
    return frozenset(names.split())


def text(node: Node) -> bytes:
    """Return a node's source."""
    return node.text or b""


def name_of(node: Node | None) -> str:
    """Return a node's source as a name."""
    return text(node).decode("utf-8", "replace") if node else ""


def field_names(node: Node, field: str = "name") -> list[str]:
    """Return the names in one of a node's fields."""
    return [name_of(child) for child in node.children_by_field_name(field) if child.is_named]


def parent_type(node: Node) -> str:
    """Return the type of a node's parent."""
    parent = node.parent
    return parent.type if parent else ""


def without(children: Iterable[Node], *types: str) -> list[Node]:
    """Return the children that have none of the types."""
    return [child for child in children if child.type not in types]


def without_trailing_comma(children: list[Node]) -> list[Node]:
    """Drop a comma that comes last, or just before the closing bracket."""
    if children and children[-1].type == ",":
        return children[:-1]
    if len(children) > 2 and children[-2].type == "," and children[-1].type in _CLOSERS:
        return [*children[:-2], children[-1]]
    return children


def ended(children: Iterable[Node], *unended: str) -> list[Piece]:
    """End each statement or member in one way, whatever separates them in the source."""
    pieces: list[Piece] = []
    for child in without(children, ";", ",", "\n", "empty_statement"):
        pieces += [child, END] if child.is_named and child.type not in unended else [child]
    return pieces


def counted_from(member: Node, *types: str) -> list[Piece]:
    """Return what numbers an enum's member: the last value given, and how far above it that is."""
    siblings = member.parent.children if member.parent else []
    pieces: list[Piece] = []
    for other in siblings:
        if other.type in types and other.start_byte <= member.start_byte:
            value = other.child_by_field_name("value")
            pieces[0 if value else len(pieces) :] = [value or b"+1"]
    return [] if member.child_by_field_name("value") else pieces


def preceded(node: Node, prefix: str, comments: frozenset[str]) -> list[Node]:
    """Return the node after the siblings, such as attributes, that belong to it."""
    parts, sibling = [node], node.prev_sibling
    while sibling and (sibling.type == prefix or sibling.type in comments):
        if sibling.type == prefix:
            parts.append(sibling)
        sibling = sibling.prev_sibling
    return parts[::-1]
