"""Which parts of a file are comments and which are strings, as Pygments reads it."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from functools import cache
from importlib import import_module
from posixpath import basename
from typing import Any, NamedTuple

from pygments.lexer import Lexer, RegexLexer, inherit
from pygments.lexers._mapping import LEXERS
from pygments.token import Comment, String, Text

from pumice.code.quotes.quote import CODE, COMMENT, STRING

_PROSE = re.compile(
    r"(?i)\.(?:md|mdx|markdown|rst|adoc|org)$|(?:^|/)(?:readme|changes|changelog|news)(?:\.txt)?$"
)
# Endings that Pygments does not know, or gives to a rarer language first.
_ALIASES = {
    **dict.fromkeys(("svelte", "astro", "vue", "htm"), "html"),
    **dict.fromkeys(("mts", "cts"), "typescript"),
    **dict.fromkeys(("jsonc", "json5", "prisma"), "javascript"),
    # Its lexer for SCSS misses comments that follow a selector or a statement.
    "scss": "javascript",
    **dict.fromkeys(("csproj", "props", "svg", "plist", "xaml"), "xml"),
    "h": "cpp",
    "m": "objective-c",
    "ipynb": "python",
    "mod": "go",
    "tfvars": "terraform",
    "procfile": "bash",
}
# In these languages, no comment or string opens or ends before the next of these marks.
_MARKS = {
    "PythonLexer": "\"'#",
    **dict.fromkeys(("GoLexer", "JavaLexer"), "\"'`/"),
    **dict.fromkeys(("JavascriptLexer", "TypeScriptLexer"), "\"'`/#<{}"),
}
# Pygments takes about 3 s for a megabyte of code.
_MAX_LEXED = 400_000


class Region(NamedTuple):
    kind: str
    start: int
    end: int


class _LineComments(RegexLexer):
    """For a file of no known language, which is mostly configuration."""

    tokens = {"root": [(r"[ \t]*(?:#|//|;|-- ).*", Comment), (r".+|\n", Text)]}  # noqa: RUF012


class _CommonSyntax(RegexLexer):
    """The comments and strings that most languages share, for a file too large to lex exactly."""

    tokens = {  # noqa: RUF012
        "root": [
            (r"(?s)(?<![\w/*.])/\*.*?(?:\*/|\Z)|<!--.*?(?:-->|\Z)", Comment),
            (r"(?<!\S)(?://|(?:#|--) ).*|^#(?!\w).*", Comment),
            (r"""(?s)("{3}|'{3}).*?(?:\1|\Z)""", String),
            (r"""(["'`])(?:\\.|(?!\1).){0,1000}+\1""", String),
            (r"""[^"'`/#<-]+|.""", Text),
        ]
    }


class _Prose(RegexLexer):
    """Only a comment that starts a line counts, as a sentence may speak of `<!--`."""

    tokens = {"root": [(r"(?s) {0,3}<!--.*?(?:-->|\Z)", Comment), (r".+|\n", Text)]}  # noqa: RUF012


@cache
def is_prose(path: str) -> bool:
    return _PROSE.search(path) is not None


class Regions:
    """Reads no further into the text than it is asked about."""

    def __init__(self, path: str, text: str) -> None:
        self._text = text
        # Some lexers drop a last line that is not ended.
        self._unread = _runs(path, text + "\n")
        self._regions: list[Region] = []

    def at(self, offset: int) -> Region:
        """Return the comment, the string or the run of code that holds this character."""
        regions = self._regions
        while not regions or regions[-1].end <= offset:
            regions.append(next(self._unread, Region(CODE, offset, len(self._text) + 2)))
        return regions[max(bisect_right(regions, offset, key=lambda r: r.start) - 1, 0)]

    def is_one_string(self, start: int, end: int) -> bool:
        """Tell whether one string holds both characters.

        Only one that opens on the same line counts, as an apostrophe in JSX can open a false one.
        """
        kind, opening, closing = self.at(start)
        return (
            kind == STRING
            and end < closing
            and self._text.find("\n", opening, start) < 0
            and bool(re.match(r"""\w{0,2}["'`]""", self._text[opening : opening + 3]))
        )

    def is_long_string(self, start: int, end: int) -> bool:
        """Tell whether both characters lie inside a string of the kind that may span lines."""
        kind, opening, closing = self.at(start)
        marks = re.match(r"""\w{0,2}(?:"{3}|'{3}|`)""", self._text[opening : opening + 5])
        return (
            kind == STRING and marks is not None and opening + marks.end() <= start <= end < closing
        )


def _runs(path: str, text: str) -> Iterator[Region]:
    """Join the lexer's tokens into runs of one kind."""
    kind, start, end = CODE, 0, 0
    # Some lexers count offsets from the start of a line or an embedded script, so add up lengths.
    for _, token, value in _lexer_for(path, text).get_tokens_unprocessed(text):
        if (now := _kind_of(token)) != kind and value:
            if end > start:
                yield Region(kind, start, end)
            kind, start = now, end
        end += len(value)
    yield Region(kind, start, end)


@cache
def _kind_of(token: Any) -> str:
    # `#include` and Rust's attributes are code. Code that is put in a docstring no longer runs.
    if token in Comment.Preproc or token in Comment.PreprocFile:
        return CODE
    if token in Comment or token in String.Doc:
        return COMMENT
    return STRING if token in String else CODE


def _lexer_for(path: str, text: str) -> Lexer:
    if is_prose(path):
        return _Prose()
    if len(text) > _MAX_LEXED:
        return _CommonSyntax()
    interpreter = re.match(r"#!\S*/(?:env +)?([a-z]+)", text)
    return _lexer(basename(path), interpreter[1].replace("node", "js") if interpreter else "")


@cache
def _lexer(name: str, interpreter: str) -> Lexer:
    """Pygments' own look-up compiles every pattern and scans for plugins, which takes 50 ms."""
    stem, _, ending = name.rpartition(".")
    alias = _ALIASES.get(ending.lower(), ending.lower() if stem else interpreter)
    fitting = []
    for class_name, (module, _, aliases, patterns, _) in LEXERS.items():
        # `Dockerfile.prod` is a Dockerfile.
        is_named = name in patterns or f"*.{ending}" in patterns or stem in patterns
        if alias in aliases or is_named:
            fitting.append((alias not in aliases, not is_named, module, class_name))
    if not fitting or alias in ("txt", "text"):
        return _LineComments()
    *_, module, class_name = min(fitting)
    lexer: Lexer = _lexer_class(module, class_name)()
    return lexer


@cache
def _lexer_class(module: str, name: str) -> Any:
    """Step over plain code at once, where Pygments would try dozens of patterns on every word."""
    exact = getattr(import_module(module), name)
    if name not in _MARKS:
        return exact
    # It stops at a bracket or a comma, which tells JavaScript's lexer that `/` opens a pattern.
    plain_code = (rf"[^{_MARKS[name]}]{{1,500}}(?=[(,])", Text)
    return type(name, (exact,), {"tokens": {"root": [plain_code, inherit]}})
