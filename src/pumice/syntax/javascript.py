"""The symbols and canonical form of JavaScript and TypeScript."""

import re
from collections.abc import Sequence

from tree_sitter import Node
lazy import tree_sitter_javascript
lazy import tree_sitter_typescript

from pumice.syntax import javascript_repairs, jsx, literals
from pumice.syntax.language import (
    END,
    Declared,
    Language,
    Piece,
    counted_from,
    ended,
    kinds,
    name_of,
    parent_type,
    preceded,
    text,
    without,
    without_trailing_comma,
)

_DECLARATIONS = kinds(
    "function_declaration generator_function_declaration function_signature class_declaration "
    "abstract_class_declaration interface_declaration type_alias_declaration enum_declaration "
    "internal_module module"
)
_MEMBERS = kinds(
    "method_definition method_signature abstract_method_signature field_definition "
    "public_field_definition property_signature enum_assignment pair"
)
_CALLABLES = kinds("arrow_function function_expression generator_function class")
_WRAPPERS = kinds("export_statement ambient_declaration")
_BODIES = kinds("statement_block class_body interface_body object_type")
_STATEMENTS = kinds(
    "expression_statement lexical_declaration variable_declaration return_statement "
    "throw_statement break_statement continue_statement debugger_statement do_statement "
    "export_statement type_alias_declaration function_signature"
)
_CONDITIONS = kinds("if_statement while_statement do_statement switch_statement with_statement")
_CHAINS = kinds("member_expression subscript_expression call_expression non_null_expression")
_LOGICAL = kinds("&& || ??")
_CASTS = kinds("as_expression satisfies_expression")
_LOOSER_THAN_CASTS = _LOGICAL | kinds("| ^ & == != === !==")


class JavaScript(Language):
    comments = kinds("comment html_comment")
    operations = _CALLABLES | kinds(
        "binary_expression unary_expression update_expression ternary_expression "
        "assignment_expression augmented_assignment_expression await_expression yield_expression "
        "sequence_expression new_expression object as_expression satisfies_expression "
        "type_assertion union_type intersection_type function_type constructor_type "
        "conditional_type index_type_query type_query readonly_type infer_type"
    )
    primaries = _CHAINS | kinds("array template_string jsx_element jsx_self_closing_element")
    literals = kinds("string regex")
    functions = (_CALLABLES - {"class"}) | kinds(
        "function_declaration generator_function_declaration method_definition class_static_block"
    )
    types = kinds("class_body interface_body")
    order_matters = True

    def grammar(self) -> object:
        return tree_sitter_javascript.language()

    def repaired(self, source: bytes, root: Node) -> bytes:
        return javascript_repairs.repaired(source, root)

    def declared(self, node: Node, *, local: bool, scoped: bool) -> Declared | None:
        kind = node.type
        if kind in _DECLARATIONS:
            return Declared(_key(node), [_exported(node)])
        if kind == "variable_declarator":
            return None if local and not _holds_callable(node, "value") else self._variable(node)
        if kind in _MEMBERS and scoped and _is_member(node, local):
            return Declared(_key(node), preceded(node, "decorator", self.comments))
        if kind == "property_identifier" and parent_type(node) == "enum_body":
            return Declared([name_of(node)], [node])
        if kind == "export_statement" and _is_anonymous_default(node):
            return Declared(["default"], [node])
        if kind == "assignment_expression" and (not local or _holds_callable(node, "right")):
            return _assigned_property(node)
        return None

    def implied_by(self, node: Node) -> Sequence[Piece]:
        is_member = parent_type(node) == "enum_body"
        return (
            counted_from(node, "property_identifier", "string", "enum_assignment")
            if is_member
            else []
        )

    def needs_brackets(self, bracketed: Node, inner: Node) -> bool:
        parent = bracketed.parent
        if parent and parent.type in _CHAINS and _is_optional_chain(inner):
            # `(a?.b).c` throws where `a?.b.c` does not.
            return parent.children[0] == bracketed and parent.type != "non_null_expression"
        if parent and _is_misranked(parent, inner):
            return True
        return parent_type(bracketed) in _CONDITIONS or super().needs_brackets(bracketed, inner)

    def token(self, node: Node) -> bytes:
        match node.type:
            case "string":
                return _string(node)
            case "number":
                return literals.number(text(node), keep_point=False)
            case "regex":
                pattern, _, flags = text(node).rpartition(b"/")
                return pattern + b"/" + bytes(sorted(flags))
        return text(node)

    def spell(self, node: Node, children: list[Node]) -> Sequence[Piece]:
        match node.type:
            case kind if kind in _BODIES:
                return ended(children, "decorator")
            case kind if kind in _STATEMENTS:
                return [*without(children, ";"), END]
            case "switch_case" | "switch_default":
                return without(children, "empty_statement")
            case "array" | "array_pattern" if children[-3:-2] and children[-3].type in ("[", ","):
                # A comma after another leaves a hole, which counts towards the length.
                return children
            case "arrow_function" if lone := node.child_by_field_name("parameter"):
                return [p for c in children for p in ((b"(", c, b")") if c == lone else (c,))]
            case "new_expression" if not node.child_by_field_name("arguments"):
                return [*children, b"(", b")"]
            case "binary_expression" if children[1].type in _LOGICAL:
                return self._operands(node, children[1].type)
            case "union_type" | "intersection_type" if len(children) > 1:
                return self._operands(node, children[-2].type)
            case "parenthesized_type":
                return children[1:-1]
            case "jsx_element":
                return jsx.spell_element(children)
            case kind if kind in _MEMBERS:
                key = _key_node(node)
                return [_unquoted(child) if child == key else child for child in children]
        return without_trailing_comma(children)

    def is_operation(self, node: Node, children: list[Node]) -> bool:
        # A formatter puts a bar before the first member of a union, even of the only one.
        is_lone = node.type == "union_type" and len(children) == 2
        return not is_lone and super().is_operation(node, children)

    def _operands(self, node: Node, operator: str) -> list[Piece]:
        """Flatten a chain of one associative operator, which formatters regroup."""
        pieces: list[Piece] = []
        pending = [node]
        while pending:
            operand = pending.pop()
            children = self.children(operand)
            if operand.type.startswith("parenthesized_") and len(children) == 3:
                pending.append(children[1])
            elif operand.type == node.type and any(c.type == operator for c in children):
                pending += reversed(without(children, operator))
            else:
                pieces += [operator.encode(), operand]
        return pieces[1:]

    def _variable(self, declarator: Node) -> Declared:
        parts, holder = [declarator], declarator.parent
        while holder and (parts == [declarator] or holder.type in _WRAPPERS):
            parts[:0] = [c for c in holder.children if not c.is_named and c.type.isalpha()]
            holder = holder.parent
        return Declared(_bound_names(declarator), parts)


