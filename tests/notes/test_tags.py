import pytest

from pumice.notes.tags import inline_tags


@pytest.mark.parametrize(
    ("markdown", "tags"),
    [
        ("#a and #work/ops, #a #y1984 #缓存。", ["a", "work/ops", "y1984", "缓存"]),
        ("# Heading\n## Two\nC# #1984 page#part \\#escaped", []),
        ("`a #code`\n\n```\n#include\n```\n\n    #indented\n\n#real", ["real"]),
    ],
)
def test_only_what_obsidian_takes_for_a_tag_is_one(markdown, tags):
    assert inline_tags(markdown) == tags
