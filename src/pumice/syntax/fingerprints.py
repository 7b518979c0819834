"""The hash that an anchor stores, tagged with the scheme that made it."""

from hashlib import sha256

SCHEME = "s1:"
# For symbols and lines. It also covers the code around them that decides what they mean.
STRICTER_SCHEME = "s2:"


def fingerprint_of(content: bytes, scheme: str = SCHEME) -> str:
    """Return the tagged hash of content that is already in its canonical form."""
    return scheme + sha256(content).hexdigest()[:16]
