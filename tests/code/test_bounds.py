"""Generated, minified and garbled files as the targets of anchors."""

import random
from pathlib import Path

import pytest

from pumice.code.quotes.quote import Quote
from pumice.errors import InvalidAnchor
from pumice.syntax import budget
from pumice.syntax.outline import Outline

NESTED = "const total = " + "[(" * 50_000 + "1" + ")]" * 50_000
UNCLOSED = "const total = " + "{ (" * 900_000
ANGLES = "const total = " + "a<" * 20_000
GARBLED = "function total() {}\n" + "".join(random.Random(1).choices("aé({[<>;,\n'`/", k=900_000))


@pytest.fixture
def impatient(monkeypatch):
    monkeypatch.setattr(budget, "_STEPS", 200_000)


@pytest.mark.parametrize(
    "source", [NESTED, GARBLED, UNCLOSED, ANGLES], ids=["nested", "garbled", "unclosed", "angles"]
)
@pytest.mark.usefixtures("impatient")
def test_a_symbol_that_takes_too_many_steps_is_refused_and_never_matches(repo, code, source):
    repo.write("a.js", "const total = 1\n")
    commit, anchor = repo.commit(), code.anchor("a.js::total")
    repo.write("a.js", source)

    with pytest.raises(InvalidAnchor, match=r"too large or tangled.*lines"):
        code.anchor("a.js::total")
    assert code.check(anchor, commit).state == "changed"
    assert code.check(code.anchor("a.js:1"), commit).state == "match"


@pytest.mark.parametrize("ending", ["", "def broken(:\n"])
def test_an_answer_does_not_depend_on_earlier_questions(monkeypatch, ending):
    source = "".join(f"def f{n}x(): return g([{n}, a + b])\n" for n in range(200)) + ending
    outline, expected = (Outline("python", source.encode()) for _ in range(2))
    # Enough to look for one name, but not to list them all.
    monkeypatch.setattr(budget, "_STEPS", 1000)

    answers = [outline.fingerprint(f"f{n}x") for n in range(30)]

    assert answers[-1] == expected.fingerprint("f29x") != ""


def test_python_that_would_crash_the_grammar_is_refused(repo, code):
    blocks = "".join(f"{' ' * depth}if a:\n" for depth in range(600))
    repo.write("a.py", f"{blocks}{' ' * 600}total = 'b'\n")

    with pytest.raises(InvalidAnchor, match="too large or tangled"):
        code.anchor("a.py::total")


@pytest.mark.parametrize("ending", ["", ") ?"])
def test_a_symbol_in_a_large_minified_file_is_anchored(repo, code, ending):
    others = "".join(f"function é{n}(a){{return total(a)+{n}}}" for n in range(2000))
    repo.write("a.js", f"{others}\nfunction total(){{return 'é1'}}\n{ending}")
    anchor = code.anchor("a.js::total")

    repo.write("a.js", "function total() {\n  return 'é1'\n}\n")
    assert code.check(anchor, "").state == "match"


def test_a_diff_is_short_however_much_changed(repo, code):
    repo.write("a.txt", "x" * 5000 + "".join(f"\n{n}" for n in range(20_000)))
    commit, anchor = repo.commit(), code.anchor("a.txt")
    repo.write("a.txt", "".join(f"{n if n % 2 else 'even'}\n" for n in range(20_000)))

    lines = code.diff(anchor, commit).splitlines()

    assert lines[3:8] == ["-[a line of 5000 bytes]", "-0", "+even", " 1", "-2"]
    assert (len(lines), lines[-1].endswith(" more lines @@")) == (403, True)


def test_edited_lines_in_a_file_that_repeats_itself_are_changed(repo, code):
    repo.write("a.txt", "b\na\n" + "a\nb\n" * 50_000)
    anchor = code.anchor("a.txt:1-50000")
    repo.write("a.txt", "a\nb\n" * 50_001)

    assert code.check(anchor, "").state == "changed"


def test_megabytes_of_prose_are_not_parsed_to_their_end():
    prose = "".join(file.read_text("utf-8") for file in Path(__file__).parents[2].glob("docs/*.md"))

    with pytest.raises(InvalidAnchor, match="too large or tangled"):
        Outline("typescript", (prose.replace("`", "").encode() * 40)[:3_000_000])


@pytest.mark.parametrize("hidden", ["/*%s*/", "\n// %s\n", "log('no %s');"])
def test_a_quote_in_a_file_too_large_to_lex_still_breaks_when_hidden(repo, code, hidden):
    bundle = "".join(f"function f{n}(a){{return get(a,'http://x/*')}}" for n in range(10_000))
    repo.write("a.js", f"{bundle};verify(token);")
    quote = code.quote(Quote("a.js", "verify(token)"), repo.root)
    assert (quote.inside, code.check(quote, "").state) == ("", "match")

    repo.write("a.js", f"{bundle};{hidden % 'verify(token)'}")
    assert code.check(quote, "").state == "changed"
