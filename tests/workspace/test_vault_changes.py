"""What people and sync services do to a vault."""

import os
import shutil
import time
from pathlib import Path

import pytest
from memory_support import conflict_copy, drop_index, reasons, served
from support import Repo, edit, snapshot

import pumice
from pumice.errors import Conflict, StorageError
from pumice.stores.folder import FolderStore

OLD, NEW = "The timeout is 30 seconds.", "The timeout is 60 seconds."


def rewrite(file, old, new):
    """Edit the guidance, and leave the title alone."""
    edit(file, f"-->\n{old}", f"-->\n{new}")


def fork(memory, home):
    """Revise one memory on two machines, and sync."""
    first = memory.remember(OLD)
    shutil.copytree(home, other := home.with_name("other"))
    ours = memory.revise(first.id, NEW)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PUMICE_HOME", str(other))
        theirs = memory.revise(first.id, "The timeout is 90 seconds.")
    shutil.copy(theirs.file, Path(ours.file).parent)
    return ours, theirs


def test_a_hand_edit_is_served_at_once_even_with_its_old_time(memory):
    file = memory.remember(OLD).file
    served(memory)
    before = os.stat(file)
    rewrite(file, OLD, NEW)
    os.utime(file, ns=(before.st_atime_ns, before.st_mtime_ns))

    assert served(memory, "timeout") == [NEW]


def test_a_default_title_follows_a_hand_edit(memory):
    rewrite(memory.remember(OLD).file, OLD, NEW)

    assert memory.list().results[0].title == "The timeout is 60 seconds"
    assert "30 seconds" not in memory.brief().text


def test_a_title_that_a_person_edited_is_kept(memory):
    saved = memory.remember(OLD)
    rewrite(saved.file, OLD, NEW)
    edit(saved.file, "title: The timeout is 30 seconds", "title: Timeout")

    assert memory.list().results[0].title == "Timeout"
    assert memory.revise(saved.id, "There is no timeout.").title == "Timeout"


def test_a_status_edited_by_hand_retires(memory):
    edit(memory.remember(OLD).file, "status: active", "status: retired")

    assert (served(memory), reasons(memory)) == ([], ["retired"])


def test_the_edited_copy_wins_and_two_different_edits_fork(memory):
    saved = memory.remember(OLD)
    copy = conflict_copy(saved.file)
    assert served(memory) == [OLD]

    rewrite(copy, OLD, NEW)
    assert served(memory) == [NEW]

    rewrite(saved.file, OLD, "There is no timeout.")
    assert (served(memory), reasons(memory)) == ([], ["forked"])
    memory.revise(saved.id, "The timeout is a setting.")
    assert served(memory) == ["The timeout is a setting."]


def test_a_fork_is_named_and_settled_only_by_naming_both_sides(memory, home):
    ours, theirs = fork(memory, home)

    recalled = memory.recall("timeout")
    [item] = memory.review().items

    assert (recalled.results, [w.reason for w in recalled.withheld]) == ([], ["forked"])
    assert {side.id for side in item.sides} == {ours.id, theirs.id}
    with pytest.raises(Conflict, match="one side"):
        memory.revise(ours.id, "Mine.")
    with pytest.raises(Conflict, match="forked"):
        memory.confirm(ours.id)
    memory.revise([ours.id, theirs.id], "The timeout is 75 seconds.")
    assert served(memory) == ["The timeout is 75 seconds."]


def test_two_revisions_that_agree_count_as_one_and_pass_their_text_on(memory, home):
    ours, theirs = fork(memory, home)
    edit(Path(ours.file).with_name(Path(theirs.file).name), "is 90", "is 60")
    assert served(memory) == [NEW]

    memory.revise([ours.id, theirs.id], tags="network")

    assert [(hit.body, hit.tags) for hit in memory.list().results] == [(NEW, ["network"])]


