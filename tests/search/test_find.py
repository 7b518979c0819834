import json
import os
import sys

import pytest

from pumice import Vault
from pumice.cli.main import run
from pumice.errors import NotFound
from pumice.ranking.excerpts import EXCERPT_CHARACTERS

PASSWORD = "correct-horse-9Battery"
FILLER = "Nothing of note happened on this day at the depot. " * 60


def test_the_title_is_the_property_else_the_leading_heading_else_the_name(notes):
    notes.write("a.md", "---\ntitle: Stated\n---\n# Heading\nwalrus")
    notes.write("b.md", "%% draft %%\n\n# Heading\nwalrus")
    notes.write("Named.md", "walrus\n\n# Later")

    titles = {result.path: result.title for result in notes.search("walrus").results}

    assert titles == {"a.md": "Stated", "b.md": "Heading", "Named.md": "Named"}


def test_the_file_name_is_searchable_beside_a_title(notes):
    notes.write("Walrus.md", "# Tusks\nLong ones.")

    assert notes.paths("walrus") == ["Walrus.md"]


@pytest.mark.parametrize(
    ("text", "query", "word"),
    [
        (f"{FILLER}The barcodes failed. {FILLER}", "barcode", "barcodes"),
        (f"{FILLER}Le dépôt sécurisé. {FILLER}", "securise", "sécurisé"),
        ("今天开会讨论" * 70 + "缓存" + "今天开会讨论" * 70, "缓存", "缓存"),
    ],
    ids=["stemmed", "accented", "unspaced"],
)
def test_the_excerpt_is_bounded_and_holds_the_match(notes, text, query, word):
    notes.write("Log.md", text)

    [result] = notes.search(query).results

    assert word in result.excerpt
    assert len(result.excerpt) <= EXCERPT_CHARACTERS + 2


def test_an_excerpt_shows_an_address_only_when_that_is_the_match(notes):
    text = "See [the walrus](https://example.com/narwhal)."
    notes.write("a.md", text)

    assert notes.search("walrus").results[0].excerpt == "See the walrus."
    assert notes.search("narwhal").results[0].excerpt == text


def test_tags_and_dates_narrow_a_search(notes):
    notes.write("a.md", "---\ntags: [work/ops]\ndate: 2026-03-01\n---\nwalrus")
    notes.write("2026/04/02/b.md", "walrus #work")
    notes.write("c.md", "walrus `x #work`")

    assert sorted(notes.paths("walrus", tags="work")) == ["2026/04/02/b.md", "a.md"]
    assert notes.paths("walrus", since="2026-04-01") == ["2026/04/02/b.md"]
    assert notes.paths("", until="2026-03-31") == ["a.md"]


def test_comments_and_credentials_reach_neither_the_index_nor_the_output(notes, home):
    url = f"postgres://app:{PASSWORD}@db.example.com/app"
    notes.write("a.md", f"---\ntitle: {url}\n---\nwalrus %% narwhal %% <!-- beluga --> {url}")

    shown = repr((notes.search("walrus"), notes.read("a.md"))).encode()
    stored = b"".join(file.read_bytes() for file in (home / "cache" / "notes").iterdir())

    assert b"walrus" in shown and b"walrus" in stored
    for word in (b"narwhal", b"beluga", b"horse"):
        assert word not in shown + stored


def test_the_values_of_other_properties_are_found_but_not_their_secrets(notes, home):
    properties = f"genre: [nonsense verse]\nseen: true\ndb_password: {PASSWORD}\n"
    notes.write("a.md", f"---\n{properties}---\nThe time has come.")
    notes.write("b.md", "---\npumice: 1\nprivate: nonsense\n---\nA page of ours.")

    assert notes.paths("nonsense") == ["a.md"]
    assert notes.paths("genre") == notes.paths("true") == []
    assert b"horse" not in b"".join(f.read_bytes() for f in (home / "cache" / "notes").iterdir())


def test_the_id_in_a_name_is_found_but_means_nothing(notes):
    notes.write("capture--zanzbar9znzb.md", "# Became a memory\n")

    assert notes.paths("zanzbar9znzb") == ["capture--zanzbar9znzb.md"]
    assert notes.paths("Zanzibar") == []


def test_the_excerpt_shows_an_operator(notes):
    notes.write("a.md", f"{FILLER} Prefer `??` here. {FILLER}")

    assert "`??`" in notes.search("??").results[0].excerpt


def test_a_conflict_copy_is_reported_and_follows_its_original(notes):
    copy = "Plan.sync-conflict-20260101-090000-ABCDEFG.md"
    notes.write("Plan.md", f"{FILLER} walrus")
    notes.write(copy, "walrus walrus narwhal")

    assert notes.paths("walrus") == ["Plan.md", copy]
    assert notes.paths("walrus", limit=1) == ["Plan.md"]
    assert notes.paths("narwhal")[0] in ("Plan.md", copy)
    assert [line.partition(":")[0] for line in notes.search("walrus").diagnostics] == [copy]


def test_invalid_properties_are_named_and_the_text_is_found(notes):
    notes.write("a.md", "---\ntitle: a: b\n---\nwalrus")

    found = notes.search("walrus")

    assert [result.path for result in found.results] == ["a.md"]
    assert found.diagnostics[0].startswith("a.md: The properties have invalid YAML")


@pytest.mark.skipif(sys.platform != "linux", reason="Needs FIFOs and names in any bytes")
def test_odd_files_do_not_stop_a_scan(notes, tmp_path):
    odd = os.fsdecode(b"caf\xe9.md")
    notes.write(odd, "walrus")
    notes.write("huge.md", b"walrus " * 1_600_000)
    os.mkfifo(notes.root / "pipe.md")
    (tmp_path / "outside.md").write_bytes(b"walrus")
    (notes.root / "link.md").symlink_to(tmp_path / "outside.md")
    (notes.root / "loop").symlink_to(tmp_path)

    found = notes.search("walrus")

    assert [result.path for result in found.results] == [odd]
    assert found.diagnostics == ["huge.md: It is over the limit of 10 MiB."]
    assert notes.read(odd).text == "walrus"


def test_a_missing_folder_is_an_error(tmp_path):
    with pytest.raises(NotFound, match="no folder"):
        Vault(tmp_path / "gone").search("walrus")


def test_the_commands_answer_in_json(notes, capsys):
    notes.write("a.md", "# Walrus\nTusks.")
    place = ["-C", str(notes.root.parent), "--vault", "notes", "--json"]

    assert run(["search", "walrus", "--explain", *place]) == 0
    [result] = json.loads(capsys.readouterr().out)["results"]
    assert run(["read", result["path"], *place]) == 0

    assert json.loads(capsys.readouterr().out)["text"] == "# Walrus\nTusks."
    assert result["score"] == pytest.approx(sum(result["signals"].values()), abs=0.001)