class TypeScript(JavaScript):
    def grammar(self) -> object:
        return tree_sitter_typescript.language_typescript()


class Tsx(JavaScript):
    def grammar(self) -> object:
        return tree_sitter_typescript.language_tsx()


def _string(node: Node) -> bytes:
    body = text(node)[1:-1]
    if parent_type(node) == "jsx_attribute":
        return b'"' + body.replace(b"&quot;", b'"').replace(b"&apos;", b"'")
    return b'"' + literals.unescape(body, escapes="bfvxu01234567", drops_others=True)


def _key_node(node: Node) -> Node | None:
    return next(filter(None, map(node.child_by_field_name, ("name", "key", "property"))), None)


def _key(node: Node) -> list[str]:
    name = name_of(_key_node(node)).strip("'\"")
    return [name] if re.fullmatch(r"[\w$#@./-]+", name) else []


def _unquoted(key: Node) -> Piece:
    is_plain = key.type == "string" and re.fullmatch(r"[\w$]+", name_of(key)[1:-1])
    return text(key)[1:-1] if is_plain and not text(key)[1:2].isdigit() else key


def _exported(node: Node) -> Node:
    while (parent := node.parent) and parent.type in _WRAPPERS:
        node = parent
    return node


def _holds_callable(node: Node, field: str) -> bool:
    """Tell whether a value is a function, or one wrapped in a call such as `useCallback`."""
    value = node.child_by_field_name(field)
    if value and value.type == "call_expression":
        arguments = value.child_by_field_name("arguments")
        value = (
            next(iter(without(arguments.named_children, "comment")), None) if arguments else None
        )
    return value is not None and value.type in _CALLABLES


def _is_member(node: Node, local: bool) -> bool:
    return not local or node.type == "method_definition" or _holds_callable(node, "value")


def _is_anonymous_default(export: Node) -> bool:
    return export.child_by_field_name("value") is not None


def _assigned_property(assignment: Node) -> Declared | None:
    """Name what `exports.a = …` or `A.prototype.b = …` defines."""
    target = "".join(name_of(assignment.child_by_field_name("left")).split())
    if "." not in target or not re.fullmatch(r"[\w$.]+", target):
        return None
    return Declared([target.replace(".prototype.", ".").removeprefix("this.")], [assignment])


def _bound_names(declarator: Node) -> list[str]:
    names, pending = [], declarator.children_by_field_name("name")
    while pending:
        node = pending.pop()
        if node.type in ("identifier", "shorthand_property_identifier_pattern"):
            names.append(name_of(node))
        else:
            bound = node.child_by_field_name("left") or node.child_by_field_name("value")
            pending += [bound] if bound else node.named_children
    return names


def _is_misranked(outer: Node, inner: Node) -> bool:
    """Tell whether the grammar would nest the two this way even without brackets, wrongly."""
    if outer.type in _CASTS and inner.type == "binary_expression":
        return name_of(inner.child_by_field_name("operator")) in _LOOSER_THAN_CASTS
    return outer.type == "await_expression" and inner.type in _CASTS


def _is_optional_chain(node: Node) -> bool:
    while node.type in _CHAINS:
        if any(child.type in ("optional_chain", "?.") for child in node.children):
            return True
        node = node.children[0]
    return False
