"""What a note's lines say, read without a Markdown parser."""

import re

_MERGE_MARKER = r"(?m)^\ufeff?(?:<{7}|>{7})(?: |\r?$)"
_LEADING_HEADING = r"\ufeff?(?:[ \t]*\r?\n)*+ {0,3}#[ \t](.*)\n?"


def has_merge_markers(text: str) -> bool:
    """Tell whether a line opens or closes a git conflict, in code blocks too, as git does."""
    return ("<" * 7 in text or ">" * 7 in text) and bool(re.search(_MERGE_MARKER, text))


def first_heading(markdown: str) -> tuple[str, str]:
    """Return the text of a leading `# ` heading ("" without one), and the lines after it."""
    heading = re.match(_LEADING_HEADING, markdown)
    if not heading:
        return "", markdown
    title = re.sub(r"[ \t]#+$", "", heading[1].strip()).rstrip()
    return title, markdown[heading.end() :]


def one_line(text: str) -> str:
    """Return the words of the text with one space between them."""
    return " ".join(text.split())
