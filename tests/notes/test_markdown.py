import pytest

from pumice.notes.markdown import first_heading, has_merge_markers, one_line


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("a\n<<<<<<< HEAD\nb\n=======\nc\n>>>>>>> topic\n", True),
        ("\ufeff<<<<<<<\r\nb\r\n", True),
        ("half resolved\n>>>>>>> topic", True),
        ("Heading\n=======\n", False),
        ("Look for <<<<<<< HEAD\n>>>>>>>>>>>>\n", False),
    ],
)
def test_merge_markers_count_only_as_git_writes_them(text, expected):
    assert has_merge_markers(text) is expected


@pytest.mark.parametrize(
    ("markdown", "expected"),
    [
        ("# Title\n\nBody", ("Title", "\nBody")),
        ("\r\n \r\n#  Title ## \r\nBody", ("Title", "Body")),
        ("# Use C#", ("Use C#", "")),
    ],
)
def test_a_leading_heading_is_taken_off(markdown, expected):
    assert first_heading(markdown) == expected


@pytest.mark.parametrize("markdown", ["", "#tag", "## Section", "Body\n# Late", "    # code"])
def test_anything_else_is_not_a_title(markdown):
    assert first_heading(markdown) == ("", markdown)


def test_one_line_has_single_spaces():
    assert one_line(" a\r\n\tb\u2028c  ") == "a b c"