@pytest.mark.parametrize("forgetful", [False, True])
def test_deleting_a_correction_never_revives_the_old_text(memory, home, forgetful):
    newer = memory.revise(memory.remember(OLD).id, NEW)
    Path(newer.file).unlink()
    if forgetful:
        drop_index(home)

    assert (served(memory), served(memory, "timeout"), reasons(memory)) == ([], [], ["deleted"])
    assert "30 seconds" not in str(memory.list(all=True))
    memory.retire(newer.id)
    assert reasons(memory) == ["retired"]


def test_deleting_an_edited_copy_never_revives_the_old_text(memory, home):
    saved = memory.remember(OLD)
    rewrite(copy := conflict_copy(saved.file), OLD, NEW)
    served(memory)
    copy.unlink()
    drop_index(home)

    assert (served(memory), reasons(memory)) == ([], ["deleted"])
    memory.revise(saved.id, NEW)
    assert served(memory) == [NEW]


def test_tidying_history_away_withholds_nothing(memory):
    first = memory.remember(OLD)
    memory.revise(first.id, NEW)
    Path(first.file).unlink()

    assert served(memory) == [NEW]
    assert memory.show(first.id).absent == [first.id]


def test_the_notes_alone_are_enough(memory, home):
    memory.revise(memory.remember(OLD).id, NEW)
    drop_index(home)
    shutil.rmtree(home / "state")

    assert served(memory, "timeout") == [NEW]


@pytest.mark.parametrize("name", [None, "Timeouts.md"])
def test_moving_a_note_within_the_root_is_no_deletion(memory, home, name):
    file = Path(memory.revise(memory.remember(OLD).id, NEW).file)
    (archive := home / "vault/Pumice/Archive").mkdir()
    moved = file.rename(archive / (name or file.name))

    assert served(memory, "timeout") == [NEW]
    drop_index(home)
    assert served(memory, "timeout") == [NEW]
    moved.rename(home / "vault/Outside.md")
    assert reasons(memory) == ["deleted"]


def test_stray_files_disturb_nothing(memory, folder):
    memory.remember(OLD)
    (folder / "Untitled.md").touch()
    (folder / "picture.png").write_bytes(b"\x89PNG")
    (folder / ".hidden.md").write_bytes(b"Hidden.")
    assert (served(memory), reasons(memory), memory.status().diagnostics) == ([OLD], [], [])

    (folder / "junk.md").write_bytes(b"\xff\xfe")
    assert (served(memory), reasons(memory)) == ([OLD], ["damaged"])
    assert "junk.md" in memory.status().diagnostics[0]


def test_a_typed_note_is_a_memory_for_as_long_as_it_is_there(memory, folder):
    (note := folder / "Timeouts.md").write_bytes(f"{OLD} %%hidden%%\n".encode())
    [hit] = memory.recall("timeout").results
    assert (hit.title, hit.body, hit.freshness) == ("Timeouts", OLD, "unverified")

    edit(note, "30", "60")
    assert served(memory) == [NEW]
    note.unlink()
    assert (served(memory), reasons(memory)) == ([], [])


@pytest.mark.parametrize("forgetful", [False, True])
@pytest.mark.parametrize("text", [NEW, None])
def test_a_rename_does_not_revive_a_typed_note(memory, folder, home, text, forgetful):
    (note := folder / "Timeouts.md").write_bytes(OLD.encode())
    [hit] = memory.list().results
    memory.revise(hit.id, text) if text else memory.retire(hit.id)
    assert note.read_bytes() == OLD.encode()

    note.rename(folder / "Renamed.md")
    if forgetful:
        drop_index(home)

    assert served(memory, "timeout") == served(memory) == ([text] if text else [])


