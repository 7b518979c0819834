import pytest

from pumice.errors import InvalidInput, NotFound

GUIDE = """\
# Linux
## Setup
apt
```
# Not a heading
```
### Détails ##
more
## Use
run

Windows
=======
## Setup
choco
## Setup
scoop
"""


@pytest.mark.parametrize(
    ("section", "text"),
    [
        ("linux#setup", "## Setup\napt\n```\n# Not a heading\n```\n### Détails ##\nmore"),
        ("### détails", "### Détails ##\nmore"),
        ("Use", "## Use\nrun"),
        ("Windows#Setup (2)", "## Setup\nscoop"),
    ],
)
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_a_section_runs_to_the_next_heading_of_its_level(notes, section, text, newline):
    notes.write("Guide.md", GUIDE.replace("\n", newline))

    assert notes.read("Guide.md", section).text == text
    assert notes.read(f"[[guide#{section}]]").text == text


def test_a_missing_or_ambiguous_heading_lists_the_choices(notes):
    notes.write("Guide.md", GUIDE)

    with pytest.raises(NotFound, match="'Linux', 'Linux#Setup', 'Détails', 'Use'"):
        notes.read("Guide.md", "Not a heading")
    with pytest.raises(InvalidInput, match=r"'Linux#Setup', 'Windows#Setup \(1\)'"):
        notes.read("Guide.md", "Setup")


def test_a_long_note_comes_in_bounded_parts_that_add_up(notes):
    text = "\n".join(f"行 {number} 😀" for number in range(200))
    notes.write("Long.md", text)
    parts, offset = [], 0
    while offset is not None:
        reading = notes.read("Long.md", offset=offset, budget=300)
        parts.append(reading.text)
        offset = reading.next_offset

    assert "".join(parts) == text
    assert max(len(part.encode()) for part in parts) <= 300


@pytest.mark.parametrize(
    ("link", "target"),
    [
        ("[[Plan]]", "Plan.md"),
        ("![[note#Part|label]]", "Work/Deep/Note.md"),
        ("| [[A/Note\\|label]] |", "A/Note.md"),
        ("[[./Plan]]", "Work/Plan.md"),
        ("[x](../A/My%20Note.md#part)", "A/My Note.md"),
        ("[x](<My Note.md>)", "A/My Note.md"),
        ("[[v1.2]]", "A/v1.2.md"),
        ("[[/Note]] [[Alias]] `[[Plan]]` %% [[Plan]] %% [x](https://example.com/Plan.md)", None),
    ],
)
def test_links_and_backlinks_resolve_as_in_obsidian(notes, link, target):
    others = ["Plan", "Work/Plan", "Work/Deep/Note", "A/Note", "A/My Note", "A/v1.2"]
    files = [f"{name}.md" for name in others]
    for file in files:
        notes.write(file, "---\naliases: [Alias]\n---\n")
    notes.write("Work/Source.md", link)
    expected = [target] if target else []

    assert notes.read("Work/Source.md").links == expected
    assert [file for file in files if notes.read(file).backlinks] == expected
