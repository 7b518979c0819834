"""`review --check --base` fails only for what one change broke."""

import re
import shutil
import subprocess
from urllib.parse import unquote

import pyromark
import pytest
from support import Repo, snapshot

from pumice import Memory

CENTS, LABELS = "Prices are integer cents.", "Labels have no currency."
QUOTE = ("--evidence", "money.py", "round(amount * 100)")


@pytest.fixture
def branch(shop, pumice):
    """Two memories that hold on main, and a branch that is checked out."""
    pumice.json("remember", CENTS, *QUOTE)
    pumice.json("remember", LABELS, "--anchor", "money.py::label")
    shop.git("switch", "-qc", "change")
    return shop


def checked(pumice, *folder, base="main"):
    """Return the titles that the change is blamed for, and the count of the others."""
    done = pumice(*folder, "review", "--check", "--base", base, "--json")
    titles = sorted(item["title"].rstrip(".") + "." for item in done.json["items"])
    assert done.status == bool(titles)
    return titles, done.json["others"]


def on_main(repo, *edit):
    repo.git("switch", "-q", "main")
    repo.edit(*edit)
    repo.commit()
    repo.git("switch", "-q", "change")


def clone_of(repo, *options):
    folder = repo.root.with_name("clone")
    repo.git("config", "uploadpack.allowFilter", "true")
    repo.git("clone", "-q", "--no-single-branch", *options, repo.root.as_uri(), str(folder))
    return Repo(folder)


def test_commits_and_uncommitted_edits_both_count(branch, pumice):
    assert checked(pumice) == ([], 0)
    branch.edit("money.py", "* 100", "* 1000")
    branch.commit()
    branch.edit("money.py", "return cents", "return str(cents)")

    assert checked(pumice) == ([LABELS, CENTS], 0)
    assert checked(pumice, base="HEAD") == ([LABELS], 1)
    review = Memory(branch.root).review(base="main")
    assert (len(review.items), review.base) == (2, branch.git("rev-parse", "main"))


def test_what_main_had_broken_is_counted_even_if_its_line_is_edited_again(branch, pumice):
    on_main(branch, "money.py", "* 100", "* 1000")
    branch.git("merge", "-q", "main")
    branch.edit("money.py", "* 1000", "* 10")

    done = pumice("review", "--check", "--base", "main")

    assert done.status == 0 and "1 more" in done.out and "cents" not in done.out
    assert pumice("review", "--check").status == 1


def test_a_pull_requests_merge_commit_is_not_blamed_for_what_main_broke_meanwhile(branch, pumice):
    branch.edit("money.py", "return cents", "return str(cents)")
    branch.commit()
    on_main(branch, "money.py", "* 100", "* 1000")
    assert checked(pumice) == ([LABELS], 0)

    branch.git("merge", "-q", "--no-commit", "main")
    assert checked(pumice) == ([LABELS], 1)
    branch.git("merge", "--abort")
    branch.git("switch", "-q", "--detach", "main")
    branch.git("merge", "-q", "--no-edit", "change")
    assert checked(pumice) == ([LABELS], 1)


def test_a_merge_is_blamed_only_for_what_neither_side_had_broken(branch, pumice):
    on_main(branch, "money.py", "* 100", "* 1000")
    branch.git("merge", "-q", "--no-commit", "--no-ff", "main")
    assert checked(pumice, base="HEAD") == ([], 1)

    branch.edit("money.py", "return cents", "return str(cents)")
    assert checked(pumice, base="HEAD") == ([LABELS], 1)


@pytest.mark.parametrize("renamed_on", ["main", "change"])
def test_a_rename_breaks_nothing_and_hides_nothing(branch, pumice, renamed_on):
    branch.git("switch", "-q", renamed_on)
    branch.git("mv", "money.py", "prices.py")
    branch.commit()
    branch.git("switch", "-qC", "change")
    assert checked(pumice) == ([], 0)

    branch.edit("prices.py", "* 100", "* 1000")

    assert checked(pumice) == ([CENTS], 0)
    assert "file=prices.py,line=2::" in pumice("review", "--base=main", "--format=github").out


def test_deleting_a_file_breaks_its_quotes_anchors_and_names(branch, pumice):
    pumice.json("remember", "Always call to_cents first.")
    branch.git("rm", "-q", "money.py")

    assert checked(pumice) == (["Always call to_cents first.", LABELS, CENTS], 0)
    branch.commit()
    assert checked(pumice, base="HEAD") == ([], 3)


def test_a_memory_of_code_that_only_a_branch_had_is_that_branchs_to_break(branch, pumice):
    branch.write("tax.py", "RATE = 19\n")
    pumice.json("remember", "Tax is 19%.", "--evidence", "tax.py", "RATE = 19")
    branch.commit()
    branch.edit("tax.py", "19", "20")
    branch.commit()

    assert checked(pumice) == (["Tax is 19%."], 0)
    branch.git("switch", "-qc", "other", "main")
    assert checked(pumice) == ([], 1)