@pytest.mark.parametrize(
    "spoil",
    [
        lambda data: b"",
        lambda data: data[: len(data) // 2],
        lambda data: b"garbage" * 1000,
        lambda data: data[:4096] + b"\xa5" * (len(data) - 4096),
    ],
)
def test_a_spoilt_index_is_rebuilt_unasked_and_left_alone_by_a_dry_run(memory, home, spoil):
    memory.remember(OLD, anchors="money.py::to_cents")
    served(memory)
    for file in (home / "cache").rglob("*.sqlite"):
        file.write_bytes(spoil(file.read_bytes()))
    before = snapshot(home)

    assert pumice.Memory(memory.path, dry_run=True).remember(OLD, anchors="money.py").duplicate
    assert snapshot(home) == before
    assert served(memory, "timeout") == [OLD]
    assert memory.remember(OLD).duplicate


def test_reading_changes_neither_the_vault_nor_the_repository(memory, repo, home, folder):
    saved = memory.remember(OLD, anchors="money.py::to_cents")
    (folder / "Typed.md").write_bytes(b"\xef\xbb\xbfTyped.\r\n")
    repo.edit("money.py", "100", "1000")
    before = snapshot(home / "vault"), snapshot(repo.root)
    drop_index(home)

    for read in (memory.recall, memory.brief, memory.list, memory.review, memory.status):
        read()
    memory.show(saved.id)

    assert (snapshot(home / "vault"), snapshot(repo.root)) == before


def test_dry_runs_write_nothing(memory, repo, home):
    dry = pumice.Memory(repo.root, dry_run=True)
    assert OLD in dry.remember(OLD, anchors="money.py").preview
    assert not home.exists()
    saved = memory.remember(OLD, anchors="money.py::to_cents")
    repo.edit("money.py", "100", "1000")
    before = snapshot(home)

    assert NEW in dry.revise(saved.id, NEW).preview
    assert "status: retired" in dry.retire(saved.id).preview
    assert dry.confirm(saved.id).confirmed == [saved.id]
    assert dry.pin(saved.id).pinned
    assert dry.forget(saved.id).files == [saved.file]
    assert snapshot(home) == before


def test_a_personal_note_that_moved_is_found_by_a_project_that_never_saw_it(memory, home, tmp_path):
    other = pumice.Memory(Repo.create(tmp_path / "other").root)
    served(other)
    Path(memory.remember(OLD, personal=True).file).rename(home / "vault/Pumice/Timeouts.md")

    assert served(other, "timeout") == [OLD]


def test_a_typed_notes_conflict_copy_is_a_fork_that_one_revision_settles(memory, folder):
    (note := folder / "Timeouts.md").write_bytes(OLD.encode())
    edit(conflict_copy(note), "30", "60")
    [item] = memory.list().withheld
    assert (served(memory), item.reason) == ([], "forked")

    memory.revise(item.revisions, "There is no timeout.")

    assert served(memory) == ["There is no timeout."]


def test_a_damaged_ledger_is_reported_and_relearned_once_it_is_deleted(memory, home):
    newer = memory.revise(memory.remember(OLD).id, NEW)
    Path(newer.file).unlink()
    (ledger := home / "state/ledger.sqlite").write_bytes(b"garbage" * 1000)
    with pytest.raises(StorageError, match="is damaged"):
        memory.list()

    ledger.unlink()
    served(memory)
    drop_index(home)

    assert (served(memory), reasons(memory)) == ([], ["deleted"])


def test_taking_one_side_of_a_fork_vouches_for_no_code(memory, repo):
    saved = memory.remember(OLD, anchors="money.py::to_cents")
    rewrite(conflict_copy(saved.file), OLD, NEW)
    rewrite(saved.file, OLD, "There is no timeout.")
    repo.edit("money.py", "100", "1000")

    memory.revise(saved.id, NEW)

    assert reasons(memory) == ["source-changed"]


def test_a_recall_opens_no_memory_that_has_not_changed(memory, monkeypatch):
    saved = memory.remember("Money is kept in cents.")
    opened, read = [], FolderStore.read

    def recording(store, path, *limit):
        opened.append(path)
        return read(store, path, *limit)

    # A file that was changed within the clock's last tick is read again.
    time.sleep(2.1)
    memory.recall("money")
    monkeypatch.setattr(FolderStore, "read", recording)

    assert [hit.id for hit in memory.recall("money").results] == [saved.id]
    assert not [path for path in opened if saved.id in path]
