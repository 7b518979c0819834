import random
import unicodedata

import pytest

from pumice.notes.names import original_name, slug


@pytest.mark.parametrize(
    ("title", "expected"),
    [
        ("Don't -- use [[a|b]]: snake_case/#1?", "dont-use-a-b-snake-case-1"),
        ("Cafe\u0301 ПРИВЕТ", "café-привет"),
        ("हिन्दी में 金额用整数", "हिन्दी-में-金额用整数"),
        ("Ship ❤️ it 1️⃣ 👩‍💻", "ship-it-1"),
        ("🎉 ...", "note"),
        ("CON.", "con-note"),
        ("com¹", "com¹-note"),
    ],
)
def test_a_slug_keeps_the_words_of_any_script(title, expected):
    assert slug(title) == expected


@pytest.mark.parametrize(
    ("title", "limit", "expected"),
    [
        ("money is integer cents", 16, "money-is-integer"),
        ("money is integer cents", 15, "money-is"),
        ("API " + "金" * 60, 48, "api-" + "金" * 32),
        ("किकिकि", 5, "किकि"),
        ("aux variables", 8, "aux-note"),
        ("console", 3, "co"),
    ],
)
def test_a_long_slug_is_cut_where_it_still_reads(title, limit, expected):
    assert slug(title, limit) == expected


def test_every_slug_is_short_and_safe():
    unsafe = '*"\\/<>:|?#^[]%. \n\x00\udc80😀'
    pieces = [*unsafe, *"-aZİẞǰJ金𠀀कि\u0301\u030c\u200d\u1100\u1161", "nul"]
    generator = random.Random(1)
    for _ in range(2000):
        title = "".join(generator.choices(pieces, k=generator.randint(0, 120)))
        limit = generator.randint(1, 80)

        name = slug(title, limit)

        assert 0 < len(name) <= limit and len(name.encode()) <= 100
        assert name == unicodedata.normalize("NFC", name.lower()) != "nul"
        assert all(name.split("-")) and not set(name) & set(unsafe)


@pytest.mark.parametrize(
    "suffix",
    [
        ".sync-conflict-20270102-093000-ABCDEF7",
        " (Conflicted copy)",
        " (Conflicted copy Phone (2) 202701020930)",
        " (Laptop's conflicted copy 2027-01-02)",
        " (Laptop's conflicted copy 2027-01-02 (1))",
        " (conflicted copy 2027-01-02 093000)",
        "-DESKTOP-ABC123",
        "-LAPTOP-4F7K2Q9X-2",
        "-DESKTOP-ABC123.sync-conflict-20270102-093000-ABCDEF7",
    ],
)
def test_a_conflict_copy_is_traced_to_its_original(suffix):
    assert original_name(f"Note (v1.2){suffix}.md") == "Note (v1.2).md"


@pytest.mark.parametrize(
    "name", ["Note 2.md", "Note (1).md", "my-desktop-layout.md", "Sync (a conflicted copy bug).md"]
)
def test_a_name_that_a_person_might_choose_is_kept(name):
    assert original_name(name) == name
