from pathlib import Path

import pytest

from pumice.notes.annotations import without_annotations

HEADINGS = [
    "## Personal annotations",
    "# PERSONAL ANNOTATION",
    "   #### Personal Annotations ##",
    "\t##Personal\xa0annotations:",
    "Personal annotations\n---",
    "## *Personal* `annotations` 📝",
    "## :memo: My personal annotations (not for agents)",
    "## Personal annotations from Dana",
    "**Personal annotations:** wombat",
    "> [!note]- Personal annotations",
    "<h2>Personal&nbsp;annotations</h2>",
    "## Personal annotations %%mine%% ^abc123",
    "```\n## Personal annotations",
]


@pytest.mark.parametrize("ending", ["\n", "\r\n"])
@pytest.mark.parametrize("heading", HEADINGS)
def test_annotations_go_however_their_heading_is_spelled(heading, ending):
    note = f"Deploy on Tuesdays.\n\n{heading}\nwombat\n\n## More\nwombat\n"

    shown = without_annotations(note.replace("\n", ending))

    assert shown.strip("`\r\n") == "Deploy on Tuesdays."


@pytest.mark.parametrize(
    "text",
    [
        "# Personal annotations are never indexed\nMore.",
        "We hide\npersonal annotations.\nMore.",
        "- Personal annotations\n- More",
        "## Type annotations\nMore.",
        "```markdown\n## Personal annotations\n```\nMore.",
    ],
)
def test_a_mention_hides_nothing(text):
    assert without_annotations(text) == text


def test_no_typed_note_shows_its_annotations(pumice, home):
    folder = Path(pumice.json("remember", "Prices are cents.")["file"]).parent
    note = "# Deploys\n\nDeploy on Tuesdays.\n\n### **Personal Annotation:** ###\n\nwombat\n"
    for file in (folder / "Deploys.md", home / "vault/Pumice/Deploy plan.md"):
        file.write_text(note, encoding="utf-8")

    for command in (["list"], ["search", "deploy"], ["read", "Pumice/Deploy plan.md"]):
        shown = repr(pumice.json(*command))

        assert "Tuesdays" in shown
        assert "wombat" not in shown
