"""Every release must open what format 1 left on disk. Never change `1/` to make this pass."""

from pathlib import Path

import pytest
from formats.frozen import thaw
from memory_support import holders
from support import snapshot

import pumice
from pumice.server.registry import FileRegistry
from pumice.server.tokens import token_for

FROZEN = Path(__file__).with_name("1")
SERVED = {
    "This predates the remote.": ("decision", []),
    "I like tabs.": ("preference", []),
    "I read diffs side by side.": ("decision", []),
    "Invoices are numbered by year.": ("decision", []),
    "Rounding is half to even.": ("decision", ["money.py::to_cents"]),
    "Labels are bare numbers.": ("convention", ["money.py::label"]),
    "The tax rate is set per region.": ("decision", ["rates.ini:2-3"]),
    "Finance owns the rates file.": ("fact", ["rates.ini"]),
    "Retry three times, 100%% of the time.": ("decision", []),
    "Café orders ship daily.": ("decision", []),
    "My sandbox is the blue one.": ("decision", []),
    "Staging is at 10.4.7.9.": ("decision", []),
    "Logs are kept a month.": ("decision", []),
    "Never on Fridays.": ("decision", []),
    "Two reviewers are needed.": ("decision", []),
    "Refunds take five days.": ("decision", []),
}
WITHHELD = [
    ("(title not known here)", "deleted"),
    ("Amounts are tenths", "source-changed"),
    ("Deploy by hand", "retired"),
    ("Pause", "forked"),
    ("The database is mysql", "conflict"),
    ("The database is postgres", "conflict"),
    ("The notice is temporary", "source-missing"),
    ("The sale is on", "expired"),
]


@pytest.fixture
def place(tmp_path):
    return tmp_path.resolve() / "thawed"


@pytest.fixture
def memory(place, monkeypatch):
    monkeypatch.setenv("PUMICE_HOME", str(place / "home"))
    return pumice.Memory(thaw(FROZEN, place).root)


def notes_in(place):
    return {path: state for path, state in snapshot(place).items() if path.suffix == ".md"}


def test_every_memory_stands_as_it_was_left(memory, place):
    before = notes_in(place)

    listed = memory.list(all=True)

    assert sorted((h.body, (h.kind, h.anchors)) for h in listed.results) == sorted(SERVED.items())
    assert sorted((item.title, item.reason) for item in listed.withheld) == WITHHELD
    assert listed.diagnostics == []
    assert {h.title for h in listed.results if h.pinned} == {"Retries", "Refunds take five days"}
    assert {h.body[:6] for h in listed.results if h.personal} == {"I like", "I read"}
    assert memory.review(learned=True).items == []
    assert notes_in(place) == before


def test_histories_forks_and_settings_are_read(memory):
    [retries] = memory.recall("how many times do we retry?").results
    [fork] = [item for item in memory.review().items if item.reason == "forked"]

    assert [side.body[:9] for side in memory.show(retries.id).history] == [
        "Retry onc",
        "Retry twi",
        "Retry thr",
    ]
    assert {side.body for side in fork.sides} == {"Wait two seconds.", "Wait three seconds."}
    assert len(memory.recall().results) == 1
    assert [hit.anchors for hit in memory.recall(tags="tax").results] == [["rates.ini:2-3"]]


def test_saved_digests_still_tell_a_repeat_from_an_edit(memory, place):
    [logs] = (place / "team").rglob("logs--*.md")
    logs.unlink()

    assert memory.remember("Labels are bare numbers.", anchors="money.py::label").duplicate
    assert not [hit for hit in memory.list().results if hit.title == "Logs"]
    repeat = memory.handoff(
        "Finish rounding", "Half done.", "Test.", (), "money.py::to_cents", "rounding"
    )
    assert repeat.duplicate


def test_open_handoffs_are_open_and_closed_ones_stay_closed(memory):
    found = memory.handoffs()

    assert [(h.title, h.sources) for h in found.results] == [
        ("Left offline", []),
        ("Finish rounding", [("money.py::to_cents", "match")]),
    ]
    assert found.diagnostics == []
    assert "Left offline" in memory.brief().text


def test_queued_entries_are_sent_and_the_blocked_one_waits_for_a_person(memory, place):
    outbox = memory.status().outbox
    assert (outbox.queued, outbox.blocked) == (7, 1)

    done = memory.retry()

    [blocked] = done.outbox.items
    assert (done.outbox.queued, done.diagnostics) == (0, [])
    for text in ("Refunds take five days.", "numbered by year.", "Left offline"):
        assert holders(place / "team", text)
    for text in ("side by side.", "Speed up the export", "mark: withdraw"):
        assert holders(place / "own", text)
    assert len(list((place / "team").rglob("pin--*.md"))) == 2
    for text in ("10.4.7.9", "blue one", "side by side", "predates"):
        assert holders(place / "team", text) == []
    assert memory.publish(blocked.id, allow_private=True).results[0].publication == "published"
    assert sorted(hit.body for hit in memory.list().results) == sorted(SERVED)


def test_a_new_machine_reads_the_teams_vault(memory, place, monkeypatch):
    monkeypatch.setenv("PUMICE_HOME", str(place / "new-home"))
    memory.connect(place / "team")

    listed = memory.list()

    assert len(listed.results) == 9 and listed.diagnostics == []
    assert {hit.body for hit in listed.results} - SERVED.keys() == {"Cache for an hour."}
    assert [item.reason for item in listed.withheld].count("unavailable") == 1


def test_generated_pages_are_still_known_as_unedited(memory):
    page = Path(memory.home().file)

    assert "Finish rounding" in page.read_text(encoding="utf-8")
    assert list(page.parent.iterdir()) == [page]


def test_the_journal_is_read_and_can_be_added_to(memory, place):
    vault = pumice.Vault(project=memory.path)

    assert "Speed up the export" in memory.brief().text
    assert any("Fix the login" in hit.title for hit in vault.search("login").results)
    assert any("Concepts/" in hit.path for hit in vault.search("voice keyboard").results)
    assert any("Inbox/" in hit.path for hit in vault.search("ask about refunds").results)
    assert vault.ensure_concept("Voice keyboard").diagnostics == []
    assert len(list((place / "own/Pumice/Concepts").iterdir())) == 1


def test_a_token_still_grants_what_it_did(memory, place):
    secret = f"pumice_{(FROZEN / 'token.txt').read_text(encoding='ascii')}"

    token = token_for(FileRegistry(place / "home/state/server.sqlite"), secret)

    assert (token.name, token.projects, token.read_only) == ("Build", ["shop"], True)


def test_forget_empties_the_index_of_notes_that_was_kept_with_the_state(memory, place):
    state = place / "home" / "state"
    assert holders(state, "i-like-tabs")

    memory.forget("b90bf5axtn80")

    assert holders(place / "home", "i-like-tabs") == []
