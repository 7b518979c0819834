"""Python's symbols and canonical form."""

import re
from collections.abc import Sequence

import tree_sitter_python
from tree_sitter import Node

from pumice.syntax import literals
from pumice.syntax.language import (
    CLOSE,
    OPEN,
    Declared,
    Language,
    Piece,
    ended,
    field_names,
    kinds,
    name_of,
    parent_type,
    text,
    without,
    without_trailing_comma,
)
from pumice.syntax.python_operators import COMMENTS, OPERATIONS, spell_expression, unbracketed

_TUPLES = kinds("tuple expression_list pattern_list tuple_pattern")
_TARGETS = _TUPLES | kinds("list_pattern list_splat_pattern")
_ASSIGNMENTS = kinds("assignment augmented_assignment")
_LEXEMES = (
    rb"""(?s)("{3}|'{3})(?:\\.|.)*?(?:\1|\Z)|(["'])(?:\\.|[^\n])*?(?:\2|(?=\n)|\Z)"""
    rb"|#[^\n]*|[][(){}\n]"
)
# The grammar overruns a buffer, and crashes, from about 380 nested blocks. Python allows 100.
_MAX_MARGINS = 350
_DEEPER_THAN_ANY_BLOCK = b" " * 120


class Python(Language):
    comments = COMMENTS
    operations = kinds("block")
    literals = kinds("ellipsis")
    functions = kinds("function_definition lambda")
    types = kinds("class_definition")
    order_matters = True

    def grammar(self) -> object:
        return tree_sitter_python.language()

    def declared(self, node: Node, *, local: bool, scoped: bool) -> Declared | None:
        kind = node.type
        if kind in ("function_definition", "class_definition"):
            parent = node.parent
            whole = parent if parent and parent.type == "decorated_definition" else node
            return Declared(field_names(node), [whole])
        if local:
            return None
        if kind == "type_alias_statement":
            return Declared([name.partition("[")[0] for name in field_names(node, "left")], [node])
        if kind in _ASSIGNMENTS and parent_type(node) not in _ASSIGNMENTS:
            return Declared(_assigned_names(node), [node])
        return None

    def implied_by(self, node: Node) -> Sequence[Piece]:
        value = name_of(node.child_by_field_name("right"))
        body = node.parent and node.parent.parent
        if not re.search(r"\bauto\(\s*\)", value) or body is None or body.parent is None:
            return []
        bases = body.parent.children_by_field_name("superclasses")
        if any(b"StrEnum" in text(base) for base in bases):
            # There `auto()` is the member's own name.
            return bases
        above = (s for s in body.named_children if s.end_byte <= node.start_byte)
        assignments = [a for s in above for a in s.named_children if a.type == "assignment"]
        return [*bases, *(v for a in assignments for v in a.children_by_field_name("right"))]

    def needs_brackets(self, bracketed: Node, inner: Node) -> bool:
        # `spell` decides, as it depends on the operators on either side.
        return True

    def is_too_deep(self, source: bytes) -> bool:
        margins = set(re.findall(rb"\n(?:[ \t\f]++|\\\n)++", source))
        return len(margins) > _MAX_MARGINS or super().is_too_deep(source)

    def repaired(self, source: bytes, root: Node) -> bytes:
        # The grammar takes a dedented comment, or line inside brackets, for the end of a block.
        depth = 0

        def repair(match: re.Match[bytes]) -> bytes:
            nonlocal depth
            token = match[0]
            depth += (token in b"([{") - (token in b")]}")
            if token.startswith(b"#"):
                return b""
            return b"\n" + _DEEPER_THAN_ANY_BLOCK if token == b"\n" and depth > 0 else token

        return re.sub(_LEXEMES, repair, source)

    def token(self, node: Node) -> bytes:
        if node.type in ("integer", "float"):
            return literals.number(text(node), keep_point=True)
        return text(node)

    def spell(self, node: Node, children: list[Node]) -> Sequence[Piece]:
        match node.type:
            case kind if kind in OPERATIONS:
                return spell_expression(node)
            case "block":
                return self._block(node, children)
            case "string":
                return _string([node])
            case "format_specifier":
                return _format_specifier(node)
            case "concatenated_string":
                return _string(children)
            case kind if kind in _TUPLES:
                return _tuple(children)
            case "expression_statement" if len(children) > 1:
                return _tuple(children)
            case "subscript":
                return [*children[:2], *self._index(children[2:-1]), children[-1]]
            case "type_parameter":
                return [children[0], *self._index(children[1:-1]), children[-1]]
            case "match_statement" | "case_clause" if children[2].type == ",":
                end = next(n for n, c in enumerate(children) if c.type in (":", "if_clause"))
                return [children[0], *_tuple(children[1:end]), *children[end:]]
            case "with_clause":
                return self._with_items(children)
            case "import_from_statement":
                return without_trailing_comma(without(children, "(", ")"))
            case "delete_statement":
                return [children[0], *self._items(children[1])]
            case "class_definition":
                return [c for c in children if c.type != "argument_list" or self.children(c)[2:]]
            case "call" if children[-1].type == "generator_expression":
                return [children[0], b"(", children[-1], b")"]
        return without_trailing_comma(children)

    def _block(self, block: Node, statements: list[Node]) -> list[Piece]:
        pieces = ended(statements)
        first = self.children(statements[0]) if statements else []
        is_text = len(first) == 1 and statements[0].type == "expression_statement"
        if is_text and first[0].type == "string" and parent_type(block).endswith("_definition"):
            value = _string(first)
            if len(value) == 1 and isinstance(value[0], bytes):
                pieces[0] = value[0][:2] + literals.docstring(value[0][2:])
        return pieces

    def _index(self, children: list[Node]) -> Sequence[Piece]:
        return _tuple(children) if len(children) > 1 else children

    def _items(self, node: Node) -> list[Node]:
        """Return the items of a list whose brackets are optional."""
        node = unbracketed(node)
        if node.type not in _TUPLES:
            return [node]
        return without_trailing_comma(without(self.children(node), "(", ")"))

    def _with_items(self, children: list[Node]) -> list[Node]:
        items = without_trailing_comma(without(children, "(", ")"))
        return self._items(self.children(items[0])[0]) if len(items) == 1 else items


