"""The operators that make a run of tokens part of a larger expression."""

import re

from pumice.code.quotes.brackets import CLOSERS
from pumice.code.quotes.quote import STRING
from pumice.code.quotes.regions import Regions
from pumice.code.quotes.tokens import QUOTE_MARK, Tokens

_OPERATORS = "+-*/%&|^<>=!?~"
_REACH = 80
_MAX_CHAIN = 20
_GROWS_LEFT = re.compile(r"(?:\b(?:not|and|or|NOT|AND|OR|is)|[=!<>]==?|[-+*/%&|^<>!?~]+)$")
# An arrow, a list's dash, the end of a tag, and the mark that opens a block of text in YAML.
_ONLY_SYNTAX = re.compile(r"""(?:[-=]>|(?:^|\n) *-|[\w"'/]>|[:=]\s+[|>][-+]?)$""")
_GROWS_RIGHT = re.compile(
    r"(?:not|and|or|AND|OR|is|in|if|unless)\b|[=!]==?|\??\.(?=[\w$#\s])|::?(?=\w)|[([]|[-+*/%&|^<>?]+=?"
)
# An arrow gives a type, and `<p`, `</` and `/>` belong to tags. A bracket after a space is no call,
# and a `>` with none before it closes a tag or a type.
_NO_OPERATOR_APART = re.compile(r"->|/>|<[/!A-Za-z]|[([:]")
_NO_OPERATOR_CLOSE = re.compile(r"->|/>|<[/!A-Za-z]|>(?![=\d])")
# At the start of a line, other operators may as well begin a statement or an item of a list.
_GOES_ON_BELOW = re.compile(
    r"(?:and|or|AND|OR)\b|&&|\|\||\?\?|\|>|\??\.(?=\w)|[+*/%?|&](?= )|[=!]="
)


def with_own_brackets(tokens: Tokens, first: int, last: int) -> tuple[int, int]:
    """Take in brackets that only group these tokens, as `!(ok)` negates `ok`."""
    lead = tokens.word(first - 2)
    is_call = lead != "not" and (lead[-1:].isalnum() or lead[-1:] in ("_", *CLOSERS))
    is_grouped = tokens.word(first - 1) + tokens.word(last + 1) == "()" and not is_call
    return (first - 1, last + 1) if is_grouped else (first, last)


def operator_before(tokens: Tokens, first: int) -> str:
    first = _start_of_chain(tokens, first)
    previous = tokens.neighbour(first, -1)
    gap = tokens.between(previous, first)
    if previous < 0 or (tokens.words[first] in f"{_OPERATORS}).,]}}" and gap):
        return ""
    end = tokens.ends[previous]
    lead = tokens.text[max(end - _REACH, 0) : end]
    found = _GROWS_LEFT.search(lead[-20:])
    if found is None or ((gap or ">" in found[0]) and _ONLY_SYNTAX.search(lead)):
        return ""
    is_joined = _GOES_ON_BELOW.match(f"{found[0]} ") or _are_on_one_line(tokens, previous, first)
    return found[0] if is_joined else ""


def operator_after(tokens: Tokens, last: int) -> str:
    following, word = tokens.neighbour(last, 1), tokens.words[last]
    if following >= len(tokens):
        return ""
    gap, start = tokens.between(last, following), tokens.starts[following]
    rest = tokens.text[start : start + 20]
    # Ruby's `admin?` and Rust's `read()?` are whole values.
    is_suffix = word == "?" and not tokens.between(last - 1, last)
    if word in _OPERATORS and not is_suffix:
        return rest[0] if not gap and rest[0] in "=&|*" else ""
    is_operand = word[0].isalnum() or word[0] in ("_", "?", ")", "]", QUOTE_MARK)
    # After a block, the next line is another statement.
    is_operand |= word == "}" and "\n" not in gap
    found = _GROWS_RIGHT.match(rest) if is_operand else None
    if found is None or (_NO_OPERATOR_APART if gap else _NO_OPERATOR_CLOSE).match(rest):
        return ""
    is_joined = _GOES_ON_BELOW.match(rest) or _are_on_one_line(tokens, last, following)
    return found[0] if is_joined else ""


def joined_string(tokens: Tokens, regions: Regions, edge: int, step: int) -> str:
    """Return a quotation mark if the string at this edge goes on in another, as in `"a" "b"`."""
    other = tokens.neighbour(edge, step)
    if not tokens.word(other):
        return ""
    ours, theirs = regions.at(tokens.starts[edge]), regions.at(tokens.starts[other])
    are_two = ours.kind == theirs.kind == STRING and ours != theirs
    return QUOTE_MARK if are_two and _are_on_one_line(tokens, *sorted((edge, other))) else ""


def _start_of_chain(tokens: Tokens, index: int) -> int:
    """Return where `user.role(app).is_admin` starts, as a `not` there negates its last name."""
    for _ in range(_MAX_CHAIN):
        dot = index if tokens.words[index] == "." else tokens.neighbour(index, -1)
        if tokens.word(dot) != ".":
            break
        owner = tokens.neighbour(dot, -1) - (tokens.word(dot - 1) == "?")
        while tokens.word(owner) in (")", "]"):
            owner = tokens.brackets.around(owner) - 1
        if not tokens.word(owner).isidentifier() or tokens.words[owner] in ("not", "and", "or"):
            return owner + 1
        index = owner
    return index


def _are_on_one_line(tokens: Tokens, first: int, second: int) -> bool:
    """A line goes on after a backslash, and inside round or square brackets."""
    if "\n" not in tokens.between(first, second).replace("\\\n", ""):
        return True
    return tokens.word(tokens.brackets.around(second)) in ("(", "[")
