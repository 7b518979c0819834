"""What a definition depends on without saying so: the branch it is in, or the code it renames."""

import re

from tree_sitter import Node

from pumice.syntax.budget import Budget
from pumice.syntax.definitions import Definition, last_name
from pumice.syntax.language import Piece, kinds, name_of, preceded, text

# The grammars name these alike, so one table serves every language.
_BRANCHES = kinds(
    "if_statement elif_clause else_clause for_statement for_in_statement enhanced_for_statement "
    "while_statement except_clause catch_clause match_statement case_clause switch_statement "
    "switch_case switch_default expression_switch_statement expression_case default_case"
)
_COMMENTS = kinds("comment line_comment block_comment")
_NAME = r"[A-Za-z_$][\w$]*(?:\.[\w$]+)*"


def conditions(node: Node, budget: Budget) -> list[Piece]:
    """Return the headers of the branches and loops around a node, and Rust's `cfg` attributes."""
    pieces: list[Piece] = []
    depth = 0
    while parent := node.parent:
        budget.step(depth=(depth := depth + 1))
        if parent.type in _BRANCHES:
            budget.step(parent.child_count)
            pieces += _header(parent, node.start_byte)
        elif parent.type in ("impl_item", "mod_item"):
            attributes = preceded(parent, "attribute_item", _COMMENTS)[:-1]
            pieces += [item for item in attributes if text(item).startswith(b"#[cfg(")]
        node = parent
    return pieces


def _header(branch: Node, end: int) -> list[Piece]:
    """Return a branch's keywords and tests up to an offset, without the statements between."""
    pieces: list[Piece] = []
    for child in branch.children:
        if child.start_byte >= end:
            break
        if child.type == "elif_clause":
            pieces += _header(child, end)
        elif child.type not in _COMMENTS and not re.search(
            "block$|statement$|declaration$|_case$", child.type
        ):
            pieces.append(child)
    return pieces


def alias_target(definition: Definition) -> str:
    """Return `b.c` for `a = b.c`, and `b.a` for `const { a } = b`; "" for any other definition."""
    node = definition.parts[-1].child_by_field_name("declaration") or definition.parts[-1]
    fields = ("value", "right", "type") if node.type.startswith("type_") else ("value", "right")
    value = next(filter(None, map(node.child_by_field_name, fields)), None)
    while value and value.type in ("assignment", "assignment_expression"):
        value = value.child_by_field_name("right")
    code = re.sub(r"\s+(?:as|satisfies)\s.*", "", name_of(value), flags=re.DOTALL)
    code = re.sub(r"\s|^\(|\)$|!", "", code).replace("::", ".").replace(".prototype.", ".")
    pattern = node.child_by_field_name("name")
    if pattern and pattern.type == "object_pattern":
        own = last_name(definition.symbol)
        renamed = re.search(rf"([\w$]+)\s*:\s*{re.escape(own)}(?![\w$])", name_of(pattern))
        source = re.match(rf"\(?(?:(?:new|await)\s+)?({_NAME})", name_of(value))
        return f"{source[1]}.{renamed[1] if renamed else own}" if source else ""
    found = re.fullmatch(rf"({_NAME})(?:\.bind\([\w$.]*)?", code)
    return found[1] if found else ""
