import os
import select
import shutil
import subprocess
import sys
import time
from pathlib import Path

import click
import pytest
from support import snapshot

from pumice.cli.main import pumice as root

TITLE = "Cents, always: $(never) floats"


@pytest.fixture
def saved(pumice, shop):
    shop.write("my docs/plan.md", "Plan")
    return pumice.json("remember", "Cents.", "--title", TITLE, "--anchor", "money.py::label")["id"]


@pytest.fixture
def offered(pumice):
    def complete(line):
        done = pumice("completion", "bash", f"--line=pumice {line}")
        assert (done.status, done.err) == (0, "")
        rows = [row.split("\x1f") for row in done.out.split("\n") if row]
        return {word: about for word, _, about in rows}

    return complete


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("rem", ["remember"]),
        ("config --json u", ["unset"]),
        ("remember --an", ["--anchor"]),
        ("remember x --kind pi", ["pitfall"]),
        ("remember x --kind=pi", ["--kind=pitfall"]),
        ("import k", ["kimi"]),
        ("config get recall.", ["recall.budget", "recall.limit"]),
        ("config set learning ", ["agent", "model", "off"]),
        ("config set enabled f", ["false"]),
        ("project move Site on", ["on-hold"]),
        ("remember x --anchor m", ["money.py", "my docs/", "money.py::"]),
        ("remember x --anchor money.py::", ["money.py::label", "money.py::to_cents"]),
        ("recall --file 'my docs/", ["my docs/plan.md"]),
        ("-C my\\ docs recall --file ", ["plan.md"]),
        ("connect ", ["my docs/"]),
        ("recall ", []),
    ],
)
def test_the_word_at_the_cursor_is_completed(offered, saved, line, words):
    assert list(offered(line)) == words


def test_ids_come_with_titles_and_suit_the_command(offered, pumice, shop, saved):
    handoff = pumice.json("handoff", "--title", "Round", "--summary", "Half.", "--next-step", "Go.")

    assert offered("show ") == offered(f"revise {saved[:2]}") == {saved: TITLE}
    assert offered("handoff --done ") == {handoff["id"]: "Round"}
    assert offered("confirm ") == offered("unpin ") == {}
    pumice.json("pin", saved)
    shop.edit("money.py", "return cents", "return 0")
    assert offered("confirm ") == offered("unpin ") == {saved: TITLE}


def test_completing_writes_nothing(offered, pumice, shop, home, tmp_path):
    assert offered("show ") == {}
    assert not home.exists()
    pumice.json("remember", "Cents.", "--anchor", "money.py::label")
    shop.edit("money.py", "return cents", "return 0")
    before = snapshot(tmp_path)

    assert offered("forget --yes ")
    assert snapshot(tmp_path) == before


@pytest.mark.parametrize(
    "line", ["-C gone show ", "nonsense ", "config set nonsense ", "remember --anchor gone/", "'\\"]
)
def test_what_cannot_be_completed_is_no_error(offered, line):
    assert "Traceback" not in "".join(offered(line))


def test_every_parameter_can_be_asked_for_its_values(shop, monkeypatch):
    def ask(command, context):
        context.params["name"] = "enabled"
        count = sum(bool(param.shell_complete(context, "")) for param in command.params)
        names = command.list_commands(context) if isinstance(command, click.Group) else ()
        return count + sum(ask(command.get_command(context, name), context) for name in names)

    monkeypatch.chdir(shop.root)

    assert ask(root, click.Context(root)) > 20


SHELLS = {
    "bash": (["--norc", "--noprofile"], 'eval "$(pumice completion bash)"'),
    "zsh": (["-f"], 'autoload -U compinit; compinit -uD; eval "$(pumice completion zsh)"'),
    "fish": (["--no-config", "--private"], "pumice completion fish | source"),
}


@pytest.mark.parametrize("shell", SHELLS)
def test_the_tab_key_works_in_a_real_shell(pumice, saved, shell):
    pty = pytest.importorskip("pty", exc_type=ImportError)
    if not shutil.which(shell):
        pytest.skip(f"needs {shell}")
    other = pumice.json("remember", "Deploy on weekdays.")["id"]
    options, install = SHELLS[shell]
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    ours, theirs = pty.openpty()

    def press(keys, *awaited):
        os.write(ours, keys.encode())
        screen, deadline = b"", time.monotonic() + 60
        while not all(text.encode() in screen for text in awaited):
            assert select.select([ours], [], [], max(0, deadline - time.monotonic()))[0], screen
            screen += os.read(ours, 4096)
            if b"\x1b[0c" in screen:
                # Newer versions of fish wait for the terminal to say what it is.
                os.write(ours, b"\x1b[?62c")
                screen = screen.replace(b"\x1b[0c", b"")

    with subprocess.Popen(
        [shell, *options, "-i"],
        env=os.environ | {"PATH": path, "TERM": "xterm", "COLUMNS": "200", "LINES": "50"},
        start_new_session=True,
        preexec_fn=lambda: os.close(os.open(os.ttyname(0), os.O_RDWR)),
        **dict.fromkeys(("stdin", "stdout", "stderr"), theirs),
    ) as process:
        try:
            press(f"{install}; printf 're%s\\n' ady\n", "ready")
            press("pumice rem\tRounding --anch\tmo\t::to\t--anchor=my\tp\t--ki\tpi\t\n", "Saved as")
            press("pumice show \t\t", other, "Cents, always: $(never)")
        finally:
            process.kill()
            os.close(ours)
            os.close(theirs)

    [hit] = pumice.json("recall", "--kind", "pitfall")["results"]
    assert hit["anchors"] == ["money.py::to_cents", "my docs/plan.md"]
