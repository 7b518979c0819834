"""What a person marks `<private>` in a conversation, to have it kept nowhere."""

from pumice.privacy.spans import pattern

# `<private key>` is a placeholder, and a tag alone between backticks is talk about the tag.
_TAG = r"(?i)(?!(?<=`)</?private>`)<\s*+(/?)\s*+private(?:\s++[\w-]++=[^<>]*+)?\s*+>"


def without_private(text: str) -> str:
    """Return the text less its private parts. They may nest; an unclosed one runs to the end."""
    if "<" not in text:
        return text
    kept, depth, position = [], 0, 0
    for tag in pattern(_TAG).finditer(text):
        if not depth:
            kept.append(text[position : tag.start()])
        depth, position = max(0, depth - 1) if tag[1] else depth + 1, tag.end()
    return "".join(kept) + ("" if depth else text[position:])
