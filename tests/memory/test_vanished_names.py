"""A memory without evidence is withheld when a file or an identifier that it names has gone."""

import shutil
from contextlib import closing
from pathlib import Path

import pytest
from agent_machine import Agent
from memory_support import drop_index, reasons, served
from support import Repo, edit

import pumice
from pumice.code.file_listing import FileListing
from pumice.memory.remember import remember
from pumice.records.drafts import Draft
from pumice.server.backends.local.backend import LocalBackend
from pumice.server.tokens import new_token

TEXT = "Convert with to_cents before adding."
GONE = ["source-missing"]


def rename(repo, path="money.py"):
    repo.edit(path, "to_cents", "to_cents_exactly")


def test_a_vanished_identifier_withholds_until_it_is_back(memory, repo, home):
    saved = memory.remember(TEXT)
    assert "names:\n  - to_cents in money.py\n" in Path(saved.file).read_text()
    assert [hit.freshness for hit in memory.list().results] == ["unverified"]

    rename(repo)
    drop_index(home)
    [item] = memory.review().items
    assert (item.reason, item.detail) == ("source-missing", "the code no longer has to_cents")
    assert [change.can_confirm for change in item.changes] == [True]

    repo.write("lib/convert.py", "def to_cents(): ...\n")
    assert served(memory) == [TEXT]
    assert memory.review().items == []

    (repo.root / "lib/convert.py").unlink()
    assert len(memory.review().items) == 1


def test_a_name_that_was_known_to_be_gone_is_found_in_a_later_commit(memory, repo):
    memory.remember(TEXT)
    rename(repo)
    assert reasons(memory) == GONE
    repo.git("checkout", "money.py")
    repo.git("mv", "money.py", "cash.py")
    repo.commit()

    assert served(memory) == [TEXT]


def test_anchors_do_not_save_a_memory_but_evidence_does(memory, repo):
    memory.remember(TEXT, anchors=["money.py::label"])
    memory.remember("Euros go through to_cents.", evidence=[("money.py", "'EUR'")])
    rename(repo)

    assert served(memory) == ["Euros go through to_cents."]
    assert reasons(memory) == GONE


@pytest.mark.parametrize(
    "path", ["README.md", "docs/conf.py", "CHANGELOG", "changelog.d/12.txt", "out/a.js", ".env"]
)
def test_documentation_and_ignored_files_are_not_code(memory, repo, path):
    repo.write(".gitignore", "out/\n")
    repo.write(path, "to_cents old_name\n")
    memory.remember(TEXT)
    memory.remember("We dropped `old_name`.")
    rename(repo)
    assert reasons(memory) == GONE

    (repo.root / path).unlink()
    assert served(memory) == ["We dropped `old_name`."]


@pytest.mark.parametrize(
    ("text", "code", "is_name"),
    [
        ("Set MAX_RETRIES low.", "MAX_RETRIES = 3", True),
        ("Check isReady first.", "if (isReady) {}", True),
        ("Extend BaseRouter.", "class BaseRouter:", True),
        ("Call frob() first.", "def frob():", True),
        ("Call `frob` first.", "frob(1)", True),
        ("先调用load_rates函数。", "load_rates()", True),
        ("Always retry the refund.", "def retry(refund):", False),
        ("Each refund(s) is logged.", "def refund():", False),
        ("We need v2_1 or 3.11.", "v2_1 = 3.11", False),
        ("We deploy from GitHub.", "class GitHub:", False),
        ("We deploy to DigitalOcean.", "# Runs on DigitalOcean (for now).", False),
        ("See https://example.com/old_page.", "old_page = 1", False),
    ],
)
def test_what_counts_as_an_identifier(memory, repo, text, code, is_name):
    file = repo.write("other.py", code)
    memory.remember(text)
    file.unlink()

    assert reasons(memory) == GONE * is_name


def test_a_file_may_move_but_an_older_namesake_is_another_file(memory, repo):
    for path in ("yarn.lock", "examples/yarn.lock", "legacy/old.py"):
        repo.write(path, path)
    repo.commit()
    for text in ("Commit yarn.lock.", "Keep money.py small.", "Leave legacy/ alone."):
        memory.remember(text)
    repo.git("rm", "-rq", "yarn.lock", "legacy")
    (repo.root / "lib").mkdir()
    repo.git("mv", "money.py", "lib")

    assert served(memory) == ["Keep money.py small."]


@pytest.mark.parametrize("act", ["confirm", "confirm the file", "revise"])
def test_vouching_takes_todays_names(memory, repo, act):
    repo.write("rates.py", "TAX_RATE = 1\n")
    saved = memory.remember("to_cents ignores TAX_RATE.")
    rename(repo)
    tagged = memory.revise(saved.id, tags=["money"])
    assert reasons(memory) == GONE

    if act == "revise":
        memory.revise(tagged.id, "What was to_cents ignores TAX_RATE.")
    elif act == "confirm":
        memory.confirm(tagged.id)
    else:
        memory.confirm(file="money.py")
    assert reasons(memory) == []

    repo.write("rates.py", "")
    assert reasons(memory) == GONE


