import json
import os
import shutil
import sqlite3
import subprocess
import sys
import time
from contextlib import closing

import pytest

from pumice import Vault
from pumice.search import index, index_update


def cold_paths(folder, query):
    command = [sys.executable, "-m", "pumice", "search", query, "--json", "--vault", folder]
    done = subprocess.run(command, check=True, capture_output=True, timeout=60)
    return sorted(result["path"] for result in json.loads(done.stdout)["results"])


def fill(notes, count):
    for number in range(count):
        notes.write(f"Filler/{number}.md", f"Invoice {number} was paid.")


def settled_paths(notes, query, expected):
    deadline = time.monotonic() + 10
    while (paths := sorted(notes.paths(query))) != expected and time.monotonic() < deadline:
        pass
    return paths


@pytest.fixture
def watched(notes):
    """Enough notes, searched often enough, for a watcher to take over from listing."""
    fill(notes, 250)
    notes.write("Zoo/a.md", "walrus")
    for _ in range(3):
        notes.search("walrus")
    return notes


def test_a_cold_command_sees_edits_renames_and_deletions(notes):
    edited, renamed, deleted = (notes.write(f"{name}.md", "walrus") for name in "abc")
    other = notes.write("d.md", "pencil")
    assert cold_paths(notes.root, "walrus") == ["a.md", "b.md", "c.md"]

    for file, text in ((edited, b"pencil"), (other, b"walrus")):
        before = file.stat()
        file.write_bytes(text)
        os.utime(file, ns=(before.st_atime_ns, before.st_mtime_ns))
    renamed.rename(notes.root / "e.md")
    deleted.unlink()

    assert cold_paths(notes.root, "walrus") == ["d.md", "e.md"]


def test_a_drive_that_sends_no_events_is_listed_again(watched, monkeypatch):
    now = time.monotonic
    monkeypatch.setattr("pumice.search.watcher.Watcher.changes", lambda _: set())
    watched.write("New.md", "narwhal")
    monkeypatch.setattr(time, "monotonic", lambda: now() + 31)

    assert settled_paths(watched, "narwhal", ["New.md"]) == ["New.md"]


def test_a_resident_process_follows_files_and_folders(watched):
    watched.write("New/Deep/b.md", "walrus")
    watched.write(".trash/c.md", "walrus")
    expected = ["New/Deep/b.md", "Zoo/a.md"]
    assert settled_paths(watched, "walrus", expected) == expected

    (watched.root / "Zoo").rename(watched.root / "Park")
    shutil.rmtree(watched.root / "New")
    assert settled_paths(watched, "walrus", ["Park/a.md"]) == ["Park/a.md"]

    watched.write("Park/a.md", "narwhal")
    assert settled_paths(watched, "narwhal", ["Park/a.md"]) == ["Park/a.md"]


def test_a_resident_process_follows_a_vault_that_was_replaced(watched, tmp_path):
    watched.root.rename(tmp_path / "old")
    watched.write("b.md", "walrus")

    assert watched.paths("walrus") == ["b.md"]


def test_results_are_checked_against_their_files_when_events_are_lost(watched, monkeypatch):
    monkeypatch.setattr(index.Watcher, "changes", lambda _: set())
    watched.write("Zoo/a.md", "Invoice unpaid.")

    assert watched.paths("walrus") == []


def test_a_watching_process_exits(watched):
    script = "import pumice, sys\nfor _ in range(3): pumice.Vault(sys.argv[1]).search('walrus')"

    done = subprocess.run(
        [sys.executable, "-c", script, watched.root], capture_output=True, timeout=60
    )

    assert (done.returncode, done.stderr) == (0, b"")


def test_an_interrupted_first_index_resumes(notes, monkeypatch):
    monkeypatch.setattr(index_update, "_FIRST_BATCH", 10)
    fill(notes, 30)
    time.sleep(0.05)  # A file is read again until the clock has moved past its time.

    def interrupt(done, total):
        if done > 10:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        Vault(notes.root, progress=interrupt).search("invoice")
    totals = set()
    resumed = Vault(notes.root, progress=lambda done, total: totals.add(total))

    assert len(resumed.search("invoice", limit=50).results) == 30
    assert totals == {5}


