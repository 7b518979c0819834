"""The structure of a note that ranking uses: its headings and its passages."""

import re
from collections.abc import Iterator

PASSAGE_CHARACTERS = 600

# Starting at a literal line break lets the search skip ahead, which `^` does not.
_LANDMARK = re.compile(
    r"\n(?:[ \t>]*+(?:[-*+] +)?(?P<fence>```++(?=[^`\n]*+$)|~~~++)(?P<info>.*)"
    r"| {0,3}#{1,6}[ \t](?P<heading>.*)"
    r"| {0,3}(?P<underline>===++|---++)[ \t\r]*+$)",
    re.MULTILINE,
)


def headings(body: str) -> list[str]:
    """Return the text of each heading that is not inside a code block."""
    found = []
    open_fence = ""
    for mark in _LANDMARK.finditer(f"\n{body}"):
        fence = mark["fence"] or ""
        if open_fence:
            if fence.startswith(open_fence) and not mark["info"].strip():
                open_fence = ""
        elif fence:
            open_fence = fence
        elif mark["heading"]:
            found.append(mark["heading"])
        elif mark["underline"] and mark.start():
            above = body[body.rfind("\n", 0, mark.start() - 1) + 1 : mark.start()]
            if above[0].isalnum():
                found.append(above)
    return found


def passages(body: str) -> list[str]:
    """Cut the text into stretches of about a hundred words, at a line's end if there is one."""
    return [body[start:end] for start, end in passage_spans(body)]


def passage_spans(body: str) -> Iterator[tuple[int, int]]:
    end = 0
    while end < len(body):
        start, end = end, _next_break(body, end + PASSAGE_CHARACTERS)
        yield start, end


def _next_break(body: str, earliest: int) -> int:
    latest = earliest + PASSAGE_CHARACTERS // 2
    if latest < len(body):
        for separator in ("\n", ". ", "。", " "):
            if (at := body.find(separator, earliest, latest)) >= 0:
                return at + len(separator)
    return latest