def _tuple(children: list[Node]) -> Sequence[Piece]:
    items = without(children, "(", ")")
    return items if len(items) == 1 else [OPEN, b",", *without_trailing_comma(items), CLOSE]


def _string(strings: list[Node]) -> list[Piece]:
    """Return adjacent strings as the one value that they make, with its interpolations."""
    pieces: list[Piece] = []
    value: list[bytes] = []
    for string in strings:
        start, *parts = string.children
        prefix = text(start).lower().rstrip(b"'\"")
        tag = b'b"' if b"b" in prefix else b't"' if b"t" in prefix else b's"'
        for part in parts[:-1]:
            if part.type == "interpolation":
                pieces += [tag + b"".join(value), *_interpolation(part)]
                value = []
            else:
                value.append(_content(text(part), prefix))
        # The grammar counts a raw string's last backslashes as part of the closing quote.
        value.append(text(parts[-1]).rstrip(b"'\""))
    return [*pieces, tag + b"".join(value)]


def _content(content: bytes, prefix: bytes) -> bytes:
    if b"f" in prefix or b"t" in prefix:
        content = content.replace(b"{{", b"{").replace(b"}}", b"}")
    if b"r" in prefix:
        return content
    escapes = "abfvx01234567" if b"b" in prefix else "abfvx01234567uUN"
    return literals.unescape(content, escapes=escapes)


def _interpolation(node: Node) -> list[Piece]:
    if any(child.type == "=" for child in node.children):
        # f"{a = }" prints its own spelling.
        return [text(node)]
    return [*without(node.children, "comment")]


def _format_specifier(node: Node) -> list[Piece]:
    """Return the text as written, but for the expressions in it."""
    source, offset = text(node), node.start_byte
    pieces: list[Piece] = []
    at = 0
    for field in node.named_children:
        pieces += [source[at : field.start_byte - offset], *_interpolation(field)]
        at = field.end_byte - offset
    return [*pieces, source[at:]]


def _assigned_names(assignment: Node) -> list[str]:
    names, pending = [], [assignment]
    while pending:
        node = pending.pop()
        if node.type == "identifier":
            names.append(name_of(node))
        elif node.type in _TARGETS:
            pending += node.named_children
        elif node.type in _ASSIGNMENTS:
            pending += node.children_by_field_name("left")
            pending += [n for n in node.children_by_field_name("right") if n.type in _ASSIGNMENTS]
    return names
