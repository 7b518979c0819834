"""Private keys, in the many ways that they get pasted."""

from collections.abc import Iterator
lazy from binascii import a2b_base64

from pumice.privacy.spans import Span, pattern
from pumice.privacy.values import is_random

_LABEL = r" [A-Z0-9 ]{0,30}PRIVATE KEY(?: BLOCK)?(?: ?[-—–]{1,5})?"
_BEGINS = rf"(?:[-—–]{{1,5}} ?)?BEGIN{_LABEL}"
# Between two lines may stand the marks of a quotation, a comment, a diff or a string in code.
_GAP = (
    r"""(?:[\s>"'`,#*;]|// |(?<=\n)(?:-(?!----[BE])|\+(?=-))|\+\s|\\{1,4}[nr]|\\(?!/)|<br>)"""
    "{0,200}+"
)
_HEADER = r"(?:Proc-Type|DEK-Info|Version|Comment|Hash|Charset): [^\n\\]{0,100}+"
_CHARACTER = r"(?:[A-Za-z0-9+/=]|\\/)"
_BODY = (
    rf"(?:{_GAP}{_HEADER}){{0,8}}+(?P<material>(?:{_GAP}{_CHARACTER}{{16,}}+)*+)"
    rf"(?:(?P<rest>(?:{_GAP}(?:{_CHARACTER}|[.…])++){{0,8}}+){_GAP}"
    rf"[-—–]{{1,5}} ?END{_LABEL}|(?:\r?\n|\\n){_CHARACTER}++(?=[\r\n\"']|\Z))?"
)
# The end is optional, so that a run of lines is read once.
_LAST_LINES = (
    r"(?m)^[ -]?[A-Za-z0-9+/]{40,}+={0,2}(?:\r?\n[ -]?[A-Za-z0-9+/=]++(?![^\r\n]))*+"
    rf"(?P<end>\r?\n[ +]?-{{5,6}}END{_LABEL})?"
)
_PUTTY_KEY = r"Private-Lines: \d+\s+([\w+/=]++(?:\r?\n[\w+/=]++(?![^\r\n]))*+)"
# `-----BEGIN` in base64, as a kubeconfig or a Kubernetes secret holds a key or a certificate.
_ENCODED_HEADER = "LS0tLS1CRUdJTi"
_ENCODED = _ENCODED_HEADER + r"[A-Za-z0-9+/]{46,}+(?:\r?\n[A-Za-z0-9+/]++(?![^=\r\n]))*+={0,2}"


def private_keys(text: str, lower: str) -> Iterator[Span]:
    """Find private keys, even quoted, escaped or cut short. A header alone is not a key."""
    if "private key" in lower:
        for key in pattern(_BEGINS + _BODY).finditer(text):
            if key["material"] or is_random(key["rest"] or ""):
                yield *key.span(), "private-key"
        yield from _without_beginning(text)
    if "private-lines:" in lower:
        yield from ((*key.span(1), "private-key") for key in pattern(_PUTTY_KEY).finditer(text))
    if _ENCODED_HEADER in text:
        for encoded in pattern(_ENCODED).finditer(text):
            if b"PRIVATE KEY" in a2b_base64(encoded[0][:60]):
                yield *encoded.span(), "private-key"


def _without_beginning(text: str) -> Iterator[Span]:
    """Find the last lines of a key, as the context of a diff or a scrolled terminal shows them."""
    for lines in pattern(_LAST_LINES).finditer(text):
        if lines["end"]:
            yield *lines.span(), "private-key"
