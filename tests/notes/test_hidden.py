import random

import pytest

from pumice.notes.hidden import escape_hidden, unescape_hidden, visible_text

CODE = [
    "Use `%%` and ``a ` <!-- b -->``",
    "日本語 😀 `%%timeit` é `%\\%`",
    "```html\r\n<!-- a -->\r\n%% b\r\n```\r\n",
    "~~~\n%% never closed",
    "Text\n\n    %% indented %%\n",
    "> - ```\n>   <!-- nested -->\n>   ```\n",
]


@pytest.mark.parametrize(
    ("markdown", "visible"),
    [
        ("a %%b%% c <!-- d --> e", "a  c  e"),
        ("a\n%%\nb\n\n# c\n%%\nd", "a\n\nd"),
        ("a\r\n<!--\r\nb\r\n\r\nc\r\n-->d", "a\r\nd"),
        ("a %% b\n\nc", "a "),
        ("a <!-- b\n\nc", "a "),
        ("a <!--> b", "a  b"),
        ("a %% <!-- %% b <!-- %% --> c", "a  b  c"),
        ("é😀 `%%` %%b%% `c`", "é😀 `%%`  `c`"),
        ("a ` %%b%%", "a ` "),
        ("a \\<!-- b \\%% c \\\\%% d", "a \\<!-- b \\%% c \\\\"),
        ("<div>\n`<!-- a -->` \\<!-- b -->\n</div>", "<div>\n`` \\\n</div>"),
    ],
)
def test_comments_are_dropped(markdown, visible):
    assert visible_text(markdown) == visible


@pytest.mark.parametrize("comment", ["%% ` %%", "%%\n```\n%%\n", "<!--\n~~~\n-->\n"])
@pytest.mark.parametrize("count", [1, 30])
def test_code_opened_in_a_comment_does_not_shelter_later_comments(comment, count):
    assert visible_text(f"{comment}a %%secret%% b" * count + " `").count("secret") == 0


def test_code_after_a_comment_with_a_stray_fence_is_still_code():
    assert visible_text("%%\n```\n%%\n\n```\n%%time\n```") == "\n\n```\n%%time\n```"


@pytest.mark.parametrize("text", CODE)
def test_code_is_left_as_written(text):
    assert visible_text(text) == escape_hidden(text) == unescape_hidden(text) == text


def test_openers_outside_code_get_a_backslash():
    assert escape_hidden("%%% <!-- `%%` --> %\\%") == "%\\%\\% <\\!-- `%%` --> %\\\\%"


def test_saved_text_comes_back_whole():
    pieces = [
        *"``%%\\\\\n\n <>|[]()é-!\t",
        *["```", "~~~", "%%", "<!--", "<\\!--", "-->", "\n\n", "\r\n", "    ", "> ", "- ", "<div>"],
        *["a@b.c>", "](", "\n-|-\n", '<a b="', '">'],
    ]
    generator = random.Random(1)
    for _ in range(5000):
        text = "".join(generator.choices(pieces, k=generator.randint(1, 20)))

        assert unescape_hidden(visible_text(escape_hidden(text))) == text


def test_text_that_needs_no_parsing_loses_the_same_comments_as_text_that_does():
    pieces = [*"`%-\\\n\n a>\t\r", "%%", "%%", "<!--", "-->", "\n\n", "   ", "- ", "~~~", "<div>"]
    # An escaped opener sends the whole text through the parser.
    escaped = "\\%% \n\n"
    generator = random.Random(2)
    for _ in range(5000):
        text = "".join(generator.choices(pieces, k=generator.randint(1, 12)))

        assert escaped + visible_text(text) == visible_text(escaped + text)


@pytest.mark.parametrize(
    "hidden",
    [
        "<span hidden>Wombat</span>",
        '<DIV class="a" hidden="">One <div>two</div>\n\nWombat</DIV>',
        '<span style="color: red; display: none">Wombat</span>',
        "<p style='visibility:hidden'>Wombat</p>",
        '<b style="font-size:0px">Wombat</b>',
        "\n\n<div hidden>\nWombat\n\n",
    ],
)
def test_a_hidden_element_is_left_out_unless_it_was_escaped(hidden):
    text = f"Before {hidden} after"

    assert visible_text(text).split() == ["Before", "after"]
    assert unescape_hidden(visible_text(escape_hidden(text))) == text


@pytest.mark.parametrize(
    "text",
    [
        "Use `<p hidden>this</p>` here.",
        "Prefer <div hidden> to a class.",
        '<p title="a hidden gem" aria-hidden="true" style="opacity: 0.5">Shown</p>',
    ],
)
def test_an_element_that_a_reader_sees_is_kept(text):
    assert visible_text(text) == text
