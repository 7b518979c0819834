"""Random quotes of real files: an edit inside one breaks it, and nothing else does."""

import json
import random
import re
import subprocess
import sys
import sysconfig
from pathlib import Path

import pytest

import pumice

LIBRARY, OURS = Path(sysconfig.get_path("stdlib")), Path(__file__).parents[3]
PAGES = OURS / "src/pumice/server/ui"
QUOTES_A_FILE = 12


def with_ruff(text):
    options = ["--isolated", "--line-length=50", "--config=format.quote-style='single'", "-"]
    command = [sys.executable, "-m", "ruff", "format", *options]
    return subprocess.check_output(command, input=text, encoding="utf-8")


def with_wider_margins(text):
    return re.sub(r"(?m)^ +", r"\g<0>\g<0>", text).replace("\n", "\r\n")


def with_a_rule_a_line(text):
    return re.sub(r" *([{;]) +", r" \1\n    ", text)


def with_tabs(text):
    return json.dumps(json.loads(text), indent="\t", ensure_ascii=False)


def rewrapped(text):
    return re.sub(r"(?m)^(\w.{20,}?\w) (?=\w)", r"\1\n", text)


FILES = [
    (LIBRARY / "shlex.py", with_ruff),
    (LIBRARY / "json/decoder.py", with_ruff),
    (OURS / "src/pumice/api.py", with_ruff),
    (OURS / "pyproject.toml", with_wider_margins),
    (OURS / "tests/hindsight/with-hindsight.sh", with_wider_margins),
    (OURS / "plugins/pumice/hooks/hooks.json", with_tabs),
    (OURS / "CONTRIBUTING.md", rewrapped),
    (PAGES / "style.css", with_a_rule_a_line),
    (PAGES / "templates/parts.html", with_wider_margins),
]


def random_span(text, chance):
    """Return two or more words of one line, and what lies between them."""
    lines = [list(re.compile(r"\w+").finditer(text, *m.span())) for m in re.finditer(".+", text)]
    words = chance.choice([words for words in lines if len(words) > 1])
    first, last = sorted(chance.sample(range(len(words)), 2))
    return words[first].start(), words[min(last, first + 8)].end()


def edited_inside(text, span, chance):
    """Change a word in each copy, as the quote may have been taken to mean any of them."""
    quote = text[slice(*span)]
    end = chance.choice(list(re.finditer(r"\w+", quote))).end()
    return text.replace(quote, f"{quote[:end]}9{quote[end:]}")


def edited_elsewhere(text, span, chance):
    """Change the last word of a line that is not beside the quote and has none of its words."""
    words = set(re.findall(r"[^\W_]+", text[slice(*span)]))
    ends = [
        line.end(1)
        for line in re.finditer(r"(?m)^.*\w\W+(\w+)[^\w\n]*$", text)
        if words.isdisjoint(re.findall(r"[^\W_]+", line[0])) and abs(line.start() - span[0]) > 200
    ]
    end = chance.choice(ends)
    return f"\n{text[:end]}9{text[end:]}"


@pytest.mark.parametrize(("file", "formatter"), FILES, ids=[file.name for file, _ in FILES])
def test_only_an_edit_inside_a_quote_breaks_it(repo, file, formatter):
    text, chance = file.read_text(encoding="utf-8"), random.Random(file.name)
    spans = {f"{n}/{file.name}": random_span(text, chance) for n in range(QUOTES_A_FILE)}
    for path in spans:
        repo.write(path, text)
    memory = pumice.Memory(repo.root)
    memory.remember_many(
        {"body": f"Claim {n}.", "evidence": [{"file": path, "quote": text[slice(*span)]}]}
        for n, (path, span) in enumerate(spans.items())
    )

    def served_after(change):
        for path, span in spans.items():
            repo.write(path, change(span))
        return {item.evidence[0].file for item in memory.list().results}

    formatted = formatter(text)
    assert formatted != text
    assert served_after(lambda span: formatted) == set(spans)
    assert served_after(lambda span: edited_elsewhere(text, span, chance)) == set(spans)
    assert served_after(lambda span: edited_inside(text, span, chance)) == set()
