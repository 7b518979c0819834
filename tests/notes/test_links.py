import random

import pytest

from pumice.notes.links import link_targets, resolve_link, retargeted, without_link_targets


@pytest.mark.parametrize(
    ("markdown", "kept"),
    [
        ("See [[Note]] and [[Folder/Note#Heading|the label]].", "See [[]] and [[|the label]]."),
        ("é😀 ![[Plan.png|100]] [[#The `x` flag]]", "é😀 ![[|100]] [[]]"),
        ("a | b\n-|-\n[[Note\\|label]] | c", "a | b\n-|-\n[[|label]] | c"),
        ('é [a](My%20Note.md#Top "title") [b](<My Note.md>)', 'é [a]( "title") [b]()'),
        ("[![a](Plan.png)](Note(1).md) [](Note.md)", "[![a]()]() []()"),
        ("[`x](y)` z](Note.md)", "[`x](y)` z]()"),
    ],
)
def test_targets_in_the_vault_are_blanked(markdown, kept):
    assert without_link_targets(markdown) == kept


@pytest.mark.parametrize(
    "markdown",
    [
        "[a](https://example.com/a.md) [b](<mailto:a@example.com>) [c](//example.com) <x:y>",
        "`x[[1]]` and `calls[0](now)`",
        "```sh\n[[ -f a ]] && b[1](c)\n```",
        "\\[[Note]] [[never closed\n]] [[1, 2], [3, 4]] [a] (b)",
    ],
)
def test_what_a_rename_cannot_touch_is_kept(markdown):
    assert without_link_targets(markdown) == markdown


@pytest.mark.parametrize(
    ("target", "source", "expected"),
    [
        ("plan", "b/x.md", "Plan.md"),
        ("./Plan", "b/x.md", "b/Plan.md"),
        ("../a/Deep/Plan.md", "b/x.md", "a/Deep/Plan.md"),
        ("Deep/Plan", "long/x.md", "long/Deep/Plan.md"),
        ("Deep/Plan", "b/x.md", "a/Deep/Plan.md"),
        ("/Deep/Plan", "b/x.md", None),
        ("logo.png", "x.md", "logo.png"),
        ("Caf\xe9\xa0menu", "x.md", "b/Cafe\u0301 menu.md"),
    ],
)
def test_a_link_resolves_as_in_obsidian(target, source, expected):
    notes = ["Plan", "b/Plan", "a/Deep/Plan", "long/Deep/Plan", "logo.png", "b/Cafe\u0301 menu"]

    assert resolve_link(target, source, [*(f"{n}.md" for n in notes), "logo.png"]) == expected


def test_retargeting_changes_the_targets_and_nothing_else():
    pieces = [*"[]()<>|#!`\\\n é", "[[", "]]", "](", "[[a]]", "[x](a)", "a", "a", "\n\n", "    "]
    chance, changed = random.Random(1), 0
    for _ in range(3000):
        text = "".join(chance.choices(pieces, k=chance.randint(1, 10)))

        moved = retargeted(text, lambda target: "z" if target == "a" else target)

        changed += moved != text
        assert moved.replace("z", "a") == text
        assert "a" not in link_targets(moved), text
        assert without_link_targets(moved) == without_link_targets(text), text
    assert changed > 500
