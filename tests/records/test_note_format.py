import random
import re
from pathlib import Path

import pytest
import yaml
from memory_support import reasons, served
from support import edit

from pumice.notes.marked import END, START
from pumice.records.drafts import Draft, admit_draft
from pumice.records.format import read_record, render
from pumice.records.memory_text import sealed
from pumice.records.model import Mark, Revision

TEXT = "Money is integer cents."
ID = "k3v9x2m7q4ta"
PIECES = [
    *(START, END, "<<<<<<< ours", "=======", ">>>>>>> theirs", "|||||||", "%%", "<!--", "-->"),
    *("\\", "\\\\", "`", "```", "~~~", "---", "# ", "## Personal annotations", "> ", "- ", "    "),
    *("\n", "\n", "\n", "\n", "\n\n", "\r\n", " ", "\t", "\u00a0", "\ufeff", "\u2028", "\x0c"),
    *("[[a|b]]", "[a](b.md)", "<div>", "%", "<", "!--", "word", "no", "1.10", ": ", "'", '"', "é"),
    *("e\u0301", "金額", "🙂", "&a", "*a", "!!str", "{{date}}", "pumice: 1", "#", "\x1b"),
]


def test_any_text_is_read_back_as_it_was_written():
    rng = random.Random(2)

    def text(most):
        return "".join(rng.choices(PIECES, k=rng.randint(1, most)))

    for _ in range(1500):
        draft, _ = admit_draft(Draft(f"{text(14)}{rng.choice(PIECES)}\n.", f"{text(4)}."))
        more, _ = admit_draft(Draft(tags=[text(3)], key=text(3), value=text(3)))
        revision = Revision(ID, ID, "shop", draft.title, draft.body, tags=tuple(more.tags))
        revision = sealed(revision._replace(key=more.key, value=more.value))

        assert read_record("note.md", render(revision), "shop") == revision


@pytest.mark.parametrize("lead", ["", " ", "\u00a0", "\ufeff", "\\", "\x0c"])
@pytest.mark.parametrize("line", [START, END, "<<<<<<< ours", ">>>>>>> theirs"])
def test_markers_in_a_code_block_stay_text(lead, line):
    revision = sealed(Revision(ID, ID, "shop", "Title", f"See:\n```\n{lead}{line}\n```"))

    assert read_record("note.md", render(revision), "shop") == revision


def test_a_mark_is_read_back_as_it_was_written():
    mark = Mark(ID, ID, "shop", "confirm", "2027-01-02T09:30:00Z", (ID,), anchors=("a.py s1:00",))

    assert read_record("mark.md", render(mark), "shop") == mark


def test_scalars_stay_text_without_their_quotes(memory):
    scalars = ["no", "1.10", "01234", "12:30"]
    saved = memory.remember(TEXT, title="no", tags=scalars, key="01234", value="1.10")
    edit(saved.file, '"', "")

    [hit] = memory.list().results

    assert (hit.title, hit.tags, hit.key, hit.value) == ("no", scalars, "01234", "1.10")


def as_obsidian_rewrites_it(text):
    _, block, body = text.split("---\n", 2)
    properties = yaml.load(block, yaml.BaseLoader) | {"aliases": ["Cents"], "cssclasses": None}
    return f"---\n{yaml.safe_dump(properties, width=20, default_flow_style=None)}---\n{body}"


@pytest.mark.parametrize(
    "resave",
    [
        lambda text: "\ufeff" + text.replace("\n", "\r\n"),
        lambda text: text.replace("kind:", "tags: [billing]\naliases:\n  - Cents\nkind:"),
        lambda text: text + "\nA private aside.\n",
        lambda text: text.replace(f"{TEXT}\n{END}", f"{TEXT} %%an aside%%<!-- too -->\n{END}"),
        as_obsidian_rewrites_it,
    ],
)
def test_a_note_saved_by_other_tools_and_renamed_is_the_same_revision(memory, resave):
    saved = memory.remember(TEXT, anchors="money.py::to_cents")
    file = Path(saved.file)
    original = file.read_bytes()
    file.with_name("Cents.md").write_bytes(resave(original.decode()).encode())
    file.unlink()

    [hit] = memory.recall("cents").results

    assert (hit.id, hit.body, hit.freshness) == (saved.id, TEXT, "anchored")
    assert served(memory, "aside") == []
    file.write_bytes(original)
    assert served(memory) == [TEXT]


@pytest.mark.parametrize(
    "spoil",
    [
        lambda data: data.replace(b"status: active", b"status: retired\nstatus: active"),
        lambda data: data.replace(b"kind: decision", b"kind: &k decision"),
        lambda data: data.replace(b"kind: decision", b"kind: !!str decision"),
        lambda data: data.replace(b"pumice: 1", b"pumice: 2"),
        lambda data: data.replace(b"money.py", b"../money.py"),
        lambda data: data.replace(END.encode(), b""),
        lambda data: re.sub(b"title: .*", b"title: " + b"x" * 161, data),
        lambda data: data + b"<<<<<<< ours\na\n=======\nb\n>>>>>>> theirs\n",
        lambda data: data + b"x" * 65_536,
        lambda data: data + b"\xff",
        lambda data: b"",
    ],
)
def test_damage_withholds_one_memory_until_the_file_is_mended(memory, spoil):
    file = Path(memory.remember(TEXT, anchors="money.py").file)
    memory.remember("Deploy on Tuesdays.")
    original = file.read_bytes()
    file.write_bytes(spoil(original))

    assert (served(memory), reasons(memory)) == (["Deploy on Tuesdays."], ["damaged"])
    assert str(file) in memory.status().diagnostics[0]
    file.write_bytes(original)
    assert len(served(memory)) == 2


def test_a_damaged_memory_can_be_revised(memory):
    saved = memory.remember(TEXT)
    Path(saved.file).write_bytes(b"\xff")

    memory.revise(saved.id, "Money is a Decimal.")

    assert (served(memory), reasons(memory)) == (["Money is a Decimal."], [])


@pytest.mark.parametrize("title", ["CON", 'a/b\\c:d*e?"f<g>|#^[x].', "金額は整数", "🙂", ".."])
def test_file_names_are_safe_everywhere(memory, title):
    name = Path(memory.remember(TEXT, title=title).file).name

    assert re.fullmatch(r"\w[\w-]*--[a-z0-9]{12}-[a-z0-9]{12}\.md", name)
    assert memory.list().results[0].title == title


def test_a_hidden_element_is_guidance_only_if_it_was_saved_as_such():
    revision = sealed(Revision(ID, ID, "shop", "Spinners", "Wrap it: <div hidden>spinner</div>"))
    as_first_released = render(revision).replace(b"<\\div", b"<div")
    edited = as_first_released.replace(b">spinner<", b">an aside<")

    assert read_record("note.md", as_first_released, "shop") == revision
    assert read_record("note.md", edited, "shop").body == "Wrap it:"
