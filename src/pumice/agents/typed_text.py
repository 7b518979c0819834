"""Telling what a person typed from what a host, or a hook, sends in their name."""

lazy import re

_INJECTED = (
    r"(?s)<(pumice-memory|hook_context|session_context|system-reminder|ide_opened_file"
    r"|ide_selection)>.*?(?:</\1>|\Z)"
)
# A message that starts so is the host's to its end: advice may follow the closing tag.
_FROM_HOST = (
    *("<task-notification>", "<subagent_notification>", "<system_notification>", "<turn_aborted>"),
    *("<command-name>", "<local-command-", "<bash-", "[SYSTEM NOTIFICATION"),
)


def typed_part(said: str) -> str:
    """Return what a person typed of a prompt, which is nothing if it is a notification."""
    typed = without_injected(said)
    return "" if typed.startswith(_FROM_HOST) else typed


def without_injected(said: str) -> str:
    return (re.sub(_INJECTED, "", said) if "<" in said else said).strip()
