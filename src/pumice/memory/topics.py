"""A few words for what many memories are about."""

import re
from collections import Counter
from collections.abc import Sequence
from pathlib import PurePosixPath

from pumice.code.ties import parse_ties
from pumice.ranking.analysis import query_terms
from pumice.records.model import SEED_TAG, Revision
from pumice.workspace.workspace import Workspace

_SAMPLE = 100
_WORD = r"[^\W\d_][\w-]{2,23}"


def topics_of(space: Workspace, refs: Sequence[str], room: int) -> str:
    """List the commonest subjects of these memories, in at most `room` bytes."""
    histories = filter(None, map(space.index.history, refs[:: len(refs) // _SAMPLE + 1]))
    revisions = [version.revision for history in histories for version in history.versions[:1]]
    counts = Counter(s for revision in revisions for s in dict.fromkeys(_subjects(revision)))
    listed: list[str] = []
    for subject, _ in counts.most_common():
        if len(", ".join([*listed, subject]).encode()) <= room:
            listed.append(subject)
    return ", ".join(listed)


def _subjects(revision: Revision) -> Sequence[str]:
    """Return its tags, or else the names of its files, or else the words of its title."""
    files = [
        PurePosixPath(tie.path).name for tie in parse_ties(revision.evidence, revision.anchors)
    ]
    tags = [tag for tag in revision.tags if not tag.startswith(SEED_TAG)]
    return tags or files or [*filter(query_terms, re.findall(_WORD, revision.title.lower()))]
