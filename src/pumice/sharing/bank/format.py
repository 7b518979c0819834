"""A memory as a bank holds it, and how to know it again when it comes back. Pure."""

import re
import unicodedata
from collections.abc import Collection

from pumice.privacy.credentials import redact
from pumice.records.model import Revision, digest_of

DOCUMENT_PREFIX = "pumice-"
RETRACTION = "No longer true, so disregard the earlier note:"
_FEWEST_WORDS, _MOST_WORDS = 3, 20
# Chinese and Japanese have no spaces, so each character counts as a word.
_WORD = r"[\u3040-\u9fff]|[^\W\u3040-\u9fff]+"


def bank_text(revision: Revision) -> str:
    """Return all that a bank is told: no author, anchor or annotation."""
    repeats = revision.body.lstrip("#->* ").startswith(revision.title.removesuffix("…"))
    claim = f"{revision.key} = {revision.value}" if revision.key else ""
    parts = ("" if repeats else revision.title, revision.body, claim)
    return redact("\n".join(filter(None, parts))).text


def text_stamp(revision: Revision) -> str:
    """Digest what `bank_text` is made of, which spares redacting every memory at every write."""
    return digest_of(revision.title, revision.body, revision.key, revision.value)


def traces_of(text: str) -> set[str]:
    """Return a digest of each line and sentence, by which it is known in any case or markup."""
    pieces = {*text.splitlines(), *re.split(r"\n|[.!?] |。", text)}
    return {_trace(words[:_MOST_WORDS]) for words in map(_words, pieces) if words}


def repeats(line: str, traces: Collection[str]) -> bool:
    """Tell whether a line is, or quotes, a traced one."""
    words = _words(line)
    runs = (
        words[start : start + length]
        for length in range(_FEWEST_WORDS, _MOST_WORDS + 1)
        for start in range(len(words) - length + 1)
    )
    return _trace(words) in traces or any(_trace(run) in traces for run in runs)


def _words(text: str) -> list[str]:
    return re.findall(_WORD, unicodedata.normalize("NFKC", text).casefold())


def _trace(words: list[str]) -> str:
    return digest_of(*words)