def test_saving_the_text_again_does_not_vouch_for_it(memory, repo):
    memory.remember(TEXT)
    rename(repo)

    assert "withheld" in memory.remember(TEXT, tags=["money"]).hints[0]
    assert reasons(memory) == GONE


def test_a_name_that_a_person_edits_out_no_longer_counts(memory, repo):
    saved = memory.remember(TEXT, title="Adding")
    rename(repo)
    edit(saved.file, "with to_cents", "with to_cents_exactly")

    assert reasons(memory) == []


def test_a_personal_memory_has_no_names(memory, repo):
    saved = memory.remember(TEXT, personal=True)
    rename(repo)

    assert served(memory) == [TEXT]
    assert "money.py" not in Path(saved.file).read_text()


def test_a_place_brings_no_memory_and_blocks_no_publication(memory, repo, tmp_path):
    repo.write("hosts/10.4.7.9/site.yml", "max_workers: 3\n")
    (vault := tmp_path / "vault").mkdir()
    memory.connect(vault)
    saved = memory.remember("Keep max_workers low, or to_cents is slow.")

    assert saved.publication == "published"
    assert not any("10.4.7.9" in note.read_text() for note in vault.rglob("*.md"))
    assert memory.recall(file="money.py").results == []
    assert reasons(memory) == []
    shutil.rmtree(repo.root / "hosts")
    assert reasons(memory) == GONE


def test_a_token_learns_no_place_and_cannot_search(memory, repo):
    project, token = "example.com/acme/shop", new_token("", (), read_only=False)[1]
    repo.git("remote", "add", "origin", f"https://{project}.git")
    pumice.Memory(repo.root).remember(TEXT)
    with closing(LocalBackend()) as backend:
        backend.write(token, project, lambda space: remember(space, [Draft("Is `label` there?")]))
        store = backend.store(token, project)
        notes = "".join(store.read(path).decode() for path in store.list(""))

    assert "to_cents in ." in notes
    assert "money.py" not in notes
    assert "label in" not in notes


def test_outside_git(tmp_path):
    folder = Repo(tmp_path / "plain")
    folder.write("money.py", "def to_cents(): ...\n")
    memory = pumice.Memory(folder.root)
    memory.remember(TEXT)
    folder.write("lib/cart.py", "to_cents()\n")

    for number in range(5000):
        folder.write(f"{number}.dat", "")
    rename(folder)
    assert served(memory) == [TEXT]
    rename(folder, "lib/cart.py")
    assert reasons(memory) == GONE


def test_what_a_sparse_checkout_leaves_out_has_not_vanished(memory, repo):
    repo.write("lib/rates.py", "TAX_RATE = 1\n")
    repo.commit()
    memory.remember("TAX_RATE is in lib/rates.py.")
    memory.remember(TEXT)
    rename(repo)
    repo.commit()
    repo.git("sparse-checkout", "set", "app")

    assert served(memory) == ["TAX_RATE is in lib/rates.py."]
    assert reasons(memory) == GONE


def test_only_a_name_that_has_left_its_place_is_searched_for(memory, repo, monkeypatch, tmp_path):
    memory.remember(TEXT)
    trace = tmp_path / "trace"
    trace.touch()
    monkeypatch.setenv("GIT_TRACE", str(trace))

    memory.remember("Refunds take a week.")
    memory.list()
    assert "ls-files" not in trace.read_text()

    memory.remember_many([{"body": f"Call step_{n} before to_cents."} for n in range(20)])
    assert trace.read_text().count("git ls-files") == 1


def test_the_edit_that_removes_a_name_is_told_and_a_read_brings_nothing(memory, repo):
    memory.remember(TEXT)
    agent = Agent(repo)

    assert agent.read("money.py") == ""
    assert "no longer has to_cents" in agent.edit("to_cents", "in_cents")


def test_a_search_that_was_cut_off_is_carried_on(memory, repo, monkeypatch):
    memory.remember(TEXT)
    rename(repo)
    for number in range(600):
        repo.write(f"lib/{number:03}.py", "to_cents()" * (number == 599))
    repo.commit()
    texts, read = FileListing.texts, []

    def one_batch(self, paths):
        if read:
            raise KeyboardInterrupt
        read.extend(paths)
        return texts(self, paths)

    monkeypatch.setattr(FileListing, "texts", one_batch)
    with pytest.raises(KeyboardInterrupt):
        memory.list()
    read.clear()

    assert served(memory) == [TEXT]
