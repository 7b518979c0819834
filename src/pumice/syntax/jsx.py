"""JSX text, reduced to what it renders."""

import re

from tree_sitter import Node

from pumice.syntax.language import Piece, text, without

_TEXT = ("jsx_text", "html_character_reference")


def spell_element(children: list[Node]) -> list[Piece]:
    """Return an element's children, with each run of text between them as one token."""
    element = children[0].parent or children[0]
    source, offset = text(element), element.start_byte
    pieces: list[Piece] = [children[0]]
    run, at = b"", children[0].end_byte
    for child in without(children[1:], *_TEXT):
        # The grammar drops some white space, so text is cut from the source instead.
        run += _rendered(source[at - offset : child.start_byte - offset])
        at = child.end_byte
        if (spaces := _spaces(child)) is not None:
            run += spaces
        else:
            pieces += [b">" + re.sub(b" +", b" ", run), child]
            run = b""
    return pieces


def _rendered(source: bytes) -> bytes:
    """Apply JSX's rule: white space that touches a line break separates words, or vanishes."""
    if b"\n" not in source:
        return source
    first, *middle, last = source.split(b"\n")
    lines = (first.rstrip(), *(line.strip() for line in middle), last.lstrip())
    return b" ".join(filter(None, lines))


def _spaces(child: Node) -> bytes | None:
    """Return what `{" "}` or a comment in braces renders; None for any other child."""
    if child.type != "jsx_expression":
        return None
    inside = without(child.named_children, "comment")
    if not inside:
        return b""
    return b" " if inside[0].type == "string" and text(inside[0])[1:-1] == b" " else None
