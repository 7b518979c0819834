"""The symbols or lines of a file that a user means, or an error that says what to type instead."""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress

from pumice.code.anchors import Anchor
from pumice.code.source_file import SourceFile
from pumice.errors import InvalidAnchor
from pumice.syntax.budget import TooIntricate

_MAX_SUGGESTIONS = 5


def full_symbol(symbol: str, file: SourceFile) -> str:
    """Return the full name of the one symbol that a typed name fits."""
    use_lines = f"Quote the code as evidence instead, or anchor lines, as in {file.path}:10-24."
    if not file.language:
        raise InvalidAnchor(
            "Symbols can be anchored in Python, JavaScript, TypeScript, Go, Rust and Java, "
            f"but not in {file.path}",
            hint=use_lines,
        )
    if file.fingerprint(Anchor(file.path, symbol)):
        return symbol
    fits = file.outline.fitting(symbol)
    if len(fits) == 1:
        return fits[0]
    if fits:
        raise InvalidAnchor(
            f"{symbol} fits several symbols in {file.path}",
            hint=f"Name one of: {', '.join(fits[: 2 * _MAX_SUGGESTIONS])}.",
        )
    require_text(file)
    nearest = file.outline.nearest(symbol, _MAX_SUGGESTIONS)
    raise InvalidAnchor(
        f"{file.path} has no symbol {symbol}",
        hint=f"The nearest names are: {', '.join(nearest)}." if nearest else use_lines,
    )


def symbols_named_in(text: str, file: SourceFile) -> list[str]:
    """Return the first few of a file's symbols that a memory's text names."""
    text = text.replace(file.path, " ").replace(file.path.rpartition("/")[2], " ")
    words = dict.fromkeys(re.findall(r"[\w$]+(?:\.[\w$]+)*", text.replace("::", ".")))
    with suppress(TooIntricate):
        return list(dict.fromkeys(_named_symbols(words, file)))[:_MAX_SUGGESTIONS]
    return []


def _named_symbols(words: Iterable[str], file: SourceFile) -> Iterator[str]:
    for word in words:
        # `cart.total` names a method through an instance; one or two letters are just prose.
        for name in (word, word.rpartition(".")[2]):
            if len(name) > 2 and (fits := file.outline.fitting(name)):
                yield from fits
                break


def require_text(file: SourceFile) -> None:
    if file.is_binary:
        raise InvalidAnchor(
            f"{file.path} is a binary file, or text in UTF-16",
            hint="Anchor the whole file, or save it as UTF-8.",
        )


def require_lines(anchor: Anchor, span: tuple[int, int], file: SourceFile) -> None:
    require_text(file)
    lines = file.lines.lines
    if span[1] > len(lines):
        raise InvalidAnchor(
            f"{anchor.target} runs past the end of the file",
            hint=f"Choose lines up to {len(lines)}.",
        )
    if not any(lines[span[0] - 1 : span[1]]):
        raise InvalidAnchor(f"{anchor.target} is blank", hint="Choose lines that hold text.")
