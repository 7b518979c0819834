"""Rust's symbols and canonical form."""

from collections.abc import Iterator, Sequence

import tree_sitter_rust
from tree_sitter import Node

from pumice.syntax.language import (
    Declared,
    Language,
    Piece,
    counted_from,
    field_names,
    kinds,
    name_of,
    parent_type,
    preceded,
    text,
    without,
    without_trailing_comma,
)

_ITEMS = kinds(
    "function_item function_signature_item struct_item enum_item union_item trait_item type_item "
    "associated_type const_item static_item mod_item macro_definition field_declaration "
    "enum_variant"
)
_TUPLES = kinds("tuple_expression tuple_type tuple_pattern")
_JUMPS = kinds("return_expression break_expression continue_expression")
_NOT_VALUES = kinds("let_declaration attribute_item empty_statement label")


class Rust(Language):
    operations = _JUMPS | kinds(
        "binary_expression unary_expression reference_expression type_cast_expression "
        "range_expression assignment_expression compound_assignment_expr closure_expression"
    )
    primaries = kinds(
        "call_expression field_expression index_expression try_expression await_expression "
        "scoped_identifier macro_invocation tuple_expression array_expression struct_expression "
        "boolean_literal"
    )
    literals = kinds("string_literal raw_string_literal char_literal")

    def grammar(self) -> object:
        return tree_sitter_rust.language()

    def declared(self, node: Node, *, local: bool, scoped: bool) -> Declared | None:
        if node.type in _ITEMS:
            return Declared(field_names(node), preceded(node, "attribute_item", self.comments))
        if node.type == "impl_item":
            return Declared([_type_name(node)], [])
        return None

    def implied_by(self, node: Node) -> Sequence[Piece]:
        variants = node.parent
        if node.type != "enum_variant" or variants is None or variants.parent is None:
            return []
        # An enum whose variants hold data has no numbers, unless `repr` asks for them.
        holds_data = any(variant.child_by_field_name("body") for variant in variants.children)
        attributes = preceded(variants.parent, "attribute_item", self.comments)[:-1]
        has_repr = any(text(attribute).startswith(b"#[repr") for attribute in attributes)
        return counted_from(node, node.type) if has_repr or not holds_data else []

    def needs_brackets(self, bracketed: Node, inner: Node) -> bool:
        # `(a.f)()` calls a field, and `a.f()` a method.
        calls_field = (
            inner.type == "field_expression" and parent_type(bracketed) == "call_expression"
        )
        return calls_field or super().needs_brackets(bracketed, inner)

    def spell(self, node: Node, children: list[Node]) -> Sequence[Piece]:
        match node.type:
            case kind if kind in _TUPLES and _commas(children) == 1 and len(children) == 4:
                return children
            case "token_tree":
                is_tuple = _commas(children) == 1 and _may_be_tuple(node)
                return self._macro_input(children if is_tuple else without_trailing_comma(children))
            case "token_repetition" | "token_repetition_pattern":
                # The grammar makes no token of the separator in `$(…),*`.
                separator = text(node).rpartition(b")")[2]
                return [*children[:-1], b"".join(separator.split())]
            case "match_arm" | "closure_expression":
                *head, body = without_trailing_comma(children)
                return [*head, self._unwrapped(body)]
            case "closure_parameters":
                return [*without_trailing_comma(children[:-1]), children[-1]]
            case "or_pattern" if children[0].type == "|":
                return children[1:]
            case "expression_statement" if children[0].type in _JUMPS:
                return children[:1]
            case "block" | "declaration_list":
                return self._imports_sorted(without(children, "empty_statement"))
        return without_trailing_comma(children)

    def _macro_input(self, tokens: list[Node]) -> list[Node]:
        """Drop the braces that rustfmt puts around the body of a closure passed to a macro."""
        kept = tokens[:1]
        for before, token, after in zip(tokens, tokens[1:], tokens[2:], strict=False):
            ends_closure = before.type in ("|", "||") and after.type in (",", ")", "]")
            inside = self.children(token) if ends_closure else []
            is_lone = inside[2:] and inside[0].type == "{" and without(inside, ";", ",") == inside
            kept += inside[1:-1] if is_lone else [token]
        return [*kept, tokens[-1]]

    def _imports_sorted(self, members: list[Node]) -> list[Piece]:
        """Put a scope's imports first and in order, as their place in it means nothing."""
        imports: list[bytes] = []
        others: list[Node] = []
        for member in members:
            if member.type != "use_declaration":
                others.append(member)
                continue
            lead = without(self.children(member)[:-2], "use")
            while others and others[-1].type == "attribute_item":
                lead.insert(0, others.pop())
            head = b"".join(b"".join(map(text, lead)).split())
            imports += [b"%s use %s" % (head, path) for path in self._paths(member)]
        return [*others[:1], *sorted(imports), *others[1:]]

    def _paths(self, declaration: Node) -> Iterator[bytes]:
        """Yield `a::b` and `a::c` for `use a::{b, c}`."""
        pending = [(b"", self.children(declaration)[-2])]
        while pending:
            prefix, node = pending.pop()
            if node.type == "scoped_use_list":
                *path, names = self.children(node)
                pending.append((prefix + b"".join(map(text, path)), names))
            elif node.type == "use_list":
                pending += [(prefix, child) for child in self.children(node) if child.is_named]
            else:
                yield prefix + b" ".join(text(node).split())

    def _unwrapped(self, body: Node) -> Node:
        """Take a lone expression out of the braces that rustfmt adds when a line is too long."""
        while body.type == "block" and len(children := self.children(body)) == 3:
            inner = children[1]
            if inner.type == "expression_statement":
                inner, *semicolon = self.children(inner)
                if semicolon and inner.type not in _JUMPS:
                    break
            if inner.type in _NOT_VALUES:
                break
            body = inner
        return body


def _commas(children: list[Node]) -> int:
    return sum(child.type == "," for child in children)


def _may_be_tuple(tokens: Node) -> bool:
    before = tokens.prev_sibling
    is_call = before is not None and before.type in ("identifier", "union", "default", "!")
    return tokens.children[0].type == "(" and not is_call


def _type_name(impl: Node) -> str:
    """Return the bare name of the type in `impl<T> Trait for &path::Name<T>`."""
    node = impl
    while inner := next(
        filter(None, map(node.child_by_field_name, ("type", "trait", "name"))), None
    ):
        node = inner
    return "".join(name_of(node).split())
