import json
import math
import random
import subprocess
import sys

import pytest
import yaml

from pumice.errors import InvalidInput, InvalidNote
from pumice.notes.frontmatter import list_of, read_properties, split_note, text_of, write_properties


@pytest.mark.parametrize(
    ("text", "block", "body"),
    [
        ("---\na: 1\n---\nBody\n", "a: 1\n", "Body\n"),
        ("\ufeff---\r\na: 1\r\n---\r\nBody\r\n", "a: 1\r\n", "Body\r\n"),
        ("--- \t\na: 1\n---  \n\nBody", "a: 1\n", "\nBody"),
        ("---\n---\nBody", "", "Body"),
        ("---\na: 1\n---", "a: 1\n", ""),
        ("---\na: |\n  ---\n---\nOne\n---\nTwo", "a: |\n  ---\n", "One\n---\nTwo"),
        ("\ufeffBody", None, "Body"),
    ],
)
def test_a_note_splits_at_its_fences(text, block, body):
    assert split_note(text) == (block, body)


@pytest.mark.parametrize("text", ["", "---", "---\na: 1\n", "\n---\na: 1\n---\n", "----\n---\n"])
def test_a_note_without_both_fences_is_all_body(text):
    assert split_note(text) == (None, text)


@pytest.mark.parametrize("scalar", ["no", "1.10", "01234", "12:30", "0123e4", "2027-02-30", "😀"])
def test_every_scalar_stays_text(scalar):
    block = f"a: {scalar}\r\nb:\r\n  - {scalar}\r\n"

    assert read_properties(block) == {"a": scalar, "b": [scalar]}


def test_only_an_unquoted_null_is_empty():
    assert read_properties("a:\nb: ~\nc: null\nd: 'null'") == {
        "a": "",
        "b": "",
        "c": "",
        "d": "null",
    }


def test_json_between_the_fences_is_read():
    block = json.dumps({"a": "😀 \\ud83d\\ude00", "b": [1, None], "c": {"d": True}}, indent="\t")

    assert read_properties(block) == {"a": "😀 \\ud83d\\ude00", "b": ["1", ""], "c": {"d": "true"}}


@pytest.mark.parametrize("block", ["", "\n", "# a comment\n"])
def test_an_empty_block_has_no_properties(block):
    assert read_properties(block) == {}


@pytest.mark.parametrize(
    "block", ["Some prose.\n", "- a\n- b\n", "`code` first\n", "**Bold** text\n", "[a](b.md) c\n"]
)
def test_prose_after_a_horizontal_rule_is_not_properties(block):
    assert read_properties(block) is None


@pytest.mark.parametrize(
    ("block", "cause", "line"),
    [
        ("a: 1\nb: c: d\n", "invalid YAML", 3),
        ('a: "é\nb: 2\nc: 3\n', "invalid YAML", 2),
        ("pumice 1\ntype: memory\n", "invalid YAML", 3),
        ("a: 1\nb: 2\n'a': 3\n", "duplicate key 'a'", 4),
        ("a:\n  b: 1\n  b: 2\n", "duplicate key 'b'", 4),
        ("a: &x [1]\n", "anchor", 2),
        ("a: 1\n&x b: 1\n", "anchor", 3),
        ("a: *x\n", "alias", 2),
        ("a: !!str 1\n", "tag", 2),
        ("!!map\na: 1\n", "tag", 2),
        ("created: {{date}}\n", "key that is not text", 2),
        ("a: 1\n--- \nb: 2\n", "second YAML document", 4),
        ("a: é\nb: \x00\n", "character", 3),
        ("a: \udc80\n", "character", 2),
        ("a: " + "[" * 20 + "]" * 20, "more than 20 deep", 2),
        pytest.param("a: " + "[" * 1_000_000, "nest", 2, id="a million brackets"),
    ],
)
def test_a_refusal_names_its_cause_and_the_line_of_the_note(block, cause, line):
    with pytest.raises(InvalidNote, match=rf"{cause}.* on line {line}\."):
        read_properties(block)


def test_twenty_levels_are_allowed():
    assert "a" in read_properties("a: " + "[" * 19 + "]" * 19)


@pytest.mark.parametrize("block", ["b: 1", "a:", "a: ''", "a: []", "a:\n  -\n"])
def test_absent_null_and_empty_are_alike(block):
    properties = read_properties(block)

    assert (text_of(properties, "a"), list_of(properties, "a")) == ("", [])


@pytest.mark.parametrize("value", ["x", ["x"]])
def test_a_scalar_and_a_list_of_one_are_alike(value):
    assert (text_of({"a": value}, "a"), list_of({"a": value}, "a")) == ("x", ["x"])


@pytest.mark.parametrize(
    ("read", "value"), [(text_of, ["x", "y"]), (text_of, {"x": "y"}), (list_of, [["x"]])]
)
def test_other_shapes_are_refused_by_name(read, value):
    with pytest.raises(InvalidNote, match="'tags'"):
        read({"tags": value}, "tags")


def test_properties_are_written_as_obsidian_lays_them_out():
    properties = {
        "pumice": 1,
        "id": "0123e4",
        "digest": "71c9e04ab2d35f86",
        "title": "Don't round, ever",
        "created": "2027-01-02T09:30:00Z",
        "expires": "2027-02-30",
        "author": "",
        "tags": [],
        "pinned": False,
        "anchors": ["src/auth.ts::verify s1:5be1", "0o17", "1e3"],
    }

    assert write_properties(properties) == (
        '---\npumice: 1\nid: "0123e4"\ndigest: 71c9e04ab2d35f86\ntitle: Don\'t round, ever\n'
        'created: 2027-01-02T09:30:00Z\nexpires: "2027-02-30"\npinned: false\n'
        'anchors:\n  - src/auth.ts::verify s1:5be1\n  - "0o17"\n  - "1e3"\n---\n'
    )


@pytest.mark.parametrize("number", [0, -3, True, 0.5, 1e20, 1.5e-9, -math.inf])
def test_a_number_is_read_back_as_that_number(number):
    block, _ = split_note(write_properties({"a": number}))

    assert repr(yaml.safe_load(block)["a"]) == repr(number)


def test_any_text_survives_writing_and_reading():
    pieces = [
        *"01789_.:eE+-xob ~#&*!|>'\"%@`,[]{}?=\\/\n\r\t\x00\x1b\x7f\x85\xa0\u2028\ufeff\uffffé😀",
        *["no", "On", "null", "<<", "---", "...", ".inf", "2027-1-2 3:04:05", "\U000e0041", "a"],
    ]
    generator = random.Random(1)
    for _ in range(3000):
        text = "".join(generator.choices(pieces, k=generator.randint(1, 5)))
        properties = {text: text, "list": [text, ""]}

        block, body = split_note(write_properties(properties))

        assert (read_properties(block), yaml.safe_load(block), body) == (properties, properties, "")


def test_half_a_surrogate_pair_is_refused_rather_than_written():
    with pytest.raises(InvalidInput, match="DC80"):
        write_properties({"title": "caf\udc80"})


def test_no_parser_is_loaded_without_work_for_it():
    script = """
import sys
from pumice.notes import frontmatter, hidden, links
_, body = frontmatter.split_note(frontmatter.write_properties({"a": "no"}) + "5% of `x`")
links.without_link_targets(hidden.unescape_hidden(hidden.visible_text(hidden.escape_hidden(body))))
print(sorted({"yaml", "pyromark"} & set(sys.modules)))
"""
    assert subprocess.check_output([sys.executable, "-c", script], encoding="utf-8") == "[]\n"
