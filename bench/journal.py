"""Does a journal write take as long in a vault of 50,000 notes as in one of 100?

Both vaults are 60% sessions, 10% syntheses and 30% entities, with 100 records to a day, each
linked to the project. Writes alternate between them in one process, so start-up hides nothing.
Exits 1 if a ratio is over 2.

    python bench/journal.py [NOTES]
"""

import os
import sys
import tempfile
import time
from datetime import date, timedelta
from pathlib import Path
from statistics import median

from pumice import Memory, Vault
from pumice.journal.focus import set_scope
from pumice.journal.inbox import capture
from pumice.journal.init import initialise
from pumice.journal.notes import append_note, new_note
from pumice.journal.open_vault import own_vault
from pumice.journal.projects import move_project, track_project
from pumice.journal.queued_edits import make_or_queue
from pumice.journal.routing import route
from pumice.workspace.workspace import Workspace

SMALL, RUNS, LIMIT = 100, 15, 2
WRITES = {
    "session": lambda v, n: v.write_agent_session({"session_id": n, "key_topics": [f"topic {n}"]}),
    "task": lambda v, n: v.write_task({"id": f"task {n}", "task_content": "Fix the login"}),
    "synthesis": lambda v, n: v.write_synthesis(
        {
            "knowledge_connections": [["Hub", "uses", f"Spoke {n}"]],
            "learnings": {"facts": [{"key": "editor", "value": f"Version {n}"}]},
        }
    ),
    "daily": lambda v, n: v.write_daily_summary({"highlights": [f"Highlight {n}"]}),
    "weekly report": lambda v, n: v.write_report("weekly"),
    "new entity": lambda v, n: v.ensure_entity(f"Newcomer {n}"),
    "known entity": lambda v, n: v.ensure_entity("ENTITY 7"),
    "inbox add": lambda v, n: edit(v, capture, f"Thought {n}"),
    "add and route": lambda v, n: edit(v, route, edit(v, capture, f"Idea {n}").id, "project:Plan"),
    "note new": lambda v, n: edit(v, new_note, "concept", f"Notion {n}"),
    "note append": lambda v, n: edit(v, append_note, "Entity 7", f"Line {n}"),
    "project track": lambda v, n: edit(v, track_project, f"Venture {n}"),
    "project move": lambda v, n: edit(v, move_project, f"Venture {n}", "on-hold"),
    "scope": lambda v, n: edit(v, set_scope, f"Step {n}"),
    "brief": lambda v, n: Memory(v.project).brief(),
}


def edit(vault, change, *arguments):
    with own_vault(Workspace.for_folder(Path(vault.project))) as opened:
        if change is capture:
            return capture(opened, *arguments)
        return make_or_queue(opened, change, *arguments)


def populate(home, notes):
    for n in range(notes):
        day = date.today() - timedelta(8 + n // 100)
        kind, name = "entity", f"Entities/entity-{n}"
        if n % 10 < 6:
            kind, name = "agent-session", f"Sessions/{day}-0900-codex-work--s{n:011}"
        elif n % 10 == 6:
            kind, name = "synthesis", f"Inbox/{day}/090000-thought--s{n:011}"
        file = home / "vault" / "Pumice" / f"{name}.md"
        file.parent.mkdir(parents=True, exist_ok=True)
        link = "" if kind == "entity" else "[[Pumice/Projects/active/project|project]]\n"
        text = f"---\ntype: {kind}\ndate: {day}\ntitle: Note {n}\n---\n{link}"
        file.write_text(text, encoding="utf-8")


def timed(home, operation, *arguments):
    os.environ["PUMICE_HOME"] = str(home)
    start = time.perf_counter()
    operation(*arguments)
    return (time.perf_counter() - start) * 1000


def main(large):
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["HOME"] = os.environ["USERPROFILE"] = scratch
        project = Path(scratch, "project")
        project.mkdir()
        homes = {notes: Path(scratch, str(notes)) for notes in (SMALL, large)}
        for notes, home in homes.items():
            populate(home, notes)
            first = timed(home, lambda: initialise(Workspace.for_folder(project)))
            print(f"first init of {notes:,} notes: {first / 1000:.1f} s")
        vault, worst = Vault(project=project), 0
        for name, write in WRITES.items():
            runs = [[timed(home, write, vault, n) for home in homes.values()] for n in range(RUNS)]
            few, many = map(median, zip(*runs, strict=True))
            worst = max(worst, many / few)
            print(f"{name:14} {few:7.1f} ms {many:7.1f} ms {many / few:5.2f}x")
    return int(worst > LIMIT)


if __name__ == "__main__":
    sys.exit(main(int(sys.argv[1]) if sys.argv[1:] else 50_000))
