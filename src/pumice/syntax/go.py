"""Go's symbols and canonical form."""

import re
from collections.abc import Sequence

import tree_sitter_go
from tree_sitter import Node

from pumice.syntax import literals
from pumice.syntax.budget import Budget
from pumice.syntax.language import (
    Declared,
    Language,
    Piece,
    ended,
    field_names,
    kinds,
    name_of,
    text,
    without,
    without_trailing_comma,
)

_KEYWORDS = {"type_spec": "type", "type_alias": "type", "const_spec": "const", "var_spec": "var"}
_BODIES = kinds("block statement_list field_declaration_list interface_type")


class Go(Language):
    operations = kinds("binary_expression unary_expression")
    primaries = kinds(
        "call_expression selector_expression index_expression slice_expression "
        "type_assertion_expression composite_literal func_literal type_conversion_expression"
    )
    literals = kinds("interpreted_string_literal raw_string_literal rune_literal")
    functions = kinds("function_declaration method_declaration func_literal")

    def grammar(self) -> object:
        return tree_sitter_go.language()

    def declared(self, node: Node, *, local: bool, scoped: bool) -> Declared | None:
        match node.type:
            case "function_declaration":
                return Declared(field_names(node), [node])
            case "method_declaration":
                return Declared([f"{_receiver(node)}.{name}" for name in field_names(node)], [node])
            case "field_declaration" | "method_elem" if not local:
                return Declared(field_names(node), [node])
            case "type_spec" | "type_alias":
                return Declared(field_names(node), [node])
            case "const_spec" if not local:
                return Declared(field_names(node), _with_earlier_constants(node))
            case "var_spec" if not local:
                return Declared(field_names(node), [node])
            case "short_var_declaration" if _assigns_function(node):
                return Declared(field_names(node, "left"), [node])
        return None

    def implied_by(self, node: Node) -> Sequence[Piece]:
        # The comments of a lone `var` stand above its keyword.
        is_lone = node.parent and node.parent.start_point[0] == node.start_point[0]
        above = (
            node.parent if node.parent and is_lone and node.type in _KEYWORDS else node
        ).prev_named_sibling
        directives: list[Piece] = []
        while above and above.type == "comment":
            if re.match(rb"//go:(?:embed|linkname) ", text(above)):
                directives.append(above)
            above = above.prev_named_sibling
        return directives

    def canonical(self, parts: Sequence[Piece], budget: Budget) -> bytes:
        # The keyword of a group stands far from its members, yet `var` is not `const`.
        kind = parts[-1].type if isinstance(parts[-1], Node) else ""
        return _KEYWORDS.get(kind, "").encode() + super().canonical(parts, budget)

    def token(self, node: Node) -> bytes:
        if node.type in ("int_literal", "float_literal", "imaginary_literal"):
            return literals.number(text(node), keep_point=True)
        return text(node)

    def spell(self, node: Node, children: list[Node]) -> Sequence[Piece]:
        if node.type in _BODIES:
            return ended(children)
        if node.type == "parameter_list" and _is_result(node):
            results = without(children, "(", ",", ")")
            if len(results) < 2 and not any(map(field_names, results)):
                return results
        if node.type == "expression_switch_statement" and node.child_by_field_name("initializer"):
            # `switch f(); {` ignores the value that `switch f() {` tests.
            return children
        if node.type == "for_clause":
            has_steps = any(map(node.child_by_field_name, ("initializer", "update")))
            return children if has_steps else without(children, ";")
        return without_trailing_comma(without(children, ";", "\n"))


def _receiver(method: Node) -> str:
    receiver = method.child_by_field_name("receiver")
    for parameter in receiver.named_children if receiver else ():
        if name := re.search(r"\w+", name_of(parameter.child_by_field_name("type"))):
            return name[0]
    return ""


def _is_result(parameters: Node) -> bool:
    parent = parameters.parent
    return parent is not None and parent.child_by_field_name("result") == parameters


def _assigns_function(node: Node) -> bool:
    values = node.child_by_field_name("right")
    return values is not None and [value.type for value in values.children] == ["func_literal"]


def _with_earlier_constants(spec: Node) -> list[Node]:
    """Include what comes before a constant in its group, where that decides its value."""
    value = spec.child_by_field_name("value")
    if spec.parent is None or (value and not re.search(rb"\biota\b", text(value))):
        return [spec]
    group = (other for other in spec.parent.children if other.type == spec.type)
    return [other for other in group if other.start_byte <= spec.start_byte]
