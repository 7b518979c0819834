"""Reading a transcript with its host's own `transcript.py`."""

import os
from importlib import import_module
from typing import BinaryIO

from pumice.agents.transcripts.facts import AgentReply, Prompt, Reader
from pumice.agents.transcripts.lines import records
from pumice.agents.typed_text import without_injected
from pumice.privacy.private_tags import without_private

HOSTS = ("claude-code", "codex", "gemini-cli", "cursor")
MAX_MESSAGE = 8000
_TAILS = (2**18, 2**21, 2**24, 2**26)


def reader_for(host: str) -> Reader:
    read: Reader = import_module(f"pumice.agents.hosts.{host.replace('-', '_')}.transcript").read
    return read


def last_turn(host: str, path: str) -> tuple[str, str]:
    """Return the last prompt that a person typed and the last reply to it, each "" if unknown."""
    asked = answered = ""
    if host in HOSTS and os.path.isfile(path):
        with open(path, "rb") as file:
            size = file.seek(0, os.SEEK_END)
            for tail in _TAILS:
                file.seek(max(0, size - tail))
                asked, answered = _last_from_here(file, reader_for(host))
                if asked or tail >= size:
                    break
    return asked[:MAX_MESSAGE], without_private(without_injected(answered))[:MAX_MESSAGE]


def _last_from_here(file: BinaryIO, read: Reader) -> tuple[str, str]:
    asked = answered = ""
    is_private = False
    for record, _ in records(file):
        for fact in read(record):
            if isinstance(fact, Prompt):
                asked, answered, is_private = fact.text, "", not fact.text
            elif isinstance(fact, AgentReply) and not is_private:
                answered = fact.text
    return asked, answered
