"""Which of a Python expression's brackets matter.

The grammar's own nesting cannot say: it ranks `^` above `&`, and `:=` above `if`. So an expression
is read as a flat run of operators and operands, and judged by the language's precedence.
"""

from collections.abc import Iterator

from tree_sitter import Node

from pumice.syntax.language import Piece, kinds, without

COMMENTS = kinds("comment line_continuation")
OPERATIONS = kinds(
    "binary_operator boolean_operator comparison_operator unary_operator not_operator await yield "
    "conditional_expression lambda named_expression type union_type list_splat dictionary_splat "
    "parenthesized_expression"
)
_LEVELS = (
    ("yield", "from", "prefix *", "prefix **"),
    (":=",),
    ("lambda", ":"),
    ("if", "else"),
    ("or",),
    ("and",),
    ("not",),
    ("<", "<=", "==", "!=", "<>", ">=", ">", "in", "not in", "is", "is not"),
    ("|",),
    ("^",),
    ("&",),
    ("<<", ">>"),
    ("+", "-"),
    ("*", "@", "/", "//", "%"),
    ("prefix +", "prefix -", "~"),
    ("**",),
    ("await",),
    (".", "argument_list", "generator_expression", "["),
)
_RANKS = {operator: rank for rank, level in enumerate(_LEVELS) for operator in level}
_LEFT_TO_RIGHT = range(_RANKS["|"], _RANKS["*"] + 1)
_RIGHT_TO_LEFT = ("else", ":", "**")


def spell_expression(expression: Node) -> list[Piece]:
    """Return an expression's operators and operands, with only the brackets that matter."""
    run = _flat(expression)
    operators = ["", *_operators(run), _trailer(expression)]
    pieces: list[Piece] = []
    for before, item, after in zip(operators, run, operators[2:], strict=False):
        inner = unbracketed(item)
        is_kept = inner != item and _binds_looser(inner, before, after)
        pieces += [b"(", inner, b")"] if is_kept else [inner]
    return pieces


def unbracketed(node: Node) -> Node:
    """Return what is inside any number of plain brackets."""
    while node.type == "parenthesized_expression":
        node = without(node.children, *COMMENTS)[1]
    return node


def _flat(expression: Node) -> list[Node]:
    run, pending = [], [expression]
    while pending:
        node = pending.pop()
        if node.child_count and node.type in OPERATIONS and node.type != "parenthesized_expression":
            pending += reversed(without(node.children, *COMMENTS))
        else:
            run.append(node)
    return run


def _operators(run: list[Node]) -> Iterator[str]:
    """Yield the operator that each item is, or "" for an operand."""
    follows_operand = False
    for item in run:
        operator = "" if item.is_named else item.type
        is_prefix = not follows_operand and f"prefix {operator}" in _RANKS
        yield f"prefix {operator}" if is_prefix else operator
        follows_operand = not operator


def _trailer(expression: Node) -> str:
    """Return the attribute, call or index that applies to the expression's last operand."""
    parent = expression.parent
    if parent and parent.type in ("attribute", "call", "subscript"):
        first, second, *_ = without(parent.children, *COMMENTS)
        return second.type if first == expression else ""
    return ""


def _binds_looser(inner: Node, before: str, after: str) -> bool:
    ranks = [_RANKS[operator] for operator in _operators(_flat(inner)) if operator in _RANKS]
    if not ranks:
        return False
    rank, left, right = min(ranks), _RANKS.get(before, -1), _RANKS.get(after, -1)
    return (
        rank < max(left, right)
        or (rank == left and before not in _RIGHT_TO_LEFT)
        or (rank == right and rank not in _LEFT_TO_RIGHT)
    )
