"""Pages: notes with one generated block, in which every other byte is a person's."""

import re
import unicodedata
from hashlib import sha256
from urllib.parse import quote

from pumice.errors import Conflict
from pumice.notes.links import link_targets, without_link_targets
from pumice.notes.markdown import one_line

HUMAN_HEADING = "## Human notes"
GATHERED = "<!-- pumice:gathered -->"
"""Opens a generated block that draws on every project, and is therefore for people only."""
_START = r"(?m)(?:^|(?<=\A\ufeff))[ \t]*<!-- pumice:generated ([0-9a-f]+) -->[ \t]*(?=\r?$)"
_END = r"(?m)^[ \t]*<!-- pumice:generated end -->[ \t]*(?=\r?$)"
# A wikilink's label has no escapes, so what would end it, or start code or HTML, is replaced.
_LABEL_STAND_INS = str.maketrans("[]|`<>\\", "()\u00a6'\u2039\u203a\u2216")


class PageEdited(Conflict):
    """A person changed the generated block, and their words are left alone."""

    def __init__(self, path: str, heading: str = HUMAN_HEADING) -> None:
        super().__init__(
            f"The generated part of {path} was edited",
            hint=f"Move what you wrote under {heading.removeprefix('## ')}, delete the generated "
            "part along with its `pumice:generated` lines, and try again.",
        )


def new_page(head: str, content: str, heading: str = HUMAN_HEADING) -> str:
    """Return a page: `head` (properties and title), the generated block, and room for notes."""
    return f"{head}\n{_block(content)}\n\n{heading}\n"


def refreshed(page: str, content: str, path: str) -> str:
    """Return the page with `content` as its generated block. Raises PageEdited."""
    newline = "\r\n" if page.partition("\n")[0].endswith("\r") else "\n"
    block = _block(content).replace("\n", newline)
    starts, ends = list(re.finditer(_START, page)), list(re.finditer(_END, page))
    if not starts and not ends:
        return _with_block_added(page, block, newline)
    if len(starts) != 1 or len(ends) != 1 or ends[0].start() < starts[0].end():
        raise PageEdited(path)
    [start], [end] = starts, ends
    present = page[start.end() : end.start()]
    if _digest(present) != start[1]:
        raise PageEdited(path)
    if _digest(content) == start[1] and _links_agree(present, content):
        return page
    return page[: start.start()] + block + page[end.end() :]


def has_block(page: str) -> bool:
    """Tell whether a note has a generated block."""
    return re.search(_START, page) is not None


def block_of(page: str) -> str:
    """Return the content of the generated block, with LF line endings; "" if there is none."""
    start = re.search(_START, page)
    end = start and re.compile(_END).search(page, start.end())
    return page[start.end() : end.start()].replace("\r\n", "\n") if start and end else ""


def inline_text(text: str) -> str:
    """Return a user's text as part of one line, in which Markdown and Obsidian see no markup."""
    escaped = re.sub(r"[][\\`*_<>#|%~=$^&!]", r"\\\g<0>", one_line(text))
    return re.sub(r"^(\d+(?=[.)])|(?=[-+]))", r"\1\\", escaped)


def link_label(text: str) -> str:
    """Return a user's text in a form that can follow the bar of a wikilink."""
    return re.sub("%(?=%)", "% ", one_line(text).translate(_LABEL_STAND_INS))


def link(path: str, label: str) -> str:
    """Return a link to the note at a path from the top of the vault."""
    stem = path[: -len(".md")]
    if path.isprintable() and not re.search(r"[][#^|`<\\]|%%", path):
        # Without its extension, a name that has a dot could be taken for another file's.
        is_plain = "." not in stem.rpartition("/")[2] and stem == stem.strip()
        return f"[[{stem if is_plain else path}|{link_label(label)}]]"
    return f"[{inline_text(label)}]({quote(path, errors='surrogateescape')})"


def _block(content: str) -> str:
    return (
        f"<!-- pumice:generated {_digest(content)} -->\n\n"
        f"{content.strip()}\n\n<!-- pumice:generated end -->"
    )


def _digest(content: str) -> str:
    """Digest the text, less what Obsidian, git and editors rewrite by themselves."""
    lines = without_link_targets(content.replace("\r\n", "\n")).strip().split("\n")
    text = unicodedata.normalize("NFC", "\n".join(line.rstrip() for line in lines))
    return sha256(text.encode("utf-8", "surrogatepass")).hexdigest()[:16]


def _links_agree(present: str, wanted: str) -> bool:
    """Obsidian shortens the links that it rewrites, and they still lead to the same notes."""
    olds, news = link_targets(present), link_targets(wanted)
    return len(olds) == len(news) and all(
        f"/{new}".endswith(f"/{old}") for old, new in zip(olds, news, strict=True)
    )


def _with_block_added(page: str, block: str, newline: str) -> str:
    if human := re.search(rf"(?m)^{HUMAN_HEADING}[ \t]*\r?$", page):
        return page[: human.start()] + block + newline * 2 + page[human.start() :]
    gap = newline * (1 if page.endswith("\n") else 2)
    return page + gap + block + newline
