"""Each page's examples run from top to bottom, in a repository that holds `money.py`.

- An `sh` or `python` block must succeed. A shell's folder and variables carry on to later blocks.
- A `console` block runs on a terminal. Where it shows output, that must be what is printed, apart
  from ids, hashes, dates and times; `...` stands for anything. An id that was shown can be typed.
- `make`, `pip` and `pipx` lines are not run. test_mentions.py checks what they name.
- What needs a server or another program is refused unrun, and belongs in a `text` block.
"""

import json
import os
import re
import shlex
import shutil
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import manual
import pytest
from support import MONEY

pty = pytest.importorskip("pty", exc_type=ImportError)
pytestmark = pytest.mark.skipif(not shutil.which("bash"), reason="needs bash")

LANGUAGES = ("sh", "console", "python")
NOT_RUN = re.compile(r"^(make|pipx?) .*", re.MULTILINE)
UNATTENDED = re.compile(
    r"pumice (serve|ui|mcp)\b|connect\b.*(://|--mcp)|--database|Hindsight\(|urllib|httpx"
    r"|(^|[$|&;] *|=\S* )(curl|npx|npm|claude|codex|gemini|docker) ",
    re.MULTILINE,
)
ID = r"\b(?=[a-z]*\d)[0-9a-z]{12}\b"
VARYING = {
    ID: "[0-9a-z]{12}",
    r"\b(?=[a-f]*\d)[0-9a-f]{7,}\b": "[0-9a-f]{7,}",
    r"\d{4}-\d\d-\d\d": r"\d{4}-\d\d-\d\d",
    r"\d\d:\d\d(?::\d\d)?": r"[\d:]+",
    r"\.\.\.": "(?s:.*?)",
}
# What a page tells its reader to do in words, before the example that contains this text.
TOLD = {
    ("README.md", "pumice review"): lambda repo: repo.edit(
        "money.py", "round(amount", "round(float(amount)"
    ),
    ("README.md", "path/to/checkout"): lambda repo: repo.write(
        "path/to/checkout/shop/money.py", MONEY
    ),
}


class Reader:
    """Someone who types a page's examples into one shell."""

    def __init__(self, repo, scratch):
        self.repo, self._state, self._ids = repo, scratch / "shell.json", {}
        tools = [Path(sys.executable).parent, Path(shutil.which("git")).parent, "/usr/bin", "/bin"]
        self._variables = os.environ | {
            "PATH": os.pathsep.join(map(str, tools)),
            "PWD": str(repo.root),
            "TMPDIR": str(scratch),
            "NO_COLOR": "1",
        }

    def follow(self, block):
        if block.language == "python":
            self._succeed(block, f"python -W error -c {shlex.quote(block.text)}")
        elif block.language == "sh":
            self._succeed(block, self._with_real_ids(block.text))
        else:
            for typed, shown in exchanges(block.text):
                if shown:
                    self._compare(block, typed, shown)
                else:
                    self._succeed(block, self._with_real_ids(typed))

    def _succeed(self, block, script):
        status, screen = self._run(script)
        assert status == 0, f"{block.place} failed:\n{script}\n{screen}"

    def _compare(self, block, typed, shown):
        screen = self._run(self._with_real_ids(typed))[1]
        fault = f"{block.place}: `{typed}` prints:\n{screen}\n\nThe page shows:\n{shown}"
        found = re.fullmatch(pattern_of(shown), screen)
        assert found, fault
        self._ids |= dict(zip(re.findall(ID, shown), found.groups(), strict=True))

    def _with_real_ids(self, script):
        def real(word):
            return next((id for fake, id in self._ids.items() if fake.startswith(word[0])), word[0])

        return re.sub(r"\b(?=[a-z]*\d)[0-9a-z]{4,12}\b", real, script)

    def _run(self, script):
        keep = f"import json, os; json.dump(dict(os.environ), open({str(self._state)!r}, 'w'))"
        trap = shlex.join(["trap", shlex.join([sys.executable, "-Sc", keep]), "EXIT"])
        ours, theirs = pty.openpty()
        screen = b""
        with subprocess.Popen(
            ["bash", "-aeo", "pipefail", "-c", f"{trap}\n{NOT_RUN.sub('', script)}"],
            cwd=self._variables["PWD"],
            env=self._variables,
            stdin=subprocess.DEVNULL,
            stdout=theirs,
            stderr=theirs,
        ) as shell:
            os.close(theirs)
            # Linux reports the end of a terminal as an error.
            with open(ours, "rb", buffering=0) as terminal, suppress(OSError):
                while data := terminal.read(4096):
                    screen += data
        self._variables = json.loads(self._state.read_bytes())
        return shell.returncode, as_seen(screen.decode()).replace(os.environ["HOME"], "~")


def exchanges(transcript):
    """Yield each command of a transcript, with the output that is shown for it."""
    for part in re.split(r"^\$ ", transcript, flags=re.MULTILINE)[1:]:
        here_document = re.match(r".*<<'?(\w+)'?.*\n(?s:.*?)^\1$", part, re.MULTILINE)
        typed = (here_document or re.match(r"(.*[\\|]\n)*.*", part))[0]
        yield typed, part[len(typed) :].strip("\n")


def pattern_of(shown):
    """Return a pattern for the output, with a group for each id."""

    def loosened(piece):
        if re.fullmatch(ID, piece):
            return f"({VARYING[ID]})"
        return next(real for fake, real in VARYING.items() if re.fullmatch(fake, piece))

    pieces = re.split(f"({'|'.join(VARYING)})", shown)
    return "".join(loosened(piece) if n % 2 else re.escape(piece) for n, piece in enumerate(pieces))


def as_seen(screen):
    lines = re.sub(r"\x1b\[[\d;]*m", "", screen).split("\r\n")
    return "\n".join(line.rpartition("\r")[2].rstrip() for line in lines).strip("\n")


def examples(page):
    return [block for block in manual.blocks(page) if block.language in LANGUAGES]


@pytest.fixture
def reader(shop, tmp_path, monkeypatch):
    # The pages show the usual folders, and HOME is a scratch one.
    monkeypatch.setenv("PUMICE_HOME", str(Path.home() / ".local/share/pumice"))
    return Reader(shop, tmp_path)


@pytest.mark.parametrize("page", [page for page in manual.PAGES if examples(page)])
def test_the_examples_work(page, reader):
    for block in examples(page):
        found = UNATTENDED.search(block.text.replace("\\\n", ""))
        assert not found, f"{block.place} cannot run unattended: {found[0]}"

    for block in examples(page):
        for (told_on, text), act in TOLD.items():
            if told_on == page and text in block.text:
                act(reader.repo)
        reader.follow(block)


@pytest.mark.parametrize(
    ("language", "text"),
    [
        ("sh", "pumice show zzzz | cat\npumice list\n"),
        ("console", "$ pumice list\nNo memories.\n"),
        ("console", "$ pumice lists\n"),
        ("python", "import pumice\npumice.Memories()\n"),
    ],
)
def test_a_wrong_example_is_caught(reader, language, text):
    with pytest.raises(AssertionError, match="page:1"):
        reader.follow(manual.Block("page:1", language, text))
