"""The tokens that a formatter is free to add or remove."""

import re
from itertools import takewhile

from pumice.code.quotes.brackets import CLOSERS
from pumice.code.quotes.regions import is_prose
from pumice.code.quotes.tokens import QUOTE_MARK, Tokens

_BEFORE_AN_EXPRESSION = re.compile(
    "[=:,]|return|import|in|if|elif|while|assert|yield|with|for|await|case|del"
)
_AFTER_AN_EXPRESSION = frozenset([*CLOSERS, *";:,{"])


def is_layout(tokens: Tokens, index: int, path: str) -> bool:
    """Tell whether a file's text means the same without this token."""
    word, previous = tokens.words[index], tokens.word(index - 1)
    if is_prose(path) and _is_markup(tokens, index):
        return True
    match word:
        case ";":
            return True
        case ",":
            return tokens.word(tokens.neighbour(index, 1)) in (*CLOSERS, ">", "") or (
                path.endswith(".rs") and _ends_an_arm(tokens, index)
            )
        case "\\":
            return "\n" in tokens.between(index, index + 1)
        case "(" | ")":
            return _is_redundant(tokens, *tokens.brackets.pair(index))
        case "{" | "}":
            return path.endswith(".rs") and _is_bare_body(tokens, tokens.brackets.pair(index)[0])
        case "#":
            # JavaScript's `#` makes a member private, and leaves it the same member.
            return previous == "."
        case "|":
            # It opens a wrapped union of types, or a block of text in YAML.
            return previous in (*"=:(<,", "extends") and bool(tokens.between(index, index + 1))
    return path.endswith((".py", ".ipynb")) and _joins_strings(tokens, index)


def _is_markup(tokens: Tokens, index: int) -> bool:
    """Tell whether it is emphasis, an escape, a bullet or the margin of a block quotation."""
    word, starts_line = tokens.words[index], "\n" in tokens.between(index - 1, index)
    is_margin = starts_line and bool(tokens.between(index, index + 1))
    return word in ("*", "_", "\\") or (word in ("-", "+", ">") and is_margin)


def _holds(tokens: Tokens, opening: int, mark: str) -> bool:
    """Tell whether a mark stands in these brackets, outside any inner ones."""
    return any(tokens.words[index] == mark for index in tokens.brackets.level_with(opening, 1))


def _is_redundant(tokens: Tokens, opening: int, closing: int) -> bool:
    """Tell whether brackets hold a whole expression, or an arrow function's one parameter."""
    before, after = tokens.neighbour(opening, -1), tokens.neighbour(closing, 1)
    lead, following = tokens.word(before), tokens.word(after)
    if following == "=":
        if tokens.word(after + 1) == ">":
            return closing == opening + 2
        # The names on the left of `(a, b) = pair`.
        return "\n" in tokens.between(before, opening) and tokens.word(after + 1) != "="
    # `f(a, (b, c))` has two arguments.
    if (lead == "," or following in (",", ")")) and _holds(tokens, opening, ","):
        return False
    operator = tokens.word(before - 1) + lead
    # `x == (a or b)` is not `x == a or b`.
    is_compared = operator in ("==", "!=", "<=", ">=") and not tokens.between(before - 1, before)
    leads = operator == "=>" or (bool(_BEFORE_AN_EXPRESSION.fullmatch(lead)) and not is_compared)
    ends = following in _AFTER_AN_EXPRESSION or "\n" in tokens.between(closing, after)
    return leads and ends and closing > opening + 1


def _is_bare_body(tokens: Tokens, opening: int) -> bool:
    """In Rust, the one expression of a closure or of an arm of `match` needs no braces."""
    leads = tokens.word(opening - 1) == "|" or _follows_an_arrow(tokens, opening)
    return leads and not _holds(tokens, opening, ";")


def _follows_an_arrow(tokens: Tokens, index: int) -> bool:
    return tokens.word(index - 2) + tokens.word(index - 1) == "=>"


def _ends_an_arm(tokens: Tokens, comma: int) -> bool:
    """An arm of Rust's `match` loses its comma when it gains braces."""
    earlier = takewhile(
        lambda index: tokens.words[index] not in ",;", tokens.brackets.level_with(comma, -1)
    )
    return any(_follows_an_arrow(tokens, index) for index in earlier)


def _joins_strings(tokens: Tokens, index: int) -> bool:
    """Python reads two strings as one, and formatters join them once they fit on a line."""
    for end in range(index - 2, index + 1):
        start = end + 1 + (tokens.word(end + 1) == "f")
        is_joint = tokens.word(end) == tokens.word(start) == QUOTE_MARK and index <= start
        if is_joint and "\n" in tokens.between(end, end + 1):
            return True
    return False
