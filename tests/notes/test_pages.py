import pytest

from pumice.notes.hidden import visible_text
from pumice.notes.links import link_targets, resolve_link
from pumice.notes.pages import PageEdited, inline_text, link, new_page, refreshed

HEAD = "---\ntype: project\n---\n# Shop\n"
OLD = "## Memories\n- [[Pumice/Memories/cents|Cents]]"
NEW = "## Memories\n- [[Pumice/Memories/euros|Euros]]"
AWKWARD = ["a]] [[b|c", "%%%hidden", "<!-- gone", "`tick", "back\\", "[x](y.md)", "one\ntwo"]


@pytest.mark.parametrize("bom", ["", "\ufeff"])
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_a_refresh_keeps_every_byte_outside_the_block(bom, newline):
    def page(content):
        return bom + new_page(HEAD + "Above.  \n", content).replace("\n", newline) + "Mine\r\n\t\n"

    assert refreshed(page(OLD), NEW, "shop.md") == page(NEW)
    assert refreshed(page(OLD), OLD, "shop.md") == page(OLD)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("Cents]]", "Cents]] and my words"),
        ("|Cents", "|Pennies"),
        ("<!-- pumice:generated end -->", ""),
        ("## Human notes", "<!-- pumice:generated end -->"),
    ],
)
def test_an_edited_block_is_refused(old, new):
    with pytest.raises(PageEdited, match=r"shop\.md"):
        refreshed(new_page(HEAD, OLD).replace(old, new), NEW, "shop.md")


def test_a_link_that_obsidian_rewrote_is_no_edit():
    shortened = new_page(HEAD, OLD).replace("Pumice/Memories/cents", "cents")
    renamed = new_page(HEAD, OLD).replace("Pumice/Memories/cents", "Money")

    assert refreshed(shortened, OLD, "shop.md") == shortened
    assert refreshed(renamed, OLD, "shop.md") == new_page(HEAD, OLD)


def test_a_page_without_a_block_gains_one():
    assert refreshed(f"{HEAD}\n## Human notes\n", OLD, "shop.md") == new_page(HEAD, OLD)
    assert refreshed("Mine", OLD, "shop.md").startswith("Mine\n\n<!-- pumice:generated ")


@pytest.mark.parametrize("text", AWKWARD)
def test_users_text_makes_no_link_and_hides_nothing(text):
    lines = f"- {link('A/b.md', text)} {inline_text(text)}\n- {link('A/c.md', text)}"

    assert link_targets(lines) == ["A/b", "A/c"]
    assert visible_text(lines) == lines
    assert lines.count("\n") == 1


@pytest.mark.parametrize("name", ["v1.2", "a [b]", "c#", "100%% sure", "x.md", "é `y"])
def test_a_link_resolves_whatever_the_note_is_called(name):
    path = f"Pumice/{name}.md"
    [target] = link_targets(link(path, "Label"))

    assert resolve_link(target, "Pumice/Projects/shop.md", [path]) == path
