import pytest

from pumice.notes.links import without_link_targets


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
