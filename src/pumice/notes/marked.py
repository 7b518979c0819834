"""The marked block of a record: the only text in it that an agent is shown."""

import re
from collections.abc import Callable

from pumice.errors import InvalidNote
from pumice.notes.hidden import escape_hidden, has_comment, unescape_hidden, visible_text

START, END = "<!-- pumice:start -->", "<!-- pumice:end -->"
# Lines of a user's text that would otherwise read as our markers or as git's, even in code.
_LINE_START = "(?m)^([ \t\ufeff]*)"
_LOOKALIKE = r"\\*(?:<\\*!-- pumice:|<{7}|>{7}|={7}|\|{7})"
_HINT = "Mend the file."


def write_marked(text: str) -> str:
    """Return the text between markers, escaped so that `read_marked` gives it back."""
    escaped = re.sub(f"{_LINE_START}(?={_LOOKALIKE})", r"\1\\", text)
    return f"{START}\n{escape_hidden(escaped)}\n{END}\n"


def read_marked(body: str, is_as_saved: Callable[[str], bool] = lambda text: False) -> str:
    """Return what a reader sees between the markers of a body whose lines end in LF.

    The first release did not escape hidden elements. In text that `is_as_saved`, they are guidance.
    """
    lines = body.split("\n")
    bare = (line.strip(" \t") for line in lines)
    markers = [(line, n) for n, line in enumerate(bare) if line in (START, END)]
    if [marker for marker, _ in markers] != [START, END]:
        problem = "It needs one pumice:start line and, after it, one pumice:end line"
        raise InvalidNote(problem, hint=_HINT)
    marked = "\n".join(lines[markers[0][1] + 1 : markers[1][1]])
    shown = visible_text(marked)
    if shown != marked and not has_comment(marked) and is_as_saved(_unescaped(marked)):
        shown = marked
    if not (text := _unescaped(shown)):
        raise InvalidNote("Its guidance is empty", hint=_HINT)
    return text


def _unescaped(text: str) -> str:
    return re.sub(rf"{_LINE_START}\\(?={_LOOKALIKE})", r"\1", unescape_hidden(text)).strip()
