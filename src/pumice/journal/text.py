"""Admitting a caller's text to the journal, and small pieces of its notes' wording."""

import re
from collections.abc import Iterable

from pumice.notes.hidden import visible_text
from pumice.notes.pages import inline_text
from pumice.privacy.admit import admit

_AGENTS = {
    "claude-code": "Claude Code",
    "codex": "Codex",
    "gemini": "Gemini",
    "gemini-cli": "Gemini CLI",
    "cursor": "Cursor",
    "opencode": "OpenCode",
}


def safe_text(text: str, redactions: list[str], *, mask: bool = True) -> str:
    """Return the text less credentials and what is private, and note the kinds removed."""
    return admit(text, redactions, mask=mask, captured=True)


def safe_line(text: str, redactions: list[str], *, mask: bool = True) -> str:
    return admit(text, redactions, line=True, mask=mask, captured=True)


def shortened(line: str, limit: int) -> str:
    return line if len(line) <= limit else f"{line[: limit - 1].rstrip()}…"


def shown_line(text: str, limit: int) -> str:
    """Return the start of a note's text, as an agent may see it."""
    return shortened(safe_line(visible_text(text), []), limit)


def quoted(text: str) -> str:
    """Return lines of text as a block quote, in which none of it is markup."""
    return "\n".join(f"> {inline_text(line)}".rstrip() for line in text.split("\n"))


def tags_from(topics: Iterable[str]) -> list[str]:
    tags = (re.sub(r"[^\w/-]+", "-", topic).strip("-/") for topic in topics)
    return [tag for tag in dict.fromkeys(tags) if tag and not tag.isdecimal()]


def agent_name(agent_type: str) -> str:
    return _AGENTS.get(agent_type, agent_type)


def duration(minutes: float | None) -> str:
    if minutes is None:
        return ""
    hours, rest = divmod(round(minutes), 60)
    return f"{hours}h {rest}m" if hours else f"{rest}m" if minutes >= 1 else f"{minutes * 60:.0f}s"


def counted(number: int, noun: str, plural: str = "") -> str:
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def section(heading: str, lines: Iterable[str]) -> list[str]:
    """Return the section as a list of one, or of none if it would be empty."""
    body = "\n".join(filter(None, lines))
    return [f"## {heading}\n{body}"] if body else []
