"""Rules about a memory's text: its default title, its digest, and when two texts are one."""

import re
import unicodedata

from pumice.notes.links import without_link_targets
from pumice.notes.markdown import one_line
from pumice.records.model import Revision, digest_of

_TITLE_LENGTH = 64


def default_title(body: str) -> str:
    """Return the start of the first sentence."""
    lines = (line.strip() for line in body.splitlines())
    first = next((line for line in lines if line and not line.startswith(("```", "~~~"))), body)
    first = re.sub(r"^(?:#{1,6}|[-*>]) ", "", one_line(first))
    sentence = re.split(r"(?<=\w\w|\w[`)\"'])\.(?: |$)|。", first, maxsplit=1)[0] or first
    if len(sentence) <= _TITLE_LENGTH:
        return sentence
    start = sentence[:_TITLE_LENGTH]
    return f"{(start.rpartition(' ')[0] or start).rstrip(',;:')}…"


def title_digest(title: str) -> str:
    """Digest a default title, so that a person's edit to it can be told."""
    return digest_of(unicodedata.normalize("NFC", title))[:8]


def text_digest(revision: Revision) -> str:
    """Digest what a person may edit, less what Obsidian and git rewrite by themselves."""
    body = "\n".join(line.rstrip() for line in without_link_targets(revision.body).split("\n"))
    parts = (revision.title, revision.status, body)
    return digest_of(*(unicodedata.normalize("NFC", part) for part in parts))


def sealed(revision: Revision) -> Revision:
    """Return the revision with the digest that it is saved with."""
    digest = text_digest(revision)
    return revision._replace(digest=digest, written_digest=digest)


def wording(body: str) -> str:
    """Digest a text so that only spacing, the opening capital and a final stop are ignored."""
    # Indentation is meaning in code, and case is meaning in `-v` and `-V`.
    may_be_code = re.search(r"```|~~~|\n[ \t]", body)
    text = unicodedata.normalize("NFC", body if may_be_code else one_line(body))
    text = re.sub(r"(?<=[\w`)])\.$", "", text)
    return digest_of(re.sub(r"^\w(?=[^\W\d_A-Z]*[ ,])", lambda first: first[0].lower(), text))
