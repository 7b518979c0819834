"""The filter that all text passes on its way into a vault or out to an agent."""

from typing import NamedTuple

from pumice.privacy.assignments import assigned_secrets
from pumice.privacy.logins import login_secrets
from pumice.privacy.spans import folded, merged, spliced
from pumice.privacy.tokens import private_keys, provider_tokens
from pumice.privacy.values import REDACTED


class Redacted(NamedTuple):
    """Text without its credentials, and the kind of each one removed, in order."""

    text: str
    kinds: tuple[str, ...]


def redact(text: str) -> Redacted:
    """Replace each whole credential with `[redacted]`, and keep the rest."""
    lower = folded(text)
    # Where rules find the same span the first names it, so the most specific come first.
    found = merged(
        (
            *private_keys(text, lower),
            *provider_tokens(text),
            *login_secrets(text, lower),
            *assigned_secrets(text, lower),
        )
    )
    clean = spliced(text, ((start, end, REDACTED) for start, end, _ in found))
    return Redacted(clean, tuple(kind for _, _, kind in found))
