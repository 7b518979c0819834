"""How far a transcript has been read, and the totals so far."""

import json
import time
from contextlib import suppress
from hashlib import sha256
from pathlib import Path
from typing import BinaryIO

from pumice.agents.events import text
from pumice.agents.transcripts.facts import Prompt, Reader
from pumice.agents.transcripts.lines import records
from pumice.agents.transcripts.tally import Tally
from pumice.system.files import write_file

_SAMPLE = 4096


class Bookmark:
    """A cache: without it, or if the transcript is no longer the same, reading starts over."""

    def __init__(self, place: Path, transcript: BinaryIO, read: Reader, empty: Tally) -> None:
        self._place, self._file, self._read = place, transcript, read
        self._offset = self._first_prompt = 0
        self.tally = empty
        self.written = ""
        """A digest of what was last written to the session's note."""
        with suppress(OSError, ValueError, TypeError):
            offset, seal, first_prompt, written, totals = json.loads(place.read_bytes())
            if seal == self._seal(offset) and set(totals) == set(vars(empty)):
                self._offset, self._first_prompt, self.written = offset, first_prompt, written
                vars(empty).update(totals, cwd=empty.cwd)

    def advance(self, deadline: float) -> bool:
        """Read on until the deadline, and tell whether the end was reached."""
        tally = self.tally
        size = self._file.seek(0, 2)
        self._file.seek(self._offset)
        for record, end in records(self._file, deadline):
            if not tally.prompts:
                self._first_prompt = self._offset
            if found := list(self._read(record)):
                tally.clock(text(record, "timestamp"))
            for fact in found:
                tally.add(fact)
            self._offset = end
            if end < size and time.monotonic() > deadline:
                return False
        return True

    def first_prompt(self) -> str:
        """Read it again, as no prompt is kept outside the transcript."""
        self._file.seek(self._first_prompt)
        record, _ = next(records(self._file), ({}, 0))
        return next((fact.text for fact in self._read(record) if isinstance(fact, Prompt)), "")

    def save(self) -> None:
        position = [self._offset, self._seal(self._offset), self._first_prompt]
        write_file(self._place, json.dumps([*position, self.written, vars(self.tally)]).encode())

    def _seal(self, offset: int) -> str:
        """Digest both ends of what has been read."""
        digest = sha256()
        for start in (0, max(0, offset - _SAMPLE)):
            self._file.seek(start)
            digest.update(self._file.read(min(offset, _SAMPLE)))
        return digest.hexdigest()
