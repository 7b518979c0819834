"""Quotes against a working tree: recording them and checking them."""

from collections.abc import Collection
lazy from unicodedata import normalize

from pumice.code.cache import Cache
from pumice.code.quotes.quote import Quote, QuoteFinding
from pumice.code.source_file import SourceFile
from pumice.errors import InvalidAnchor
lazy from pumice.code.quotes import rules
lazy from pumice.code.quotes.nearest import nearest
lazy from pumice.privacy.credentials import redact

# Raise it when the rules change, so that no earlier finding is reused.
_RULES = "quotes 2"
_MAX_SHOWN = 160


def record(typed: Quote, file: SourceFile, hints: Collection[str], cache: Cache) -> Quote:
    """Return the quote with its surroundings, or refuse it with the lines that are most like it."""
    # An accent may be one character or two, and nobody can see which of them the file has.
    texts = dict.fromkeys([typed.text, normalize("NFC", typed.text), normalize("NFD", typed.text)])
    found = (rules.recorded(file.document, typed._replace(text=text), hints) for text in texts)
    if (quote := next(filter(None, found), None)) is None:
        raise _misquote(typed, file)
    # Checking it now spares the next recall from loading a lexer.
    look_for(quote, file, cache)
    return quote


def look_for(quote: Quote, file: SourceFile, cache: Cache) -> QuoteFinding:
    """Tell whether this version of a file holds the quote."""
    question = (_RULES, file.path, file.digest, str(quote))
    if answer := cache.get(*question):
        return QuoteFinding(*answer)
    finding = rules.look_for(quote, file.document)
    cache.put(*question, answer=finding)
    return finding


def _misquote(typed: Quote, file: SourceFile) -> InvalidAnchor:
    document, shown = file.document, []
    if typed.place and (elsewhere := rules.recorded(document, typed._replace(place=""))):
        return InvalidAnchor(
            f"The quote `{_shortened(typed.text)}` is in {typed.path}, but not in {typed.place}",
            hint=f"Give the file as {elsewhere.target}, and try again.",
        )
    for near in nearest(typed, document):
        # The lines are cut only after redaction, as half of a credential would not be recognised.
        lines = redact("\n".join(document.lines[near.line - 1 :][: len(near.lines)])).text
        shown.append(f"\nline {near.line}: `{_shortened(lines)}`")
    hint = f"Copy the quote exactly from the file, and try again. The nearest are{';'.join(shown)}"
    return InvalidAnchor(
        f"The quote `{_shortened(typed.text)}` is not in {typed.target}",
        hint=hint if shown else "The file has none of its words. Check the path, and try again.",
    )


def _shortened(code: str) -> str:
    line = " ".join(code.split())
    return line if len(line) <= _MAX_SHOWN else f"{line[:_MAX_SHOWN]}…"