def test_moving_a_submodule_on_breaks_what_quotes_it(shop, pumice, tmp_path):
    library = Repo.create(tmp_path / "library")
    library.write("tax.py", "RATE = 19\n")
    library.commit()
    shop.git("-c", "protocol.file.allow=always", "submodule", "add", "-q", str(library.root), "lib")
    shop.commit()
    pumice.json("remember", "Tax is 19%.", "--evidence", "lib/tax.py", "RATE = 19")

    shop.edit("lib/tax.py", "19", "20")
    Repo(shop.root / "lib").commit()

    assert checked(pumice) == (["Tax is 19%."], 0)


def test_the_first_commit_can_be_checked(repo, pumice):
    repo.write("tax.py", "RATE = 19\n")
    pumice.json("remember", "Tax is 19%.", "--evidence", "tax.py", "RATE = 19")

    assert checked(pumice, base="HEAD") == ([], 0)


def test_a_base_that_cannot_be_found_never_passes(branch, pumice, tmp_path):
    branch.commit()
    on_main(branch, "money.py", "* 100", "* 1000")
    shallow = clone_of(branch, "--depth=1").root
    (tmp_path / "plain").mkdir()
    check = ("review", "--check", "--base")

    assert "git fetch --unshallow" in pumice.refusal("-C", shallow, *check, "origin/main")
    assert "git fetch --unshallow" in pumice.refusal("-C", shallow, *check, "HEAD~1")
    for ref in ("trunk", "", "--all", "main..change", "^main"):
        assert "has no commit" in pumice.refusal(*check, ref)
    assert "leave out --base" in pumice.refusal("-C", tmp_path / "plain", *check, "main")


def test_a_partial_clone_without_the_old_code_never_passes(branch, pumice):
    branch.edit("money.py", "* 100", "* 1000")
    branch.commit()
    partial = clone_of(branch, "--filter=blob:none").root
    pumice.json("-C", partial, "project", "set-id", pumice.json("project", "show")["id"])

    refusal = pumice.refusal("-C", partial, "review", "--check", "--base", "origin/main")

    assert "cannot read money.py" in refusal and "--filter" in refusal


def test_the_check_writes_nothing_and_loads_no_embeddings(branch, pumice_process, home, tmp_path):
    shutil.rmtree(home / "cache")
    branch.edit("money.py", "* 100", "* 1000")
    before = snapshot(tmp_path)

    done = pumice_process("review", "--check", "--base=main", env={"PYTHONPROFILEIMPORTTIME": "1"})

    assert done.status == 1 and "This change broke 1 memory." in done.out
    assert "numpy" not in done.err and "pygments" in done.err
    assert snapshot(tmp_path) == before


ODD_TITLE = "50%0A, a::b <b>[x](y)</b> ##[error]"
ODD_TEXT = "Rates:\n::notice::plain text\n```\n# Not a heading\n<img src=x>"


@pytest.fixture
def odd(shop, pumice):
    shop.write("a,b.py", "import os\nRATE = 19\n")
    shop.commit()
    pumice.json("remember", ODD_TEXT, "--title", ODD_TITLE, "--evidence", "a,b.py", "RATE = 19")
    shop.edit("a,b.py", "RATE = 19", "\nRATE = 20")


def test_github_gets_one_command_for_the_line_with_the_text_as_it_was(odd, pumice):
    done = pumice("review", "--check", "--base", "main", "--format", "github")

    error, summary = done.out.splitlines()
    listed, message = re.fullmatch("::error (.*?)::(.*)", error).groups()
    properties = dict(map(unquote, pair.split("=", 1)) for pair in listed.split(","))
    assert (done.status, done.err) == (1, "")
    assert properties == {"title": f"Memory: {ODD_TITLE}", "file": "a,b.py", "line": "3"}
    assert "\n  ::notice::plain text\n" in unquote(message) and "+RATE = 20" in message
    assert summary == "::notice title=Pumice::This change broke 1 memory."


def test_markdown_shows_the_text_as_it_was(odd, pumice):
    page = pyromark.html(pumice("review", "--base", "main", "--format", "markdown").out)

    assert re.findall(r"<(\w+)", page) == ["h2", "p", "h3", "pre", "code"]
    assert "50%0A, a::b &lt;b&gt;[x](y)&lt;/b&gt; ##[error]</h3>" in page
    assert "&lt;img src=x&gt;" in page and "+RATE = 20" in page


def note(text, quote="round(amount * 100)", more=""):
    return f'---\nevidence:\n  - "money.py: {quote}"\n{more}---\n{text}\n'


