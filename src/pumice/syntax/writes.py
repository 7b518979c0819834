"""The statements that set or change a symbol's value when its file loads or its object is made."""

import re
from collections.abc import Iterator

from tree_sitter import Node

from pumice.syntax.budget import Budget
from pumice.syntax.definitions import Definition, holding, last_name
from pumice.syntax.language import Language, kinds, name_of, parent_type
from pumice.syntax.parsing import Parsed

# The grammars name these alike, so one table serves every language.
_ASSIGNMENTS = kinds(
    "assignment augmented_assignment assignment_expression augmented_assignment_expression "
    "assignment_statement"
)
_UPDATES = kinds("update_expression inc_statement dec_statement delete_statement")
_CALLS = kinds("call call_expression method_invocation")
_LISTS = kinds("expression_list pattern_list tuple_pattern list_pattern array_pattern tuple")
_METHODS = kinds("method_declaration lambda_expression function_item")
_SCOPES = kinds(
    "class_definition class_declaration abstract_class_declaration enum_declaration "
    "record_declaration interface_declaration internal_module"
)
_CONSTRUCTORS = ("__init__", "__post_init__", "constructor")
# Functions of the standard libraries that change their first argument.
_MUTATORS = re.compile(
    r"(?:Object|Reflect)\.(?:assign|define|delete|freeze|seal|set)|(?:set|del)attr$|heapq\.|bisect\."
    r"|random\.shuffle|(?:delete|clear|copy)$|maps\.(?:Copy|Delete|Insert)|sort\.|slices\.(?:Sort|Rev)"
    r"|Collections\.(?:add|copy|fill|re|rotate|shuffle|sort|swap)|Arrays\.(?:fill|setAll|sort)"
)


def find_writes(
    language: Language, parsed: Parsed, budget: Budget, symbol: str
) -> Iterator[Definition]:
    """Yield them in source order. What a function does when it is called later is left out."""
    word = last_name(symbol)
    pending = [(parsed.root, "", 0)]
    while pending:
        node, scope, depth = pending.pop()
        budget.step(depth=depth)
        names = _names_from(scope, symbol)
        is_function = node.type in language.functions or node.type in _METHODS
        if any(f"{path}.".startswith(names) for path in _written(node, word)):
            yield Definition(symbol, [node])
        elif not is_function or _runs_at_start(node):
            if node.type in _SCOPES:
                scope += f"{name_of(node.child_by_field_name('name'))}."
            pending += [(child, scope, depth + 1) for child in holding(node, word, parsed.source)]


def _names_from(scope: str, symbol: str) -> tuple[str, ...]:
    """Return the ways to name the symbol inside a scope, each with a dot after it."""
    owner = symbol[: -len(last_name(symbol))]
    if not owner or not scope.startswith(owner):
        return (f"{symbol}.",)
    own = f"{last_name(symbol)}."
    return f"{symbol}.", own, f"this.{own}", f"self.{own}"


def _runs_at_start(function: Node) -> bool:
    name = name_of(function.child_by_field_name("name"))
    if name == "init":
        # Only Go calls it unasked, and only Go's functions lie directly in a `source_file`.
        return parent_type(function) == "source_file" and function.type not in _METHODS
    return name in _CONSTRUCTORS or function.type == "class_static_block"


def _written(node: Node, word: str) -> list[str]:
    """Return the dotted names of what a node writes to."""
    if node.type in _ASSIGNMENTS:
        targets = node.children_by_field_name("left")
    elif node.type in _UPDATES or (node.child_count == 2 and node.children[0].type == "delete"):
        targets = node.named_children
    elif node.type in _CALLS:
        return _changed_by_call(node, word)
    else:
        return []
    items = [i for t in targets for i in (t.named_children if t.type in _LISTS else [t])]
    # In Python, assigning to a plain name defines it in the scope at hand.
    is_python = node.type in ("assignment", "augmented_assignment")
    return [_path(name_of(i)) for i in items if not (is_python and i.type == "identifier")]


def _changed_by_call(call: Node, word: str) -> list[str]:
    arguments = call.child_by_field_name("arguments")
    if arguments is None:
        return []
    given = [child for child in arguments.named_children if not child.is_extra]
    # Go hands over a variable to be filled in as `&name`.
    changed = [_path(name_of(g)) for g in given if g.child_count == 2 and g.children[0].type == "&"]
    # A call whose result is thrown away is made for its effect.
    if parent_type(call) not in ("expression_statement", "await_expression", "await"):
        return changed
    is_mutator = given and _MUTATORS.match(_path(name_of(call)))
    receiver = re.sub(r"\.?[\w$#]*\($", "", _path(name_of(call), "("))
    target = _path(name_of(given[0])) if is_mutator else receiver
    # `Object.assign(api, {get})` changes `api.get`.
    is_named = is_mutator and word in re.findall(r"[\w$]+", " ".join(map(name_of, given[1:])))
    return [*changed, f"{target}.{word}" if is_named else target]


def _path(code: str, ending: str = "") -> str:
    """Return `a.b.c` for `a["b"]?.c[0]`, with the `ending` if that comes next."""
    code = re.sub(r"\s+as\s[^()]*\)", "", code)
    code = re.sub(r"""\[["']([\w$]+)["']\]""", r".\1", re.sub(r"[\s?!]", "", code))
    found = re.match(rf"[(*&]*([\w$#.]*(?:{re.escape(ending)})?)", code)
    return found[1] if found else ""