def test_a_search_succeeds_while_another_process_indexes(notes, monkeypatch):
    monkeypatch.setattr(index_update, "_FIRST_BATCH", 10)
    fill(notes, 30)
    notes.write("Zoo.md", "walrus")
    meanwhile = []

    def search_midway(done, total):
        if done == 10:
            meanwhile.extend(cold_paths(notes.root, "walrus"))

    found = Vault(notes.root, progress=search_midway).search("invoice", limit=50)

    assert meanwhile == ["Zoo.md"]
    assert sum(result.path.startswith("Filler/") for result in found.results) == 30


@pytest.mark.parametrize("intact", [0, 4096, 40960])
def test_a_damaged_index_is_rebuilt(notes, home, intact):
    notes.write("a.md", "walrus")
    cold_paths(notes.root, "walrus")
    [file] = (home / "cache" / "notes").glob("*.sqlite")
    file.write_bytes(file.read_bytes()[:intact].ljust(file.stat().st_size, b"x"))

    assert notes.paths("walrus") == ["a.md"]


@pytest.mark.parametrize("value", ["x'00ff00'", "zeroblob(80)", "'text'"])
@pytest.mark.parametrize(
    "column",
    [
        "search_tokens.runs",
        "search_token_holders.counts",
        "search_signatures.signatures",
        "search_totals.terms",
        "search_terms.holders",
        "notes.unshown",
    ],
)
@pytest.mark.parametrize("edited", [False, True])
def test_a_damaged_value_in_a_sound_file_is_rebuilt(notes, home, column, value, edited):
    notes.write("a.md", "walrus")
    notes.write("b.md", "pencil")
    notes.search("")
    [file] = (home / "cache" / "notes").glob("*.sqlite")
    with closing(sqlite3.connect(file)) as db, db:
        db.execute("UPDATE {} SET {} = {}".format(*column.split("."), value))
    if edited:
        notes.write("b.md", "eraser")

    assert notes.paths("walrus") == ["a.md"]


def test_a_long_note_that_keeps_coming_up_scores_the_same_and_is_still_checked(
    watched, monkeypatch
):
    text = "The walrus walrus sleeps on ice.\n" * 400
    watched.write("Zoo/a.md", text)
    assert settled_paths(watched, "ice", ["Zoo/a.md"]) == ["Zoo/a.md"]
    time.sleep(0.05)  # A file is read again until the clock has moved past its time.
    answers = [watched.search("walrus ice") for _ in range(10)]
    assert answers == answers[:1] * 10

    monkeypatch.setattr(index.Watcher, "changes", lambda _: set())
    watched.write("Zoo/a.md", text.replace("walrus", "beluga"))

    assert "walrus" not in str(watched.search("walrus ice").results)


def test_a_resident_process_sees_what_another_has_indexed(notes):
    notes.write("a.md", "walrus")
    notes.search("walrus")
    notes.write("a.md", "narwhal")
    cold_paths(notes.root, "narwhal")

    assert notes.paths("narwhal") == ["a.md"]


def test_an_unwritable_cache_costs_only_a_diagnostic(notes, home):
    notes.write("a.md", "walrus")
    home.mkdir()
    (home / "cache").write_bytes(b"")

    found = notes.search("walrus")

    assert [result.path for result in found.results] == ["a.md"]
    assert "cannot be saved" in found.diagnostics[0]


@pytest.mark.parametrize("python", [sys.executable, "python-that-is-missing"])
def test_a_large_vault_is_indexed_whole_with_or_without_a_second_process(
    notes, monkeypatch, python
):
    monkeypatch.setattr(sys, "executable", python)
    fill(notes, 1100)

    assert len(notes.paths("", limit=2000)) == 1100
    assert notes.paths("invoice 1099")[0] == "Filler/1099.md"
