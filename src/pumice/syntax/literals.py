"""Strings and numbers, reduced to what they mean."""

import re

_ESCAPE = r"(?s)\\(x[0-9a-fA-F]{2}|u[0-9a-fA-F]{4}|U[0-9a-fA-F]{8}|[0-7]{1,3}|.)"
_SIMPLE = {"\n": "", "\\": "\\", "'": "'", '"': '"', "n": "\n", "r": "\r", "t": "\t"}
# Marks an escape that is left as written; decoding yields no such surrogate.
_KEPT = "\udbff"


def unescape(body: bytes, *, escapes: str, drops_others: bool = False) -> bytes:
    """Resolve the escapes that can be spelled in several ways.

    `escapes` holds the language's letters that are special after a backslash, besides n, r and t.
    Before any other letter Python keeps the backslash, and JavaScript drops it.
    """

    def resolve(match: re.Match[str]) -> str:
        code = match[1]
        if code in _SIMPLE:
            return _SIMPLE[code]
        if code[0] not in escapes:
            return code if drops_others else match[0]
        if code[0] in "xuU" and len(code) > 1 and int(code[1:], 16) < 0xD800:
            return chr(int(code[1:], 16))
        return _KEPT + (code[0] + code[1:].lower())

    if b"\\" not in body:
        return body
    value = re.sub(_ESCAPE, resolve, body.decode("utf-8", "surrogateescape"))
    return b"\xfb".join(part.encode("utf-8", "surrogateescape") for part in value.split(_KEPT))


def number(literal: bytes, *, keep_point: bool) -> bytes:
    """Return one spelling for `1.50`, `1.5`, `.5E+3` and their like."""
    literal = literal.lower().replace(b"_", b"")
    match = re.fullmatch(rb"(\d*)(?:(\.)(\d*))?(?:e\+?(-?\d+))?([a-z]?)", literal)
    if match is None:
        return literal
    whole, point, fraction, exponent, suffix = match.groups(b"")
    fraction = fraction.rstrip(b"0")
    point = point if fraction or (keep_point and not exponent) else b""
    return (whole or b"0") + point + fraction + (exponent and b"e" + exponent) + suffix


def docstring(value: bytes) -> bytes:
    """Remove the indentation and the edge spaces that formatters adjust."""
    first, *rest = [line.rstrip() for line in value.expandtabs().split(b"\n")]
    return b"\n".join([first, *dedented(rest)]).strip()


def dedented(lines: list[bytes]) -> list[bytes]:
    """Remove the margin that all lines but the empty ones share."""
    margin = min((len(line) - len(line.lstrip()) for line in lines if line), default=0)
    return [line[margin:] for line in lines]
