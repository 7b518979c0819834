"""A Markdown file that a person or another tool wrote, as its reader sees it."""

import json
import re
from typing import NamedTuple

from pumice.errors import InvalidNote
from pumice.notes.annotations import without_annotations
from pumice.notes.frontmatter import read_properties, split_note
from pumice.notes.hidden import visible_text
from pumice.notes.markdown import first_heading, has_merge_markers
from pumice.notes.sections import sections
from pumice.notes.yaml_tree import Properties

# Text pasted from a web page has no-break spaces where Markdown and YAML need plain ones.
_PASTED_GAP = r"(?m)^([ \t]*+(?:#++|[-*+]|\d++[.)]|[\w-]++:))\xa0"
_BARE_VALUE = r"""(?m)^( *+[\w-]++: ++)(?!["'|>]|\[[^][\n]*+\] *$)(.+)"""


class MarkdownFile(NamedTuple):
    """`body` is what a reader sees, less the properties and the leading heading."""

    path: str
    properties: Properties
    heading: str
    body: str
    modified: str

    @property
    def stem(self) -> str:
        return self.path.rpartition("/")[2][: -len(".md")]

    def texts(self, name: str) -> list[str]:
        """Return a property's plain values, whatever else it holds."""
        value = self.properties.get(name, "")
        values = value if isinstance(value, list) else [value]
        return [value for value in values if value and isinstance(value, str)]

    def text(self, name: str) -> str:
        return next(iter(self.texts(name)), "")

    def section(self, pattern: str) -> str:
        """Return the text under the first heading that fits a pattern, or ""."""
        for found in sections(self.body):
            if re.fullmatch(pattern, found.trail[-1].strip("*: "), re.IGNORECASE):
                below = self.body[found.start : found.end].partition("\n")[2]
                return re.sub(r"\A[-=]{2,} *\n", "", below).strip()
        return ""


def read_document(path: str, text: str, modified: str = "") -> MarkdownFile:
    """The text must have plain line ends."""
    text = re.sub(_PASTED_GAP, r"\1 ", text)
    if has_merge_markers(text):
        raise InvalidNote("It holds merge markers", hint="Mend it, then import again.")
    block, rest = split_note(text)
    properties = _properties(block) if block else {}
    shown = without_annotations(visible_text(text if properties is None else rest))
    heading, body = first_heading(re.sub(r"\A\s*+(.+)\n=+ *$", r"# \1", shown, flags=re.M))
    return MarkdownFile(path, properties or {}, heading, body.strip(), modified)


def _properties(block: str) -> Properties | None:
    try:
        return read_properties(block)
    except InvalidNote:
        # Models and people leave a value such as `Use: this` or `@name` unquoted.
        quoted = re.sub(
            _BARE_VALUE, lambda m: m[1] + json.dumps(m[2].strip(), ensure_ascii=False), block
        )
        return read_properties(quoted)
