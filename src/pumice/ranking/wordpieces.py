"""Text as the tokens that the static embeddings have vectors for."""

import json
import re
import struct
from functools import cache, lru_cache
from importlib.util import find_spec
from pathlib import Path

from pumice.errors import StorageError

_WORD_START = "▁"
_LONGEST_PIECE = 16
_LONGEST_WORD = 48
# The embeddings were trained on English, and would make any two Chinese texts look alike.
_LAST_LATIN = "\u024f"
_RUN = re.compile(r"[^\W\d_]+|\d|[\W_]+")
_VOCABULARY_BYTES = 1 << 20
# Parsing the vocabulary costs about as much as searching its text this often.
_WORTH_PARSING = 60


def model_file(name: str) -> Path:
    """Return a file of the wordllama wheel, without the 300 ms that importing it takes."""
    spec = find_spec("wordllama")
    if spec is None or spec.origin is None:
        raise StorageError("The wordllama package is missing", hint="Install Pumice again.")
    return Path(spec.origin).parent / name


def tokens_of(text: str) -> bytes:
    """Return the text's token ids, as little-endian 16-bit numbers."""
    return b"".join(map(word_tokens, text.split()))


@lru_cache(1 << 17)
def word_tokens(word: str) -> bytes:
    """Return the tokens of what stands between two spaces. An address has none."""
    word = word.partition("://")[0][:_LONGEST_WORD].lower()
    if not word.isascii():
        word = "".join(letter for letter in word.replace("’", "'") if letter <= _LAST_LATIN)
    runs = _RUN.findall(word)
    return b"".join(map(_run_tokens, [_WORD_START + runs[0], *runs[1:]])) if runs else b""


@lru_cache(1 << 17)
def _run_tokens(run: str) -> bytes:
    """Split a run into its longest known pieces.

    That ranks as well as the model's own tokenizer, which takes over 100 ms to load.
    """
    find, ids = _vocabulary().id_of, []
    while run:
        piece = run[:_LONGEST_PIECE]
        while piece and (id := find(piece)) is None:
            piece = piece[:-1]
        if piece:
            ids.append(id)
        run = run[len(piece) or 1 :]
    return struct.pack(f"<{len(ids)}H", *ids)


class Vocabulary:
    """The model's pieces. One query needs so few that it finds them in the unparsed file."""

    def __init__(self) -> None:
        # The merge rules, which follow the vocabulary and are most of the file, are not needed.
        with model_file("tokenizers/l2_supercat_tokenizer_config.json").open("rb") as file:
            data = file.read(_VOCABULARY_BYTES)
        start = data.index(b"{", data.index(b'"vocab"'))
        self._text = data[start : data.rindex(b"}", 0, data.rindex(b'"merges":')) + 1]
        self._ids: dict[str, int] = {}
        self._searches = 0

    def id_of(self, piece: str) -> int | None:
        if self._ids:
            return self._ids.get(piece)
        self._searches += 1
        if self._searches >= _WORTH_PARSING:
            self._ids = json.loads(self._text)
        key = f" {json.dumps(piece, ensure_ascii=False)}: ".encode()
        if (at := self._text.find(key)) < 0:
            return None
        return int(self._text[at + len(key) : self._text.index(b"\n", at)].strip(b",\r"))


_vocabulary = cache(Vocabulary)
