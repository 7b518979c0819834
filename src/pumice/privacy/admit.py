"""Admitting text to a vault: it is checked against its limits, then redacted."""

import re

from pumice.errors import InvalidInput, LimitExceeded
from pumice.privacy.credentials import redact
from pumice.privacy.fence import printable
from pumice.privacy.private_tags import without_private
lazy from pumice.privacy.addresses import mask_places


def admit(
    text: str, removed: list[str], *, line: bool = False, mask: bool = False, captured: bool = False
) -> str:
    """Return the text as it may be stored, and add the kind of each credential to `removed`.

    Args:
        text: What a caller gave.
        removed: Collects the kinds across the fields of one write.
        line: Join its lines.
        mask: Replace private addresses and home folders too.
        captured: It comes from a session, so drop terminal escapes and `<private>` parts.
    """
    if captured:
        text = without_private(printable(text.encode("utf-8", "replace").decode()))
    text, kinds = redact(text)
    removed += kinds
    if mask:
        text = mask_places(text)
    if line:
        # Filtered again, as a credential that was split over two lines is whole once they join.
        return admit(" ".join(text.split()), removed, mask=mask, captured=captured)
    return text.strip()


def admit_field(
    name: str, value: object, limit: int, removed: list[str], *, line: bool = True
) -> str:
    """Admit a field that must fit its limit also after `[redacted]` has made it longer."""
    text = admit(checked_text(name, value, limit, line=line), removed)
    return checked_text(name, text, limit, line=line)


def admit_joinable(
    text: str, removed: list[str], *, mask: bool = False, captured: bool = False
) -> str:
    """Admit text whose lines may be joined later. They stay apart unless that hides a secret."""
    text = admit(text, removed, mask=mask, captured=captured)
    joined = admit(text, removed, line=True, mask=mask, captured=captured)
    return text if joined == " ".join(text.split()) else joined


def checked_text(name: str, value: object, limit: int, *, line: bool = True) -> str:
    """Return text with its line endings settled, or refuse what a note cannot hold."""
    if not isinstance(value, str):
        raise InvalidInput(f"The {name} is {type(value).__name__}", hint="Give it as text.")
    value = re.sub("\r\n?", "\n", value).removeprefix("\ufeff").strip()
    if len(value) > limit:
        raise LimitExceeded(
            f"The {name} has {len(value):,} characters, and the limit is {limit:,}",
            hint="Shorten it." if line else "Shorten it, or split it up.",
        )
    if re.search("[\0\ud800-\udfff]", value):
        raise InvalidInput(f"The {name} holds bytes that are not text", hint="Pass it as UTF-8.")
    return " ".join(value.split()) if line else value
