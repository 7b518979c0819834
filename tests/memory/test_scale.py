"""Long histories and large projects."""

import os
import time
from pathlib import Path

import pytest
from memory_support import drop_index, holders, reasons, served
from support import edit

from pumice.code import worktree
from pumice.code.quotes import document
from pumice.memory import duplicates
from pumice.records.model import MAX_FILE_BYTES, new_id
from pumice.workspace import workspace


def lengthen_history(saved, count):
    """Give a revision this many earlier ones, whose notes were tidied away."""
    earlier = "".join(f"  - {new_id()}\n" for _ in range(count))
    edit(saved.file, "replaces:\n", f"replaces:\n{earlier}")


def settle_files():
    """Outwait the tick within which a file's stamp is not trusted."""
    time.sleep(0.05)


@pytest.fixture
def judged(monkeypatch):
    """The memories that have been judged."""
    calls, judge = [], workspace.judge
    monkeypatch.setattr(workspace, "judge", lambda h, world: calls.append(h) or judge(h, world))
    return calls


def test_a_history_that_fills_a_file_can_still_be_revised_retired_and_forgotten(memory, home):
    first = memory.remember("Quokka 0.")
    latest = memory.revise(first.id, "Quokka 1.")
    lengthen_history(latest, (MAX_FILE_BYTES - os.path.getsize(latest.file)) // 17)
    old = Path(first.file).read_bytes()

    for number in range(2, 6):
        latest = memory.revise(latest.id, f"Quokka {number}. {'And so on. ' * 1000}")
    drop_index(home)
    (home / "state/ledger.sqlite").unlink()
    assert [hit.id for hit in memory.list().results] == [latest.id]
    memory.forget(memory.retire(latest.id).id)
    Path(first.file).write_bytes(old)
    memory.remember("Deploy on Tuesdays.")

    assert (served(memory), reasons(memory)) == (["Deploy on Tuesdays."], [])
    assert holders(home, "quokka") == []


def test_a_second_brief_judges_little_more_than_it_shows(memory, judged):
    memory.remember_many(
        [{"body": f"Rule {n} holds.", "anchors": ["money.py"]} for n in range(300)]
    )
    settle_files()
    first = memory.brief(1000)
    judged.clear()

    assert memory.brief(1000) == first
    assert memory.status().memories.eligible == 300 and memory.review().items == []
    assert len(judged) < 100
    shown = first.text.count("holds.")
    assert f"{shown} of 300" in first.summary and f"Not shown: {300 - shown} more" in first.text


def test_counts_follow_code_notes_and_rivals_that_change_between_commands(memory, repo):
    def counts():
        settle_files()
        first, second = (memory.status().memories.reasons for _ in range(2))
        assert first == second
        assert sorted(item.reason for item in memory.review().items) == [
            reason for reason in reasons(memory) if reason != "retired"
        ]
        return first

    memory.remember("Money is cents.", anchors="money.py::to_cents")
    plain = memory.remember("Deploy on Tuesdays.")
    memory.remember("We use Postgres.", key="database", value="postgres")
    assert counts() == {}

    before = os.stat(repo.root / "money.py")
    repo.edit("money.py", "100", "200")
    os.utime(repo.root / "money.py", ns=(before.st_atime_ns, before.st_mtime_ns + 1000))
    assert counts() == {"source-changed": 1}
    repo.git("mv", "money.py", "cash.py")
    counts()
    repo.edit("cash.py", "200", "100")
    assert counts() == {}
    edit(plain.file, "status: active", "status: retired")
    memory.remember("We use MySQL.", key="database", value="mysql")
    assert counts() == {"retired": 1, "conflict": 2}


def test_long_memories_do_not_keep_older_short_ones_out_of_the_brief(memory):
    memory.remember("Deploy on Tuesdays.")
    memory.remember_many([{"body": f"Essay {n}. {'And so on. ' * 100}"} for n in range(60)])

    assert "Deploy on Tuesdays." in memory.brief(1000).text


def test_a_batch_of_learnings_cuts_each_text_into_clauses_a_few_times(memory, monkeypatch):
    def batch(words):
        return [{"body": f"Queue {n} {words} the worker.", "learned": True} for n in range(150)]

    memory.remember_many(batch("is drained by"))
    cuts, clauses = [], duplicates._clauses
    monkeypatch.setattr(duplicates, "_clauses", lambda text: cuts.append(text) or clauses(text))

    saved = memory.remember_many([*batch("is  drained by"), *batch("is filled by")])

    assert [each.duplicate for each in saved] == [True] * 150 + [False] * 150
    assert len(cuts) < 10 * len(saved)


def test_a_batch_and_a_list_read_each_file_once_however_their_memories_are_ordered(
    memory, repo, home, monkeypatch
):
    for n in range(20):
        repo.write(f"part{n}.ini", f"low = {n}\nhigh = {n}\n")
    repo.commit()
    drafts = [
        {"body": f"Part {n} has a {key} mark.", "evidence": [(f"part{n}.ini", f"{key} = {n}")]}
        for key in ("low", "high")
        for n in range(20)
    ]
    lexed, regions = [], document.Regions
    monkeypatch.setattr(document, "Regions", lambda p, text: lexed.append(p) or regions(p, text))
    monkeypatch.setattr(worktree, "_PARSED_BYTES", 0)

    memory.remember_many(drafts)
    assert len(lexed) == 20
    (home / "cache/sources.sqlite").unlink()
    assert [hit.body for hit in memory.list().results] == [d["body"] for d in drafts[::-1]]
    assert len(lexed) == 40
