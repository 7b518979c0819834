"""Valid JavaScript and TypeScript that the grammars reject, respelled so that they accept it."""

import re

from tree_sitter import Node

from pumice.syntax.language import kinds, parent_type

_TROUBLE = (
    rb"(?P<ampersand>&(?![#\w]+;))"
    rb"|(?<=[<,\s])(?P<variance>(?:in out|in|out) )(?=[\w$]+\s*+(?:[,>=]|extends\b))"
    rb"|(?P<member>(?<=[\w\]>)}'\"])(?=[ \t]*+\n\s*+(?s:/\*.{0,5000}?\*/\s*+)?+"
    rb"(?:<\s*+[A-Z]|in\??:)))"
    rb"|(?P<star>\bexport type(?= \*))"
)
_TEXT = kinds("comment string_fragment jsx_text regex_pattern")


def repaired(source: bytes, root: Node) -> bytes:
    """Return the source with the same meaning, as far as a fingerprint goes, on the same rows."""

    def repair(match: re.Match[bytes]) -> bytes:
        start = match.start() - (match.lastgroup == "member")
        node = root.descendant_for_byte_range(start, start + 1)
        if node is None or node.type in _TEXT:
            return match[0]
        match match.lastgroup:
            case "ampersand" if _is_stray_in_jsx(node) or _follows_jsx_text(root, start):
                return b"&amp;"
            case "variance" if _opens_parameter(source, start):
                # `out T` becomes one name, so that it still differs from `in T`.
                return match[0].replace(b" ", b"$")
            case "member" if not parent_type(node).startswith("jsx_"):
                # With no semicolon before it, `<T>(): A` or `in: A` is read as more of a type.
                return b";"
            case "star":
                return b"export"
        return match[0]

    return re.sub(_TROUBLE, repair, source)


def _is_stray_in_jsx(node: Node) -> bool:
    error = node if node.is_error else node.parent
    return error is not None and error.is_error and parent_type(error) in ("jsx_element", "string")


def _follows_jsx_text(root: Node, start: int) -> bool:
    before = root.descendant_for_byte_range(max(0, start - 1), start)
    return before is not None and before.type == "jsx_text"


def _opens_parameter(source: bytes, start: int) -> bool:
    return source[max(0, start - 200) : start].rstrip().endswith((b"<", b",", b"*/"))
