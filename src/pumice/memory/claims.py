"""A memory's `key` and `value`, which can be a credential together when neither is alone."""

from pumice.privacy.credentials import Redacted, redact
from pumice.privacy.values import REDACTED


def redacted_value(key: str, value: str) -> Redacted:
    """Remove the whole value if it is a credential by its key. Each is already clean alone."""
    kinds = redact(f"{key}={value}").kinds if key and value else ()
    return Redacted(REDACTED if kinds else value, kinds)