def annotated(pumice):
    out = pumice("review", "--base", "main", "--format", "github").out
    return sorted(re.findall(r"file=(.*),line=(\d+)::", out))


@pytest.fixture
def notes(shop):
    """On main, `.pumice/` has a memory that holds, one that does not, and one that is damaged."""
    shop.write(".pumice/cents.md", note(CENTS, more="key: unit\nvalue: cents\n"))
    shop.write(".pumice/labels.md", note(LABELS, "return str(cents)"))
    shop.write(".pumice/torn.md", "<<<<<<< HEAD\nOurs.\n=======\nTheirs.\n>>>>>>> other\n")
    shop.commit()
    shop.git("switch", "-qc", "change")
    return shop


def test_renaming_tagging_or_deleting_a_note_breaks_nothing(notes, pumice):
    assert checked(pumice) == ([], 2)
    notes.edit(".pumice/labels.md", "evidence:", "tags: [money]\nevidence:")
    notes.git("mv", ".pumice/labels.md", ".pumice/currency.md")
    notes.git("mv", ".pumice/torn.md", ".pumice/still-torn.md")
    notes.git("rm", "-q", ".pumice/cents.md")
    notes.edit("money.py", "* 100", "* 1000")

    assert checked(pumice) == ([], 2)
    notes.commit()
    assert checked(pumice) == ([], 2)


def test_a_note_that_is_added_or_edited_wrongly_is_annotated_itself(notes, pumice):
    notes.edit(".pumice/labels.md", "no currency", "a currency")
    notes.commit()
    notes.write(".pumice/tax.md", note("Tax is 19%.", "RATE = 19"))

    assert checked(pumice) == (["Labels have a currency.", "Tax is 19%."], 1)
    assert {(".pumice/labels.md", "3"), (".pumice/tax.md", "3")} <= set(annotated(pumice))


def test_a_note_whose_code_was_deleted_is_annotated_in_its_stead(notes, pumice):
    notes.git("rm", "-q", "money.py")

    assert annotated(pumice) == [(".pumice/cents.md", "3")]


def test_a_note_that_contradicts_another_breaks_both(notes, pumice):
    notes.write(".pumice/mills.md", note("Prices are mills.", more="key: unit\nvalue: mills\n"))

    assert checked(pumice) == ([CENTS, "Prices are mills."], 2)


def test_a_merge_conflict_fails_at_its_marker(notes, pumice):
    on_main(notes, ".pumice/cents.md", "integer", "whole")
    notes.edit(".pumice/cents.md", "integer", "exact")
    notes.commit()
    assert subprocess.run(["git", "merge", "main"], capture_output=True).returncode == 1

    assert pumice("review", "--check", "--base", "main").status == 1
    notes.commit()
    assert annotated(pumice) == [(".pumice/cents.md", "7")]


def test_the_check_needs_no_home(notes, pumice_process):
    notes.edit("money.py", "* 100", "* 1000")
    nowhere = str(notes.root / "money.py" / "home")

    done = pumice_process("review", "--check", "--base=main", env={"PUMICE_HOME": nowhere})

    assert (done.status, "This change broke 1 memory." in done.out) == (1, True)
    assert nowhere not in done.err


@pytest.mark.parametrize("remark", ["", "  # Who pays.\n    "])
def test_in_a_large_project_a_quote_is_still_followed_into_the_change(shop, pumice, remark):
    pumice.json("connect", "--repo")
    line = "limit = fetch_quota(tenant, region)"
    shop.write("large.py", "SIZE = 1\n" + "# Padding.\n" * 10_000)
    shop.write("old.py", f"{line}\n")
    shop.commit()
    pumice.json("remember", "Size is one.", "--evidence", "large.py", "SIZE = 1")
    pumice.json("remember", "Limits are quotas.", "--evidence", "old.py", line)
    pumice.json("remember", CENTS, *QUOTE)
    shop.write("old.py", f"# {line}\n")
    shop.write("new.py", line.replace("region", f"{remark}region") + "\n")
    shop.edit("money.py", "round", "int")
    shop.commit()

    shop.write("new.py", "limit = 5\n")

    assert checked(pumice) == (["Limits are quotas."], 1)
    assert "at least 1 more" in pumice("review", "--base", "main").out


def test_a_shallow_clone_never_passes_a_break_in_code_that_moved_before_it_begins(notes, pumice):
    notes.git("mv", "money.py", "prices.py")
    notes.commit()
    notes.commit()
    shallow = clone_of(notes, "--depth=1")
    assert checked(pumice, "-C", shallow.root, base="HEAD")[0] == []

    shallow.edit("prices.py", "* 100", "* 1000")

    assert pumice("-C", shallow.root, "review", "--check", "--base=HEAD").status == 1
