"""Java's symbols and canonical form."""

from collections.abc import Sequence

import tree_sitter_java
from tree_sitter import Node

from pumice.syntax import literals
from pumice.syntax.language import (
    Declared,
    Language,
    Piece,
    counted_from,
    field_names,
    kinds,
    parent_type,
    text,
    without,
    without_trailing_comma,
)

_METHODS = kinds("method_declaration constructor_declaration compact_constructor_declaration")
_DECLARATIONS = _METHODS | kinds(
    "class_declaration interface_declaration enum_declaration record_declaration "
    "annotation_type_declaration annotation_type_element_declaration enum_constant"
)
_FIELDS = kinds("field_declaration constant_declaration")
_CONDITIONS = kinds(
    "if_statement while_statement do_statement switch_expression synchronized_statement"
)


class Java(Language):
    operations = kinds(
        "binary_expression unary_expression update_expression ternary_expression cast_expression "
        "assignment_expression instanceof_expression lambda_expression array_creation_expression"
    )
    primaries = kinds("method_invocation field_access array_access object_creation_expression")
    literals = kinds("string_literal character_literal")

    def grammar(self) -> object:
        return tree_sitter_java.language()

    def declared(self, node: Node, *, local: bool, scoped: bool) -> Declared | None:
        if node.type in _DECLARATIONS:
            return Declared(field_names(node), [node])
        if node.type == "variable_declarator" and (field := node.parent) and field.type in _FIELDS:
            shared = without(self.children(field), node.type, ",", ";")
            return Declared(field_names(node), [*shared, node])
        return None

    def implied_by(self, node: Node) -> Sequence[Piece]:
        return counted_from(node, node.type) if node.type == "enum_constant" else []

    def needs_brackets(self, bracketed: Node, inner: Node) -> bool:
        return parent_type(bracketed) in _CONDITIONS or super().needs_brackets(bracketed, inner)

    def is_operation(self, node: Node, children: list[Node]) -> bool:
        return super().is_operation(node, children) and not self._joined_string(node)

    def token(self, node: Node) -> bytes:
        if node.type != "string_literal":
            return text(node)
        return _text_block(text(node)) if text(node).startswith(b'"""') else _string(node)

    def spell(self, node: Node, children: list[Node]) -> Sequence[Piece]:
        match node.type:
            case "modifiers":
                # google-java-format puts keywords in a standard order.
                keywords = sorted(text(child) for child in children if not child.is_named)
                return [*(child for child in children if child.is_named), *keywords]
            case "binary_expression" if children[1].type == "+":
                return self._sum(node)
            case "lambda_expression" if children[0].type == "identifier":
                return [b"(", children[0], b")", *children[1:]]
            case "enum_body":
                # Every comma here separates constants, and only the last is optional.
                return [child for child in without(children, ",") if text(child) != b";"]
        return without_trailing_comma(children)

    def _joined_string(self, node: Node) -> bool:
        terms = self._sum(node)
        return len(terms) == 1 and isinstance(terms[0], bytes)

    def _sum(self, node: Node) -> list[Piece]:
        """Return the terms of a sum, joining the strings that a formatter cut to fit a line."""
        terms = []
        while node.type == "binary_expression" and (parts := self.children(node))[1].type == "+":
            terms.append(parts[2])
            node = parts[0]
            while node.type == "parenthesized_expression":
                node = self.children(node)[1]
        pieces: list[Piece] = []
        for term in [node, *reversed(terms)]:
            if term.type != "string_literal":
                pieces += [b"+", term]
            elif pieces and isinstance(last := pieces[-1], bytes):
                pieces[-1] = last + self.token(term)[1:]
            else:
                pieces += [b"+", self.token(term)]
        return pieces[1:]


def _string(node: Node) -> bytes:
    return b'"' + literals.unescape(text(node)[1:-1], escapes="bfsu01234567")


def _text_block(literal: bytes) -> bytes:
    """Strip the margin as the compiler does: the closing quotes' line counts towards it."""
    lines = literal[3:].split(b"\n")[1:]
    return b'"' + b"\n".join(literals.dedented([line.rstrip() for line in lines]))
