"""Who is writing, with which agent, and at which commit."""

import os
from typing import NamedTuple

from pumice.notes.dates import timestamp
from pumice.notes.markdown import one_line
from pumice.privacy.credentials import redact
from pumice.records.model import Mark, Owned, new_id, owner_of
from pumice.workspace.workspace import Workspace

# The variable that each host sets for the commands that its agent runs.
_AGENTS = {"CLAUDECODE": "claude-code", "CODEX_THREAD_ID": "codex", "GEMINI_CLI": "gemini-cli"}


class Signature(NamedTuple):
    author: str
    agent: str
    commit: str
    created: str
    project: str
    """The project's present key. Under an adopted one, a mark would also act in the old project."""

    def mark(self, kind: str, of: Owned) -> Mark:
        """Start a mark about a memory."""
        return Mark(
            id=new_id(),
            memory=of.memory,
            project=owner_of(of, self.project),
            mark=kind,
            created=self.created,
            author=self.author,
            agent=self.agent,
            commit=self.commit if kind == "confirm" else "",
        )


def sign(space: Workspace) -> Signature:
    checkout = space.project.checkout
    if space.author:
        return Signature(
            redact(space.author).text, redact(space.agent).text, "", timestamp(), space.project.key
        )
    name = space.setting("author") or checkout.answer("config", "user.name")
    detected = next((agent for variable, agent in _AGENTS.items() if variable in os.environ), "")
    agent = space.agent or os.environ.get("PUMICE_AGENT") or detected
    return Signature(
        author=redact(one_line(name)).text,
        agent=redact(one_line(agent)).text,
        commit=checkout.head(),
        created=timestamp(),
        project=space.project.key,
    )
