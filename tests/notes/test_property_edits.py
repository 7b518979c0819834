import random

import pytest

from pumice.errors import InvalidNote
from pumice.notes.frontmatter import read_properties, split_note
from pumice.notes.property_edits import with_properties

OTHERS = [
    "zip: 01234\n",
    "\n",
    "# status: in a comment\n",
    "k: v\n  # indented\n",
    "'quoted key': \"a # b\"   # why\n",
    "day: 2027-02-30\n",
    "flow: [é, 😀,\n  b]\n",
    "text: |\n  status: in a text\n\n  # no comment\n",
    "nested:\n  status: inner\n",
    "list:\n- a\n\n- b\n",
    "-dashed: no\n",
    "status_note: x\n",
]
OLD = [
    "status: a\n",
    '"status" : "a # b"\n',
    "status:\n",
    "status: >-\n  a\n\n  b\n",
    "status:\n- a\n",
]


@pytest.mark.parametrize(
    ("before", "value", "after"),
    [
        ("a: old  # until March\n", "new", "a: new  # until March\n"),
        ("a: # none yet\n", "new", "a: new # none yet\n"),
        ("a: 'é # x' # y\n", "new", "a: new # y\n"),
        ("a: [x]  # mine\n", ["z"], "a:\n  - x  # mine\n  - z\n"),
        (
            "a: # all\n  - v # first\n  # between\n  - w\n",
            ["z"],
            "a: # all\n  - v # first\n  # between\n  - w\n  - z\n",
        ),
        ("", "new", "a: new\n"),
    ],
)
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_a_changed_property_keeps_its_comments(before, value, after, newline):
    def note(block):
        return f"---\n{block}---\nText\n".replace("\n", newline)

    assert with_properties(note(before), {"a": value}, []) == note(after)


def test_setting_or_dropping_a_property_keeps_every_other_byte():
    chance = random.Random(1)
    for _ in range(500):
        others, at = chance.sample(OTHERS, 5), chance.randrange(6)
        head = chance.choice(["", "\ufeff"]) + "---\n" + "".join(others[:at])
        tail = "".join(others[at:]) + chance.choice(["---", "--- \nstatus: a\n---\n"])
        old, new, newline = chance.choice(OLD), "status: done\n", chance.choice(["\n", "\r\n"])
        note, changed, dropped = ((head + s + tail).replace("\n", newline) for s in (old, new, ""))

        assert with_properties(note, {"status": "done"}, []) == changed
        assert with_properties(note, {}, ["status"]) == dropped


def properties_of(note):
    try:
        return read_properties(split_note(note)[0] or "")
    except InvalidNote:
        return None


def test_any_block_is_read_or_refused_and_an_edit_is_exact_or_not_made():
    pieces = [
        *"a:-[]{},&*!|>'\"#?%\n\n \t\\\r\x85\ufeff\0é😀",
        ": ",
        "\n  ",
        "\na: ",
        "\nb: ",
        " #",
    ]
    pieces += ["\\U99999999", "\\ud800", "...", "---", "!%ff ", "!<%ED%A0%80> ", "\n- "]
    chance, made = random.Random(2), 0
    for _ in range(5000):
        block = chance.choice(["", "a: ", "b: "]) + "".join(
            chance.choices(pieces, k=chance.randint(1, 7))
        )
        note = f"---\n{block}\n---\nText"
        before, edited = properties_of(note), with_properties(note, {"a": "new"}, [])

        if edited != note:
            made += 1
            assert properties_of(edited) == before | {"a": "new"}, block
            assert split_note(edited)[1] == split_note(note)[1]
    assert made > 500
