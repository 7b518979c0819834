from pathlib import Path

import pytest
from memory_support import conflict_copy, drop_index, holders, reasons, served
from support import Repo

import pumice
from pumice.system.files import stage

WORD = "quokka"
TEXT = f"The {WORD} account is closing."


def test_forget_leaves_no_byte_of_any_revision_copy_or_leftover(memory, repo, home):
    repo.write("rates.py", f"ACCOUNT = '{WORD}'\nRATE = {WORD}_rate()\n")
    memory.remember("Deploy on Tuesdays.")
    first = memory.remember(TEXT, tags=WORD, key=WORD, value=WORD, anchors="money.py")
    quote = "rates.py", f"ACCOUNT = '{WORD}'"
    second = memory.revise(first.id, f"The {WORD} account stays, see {WORD}.py.", evidence=[quote])
    memory.confirm(second.id, evidence=[("rates.py", f"{WORD}_rate()")])
    memory.pin(second.id)
    conflict_copy(first.file).rename(home / "vault/Pumice/Moved.md")
    conflict_copy(second.file)
    stage(Path(first.file), Path(first.file).read_bytes())
    assert served(memory, WORD)

    memory.forget(first.id)

    assert holders(home, WORD) == []
    assert (served(memory), reasons(memory)) == (["Deploy on Tuesdays."], [])
    drop_index(home)
    assert (served(memory), reasons(memory)) == (["Deploy on Tuesdays."], [])


@pytest.mark.parametrize("deleted_first", [False, True])
def test_a_personal_memory_leaves_every_projects_index(memory, home, tmp_path, deleted_first):
    other = pumice.Memory(Repo.create(tmp_path / "other").root)
    saved = memory.remember(TEXT, personal=True)
    assert served(other, WORD) == [TEXT]
    if deleted_first:
        Path(saved.file).unlink()

    memory.forget(saved.id)

    assert holders(home, WORD) == []
    assert served(other) == []


def test_forgetting_all_takes_typed_and_retired_notes_and_spares_personal_ones(
    memory, home, folder
):
    memory.remember("I like tabs.", personal=True)
    memory.retire(memory.remember(TEXT).id)
    (folder / f"{WORD}.md").write_bytes(f"Ask the {WORD} team.".encode())

    assert len(memory.forget(all=True).forgotten) == 2
    assert holders(home, WORD) == []
    assert served(memory) == ["I like tabs."]


def test_an_erased_file_that_comes_back_is_withheld_and_goes_at_the_next_write(memory, home):
    saved = memory.remember(TEXT)
    data = Path(saved.file).read_bytes()
    memory.forget(saved.id)
    Path(saved.file).write_bytes(data)
    assert served(memory, WORD) == []

    memory.remember("Deploy on Tuesdays.")

    assert holders(home, WORD) == []
    assert (served(memory), reasons(memory)) == (["Deploy on Tuesdays."], [])


def test_forgotten_guidance_can_be_saved_anew(memory):
    memory.forget(memory.remember(TEXT).id)

    assert not memory.remember(TEXT).duplicate
    assert served(memory, WORD) == [TEXT]


def test_typed_notes_that_share_an_id_are_forgotten_together(memory, home, folder):
    for name in ("One.md", "Two.md"):
        (folder / name).write_bytes(TEXT.encode())

    memory.forget(memory.list().results[0].id)

    assert holders(home, WORD) == []
