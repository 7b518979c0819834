import os
import select
import shutil
import subprocess
from contextlib import suppress

import pytest
from support import PUMICE

pty = pytest.importorskip("pty", exc_type=ImportError)


def converse(arguments, *exchanges, **variables):
    """Run on a real terminal, giving each reply when its prompt has appeared."""
    ours, theirs = pty.openpty()
    streams = dict.fromkeys(("stdin", "stdout", "stderr"), theirs)
    screen, seen, waiting = b"", 0, list(exchanges)
    with subprocess.Popen([*PUMICE, *arguments], env=os.environ | variables, **streams) as process:
        os.close(theirs)
        # Linux reports the end of a terminal as an error.
        with open(ours, "r+b", buffering=0) as terminal, suppress(OSError):
            while select.select([terminal], [], [], 30)[0] and (data := terminal.read(4096)):
                screen += data
                if waiting and waiting[0][0].encode() in screen[seen:]:
                    reply = waiting.pop(0)[1]
                    terminal.write(f"{reply() if callable(reply) else reply}\n".encode())
                    seen = len(screen)
    assert not waiting, screen
    return process.returncode, screen.decode()


@pytest.fixture
def stale(pumice, shop):
    pumice.json("remember", "Prices are cents.", "--anchor", "money.py::to_cents")
    shop.edit("money.py", "100", "1000")


@pytest.mark.parametrize(
    ("exchanges", "served"),
    [
        ([("[skip]", "re"), ("[skip]", "c")], ["Prices are cents."]),
        ([("[skip]", "rev"), ("New text", "Prices are mills.")], ["Prices are mills."]),
        ([("[skip]", "retire"), ("Why", "")], []),
    ],
)
def test_review_settles_a_memory_on_a_terminal(pumice, stale, exchanges, served):
    status, screen = converse(["review"], *exchanges)

    listed = pumice.json("list")
    assert status == 0
    assert "+    return round(amount * 1000)" in screen
    assert ([hit["body"] for hit in listed["results"]], listed["withheld"]) == (served, [])


@pytest.mark.parametrize("editor", ["true", "false"])
def test_an_editor_that_saves_nothing_vouches_for_nothing(pumice, stale, editor):
    exchanges = [("[skip]", "revise"), ("New text", ""), ("[skip]", "quit")]

    assert converse(["review"], *exchanges, VISUAL=editor)[0] == 0
    assert pumice.json("list")["results"] == []


def test_review_asks_for_a_new_anchor_when_the_old_one_is_gone(pumice, shop, stale):
    shop.write("money.py", "def mills():\n    return 1\n")

    converse(["review"], ("[skip]", "rev"), ("keeps it", ""), ("anchor (", "money.py::mills"))

    [hit] = pumice.json("list")["results"]
    assert (hit["body"], hit["anchors"]) == ("Prices are cents.", ["money.py::mills"])


@pytest.mark.parametrize("number", [1, 2])
def test_a_fork_is_settled_by_the_number_of_a_side(pumice, shop, home, tmp_path, number):
    id = pumice.json("remember", "Prices are cents.")["id"]
    shutil.copytree(home, other := tmp_path / "other")
    pumice.json("revise", id, "--text", "Mills.", "--kind", "fact", "--anchor", "money.py::label")
    theirs = ["revise", id, "--text", "Floats.", "--tag", "a", "--key", "unit", "--value", "float"]
    converse(theirs, PUMICE_HOME=str(other))
    shutil.copytree(other / "vault", home / "vault", dirs_exist_ok=True)
    side = pumice.json("review")["items"][0]["sides"][number - 1]

    converse(["review"], ("[skip]", number))

    [hit] = pumice.json("list")["results"]
    assert all(hit[name] == side[name] for name in ("body", "kind", "anchors", "tags", "value"))


def test_forget_erases_only_what_it_asked_about(pumice, stale):
    def agree():
        pumice.json("remember", "Saved meanwhile.")
        return "y"

    status, screen = converse(["forget", "--all"], ("Go ahead?", "n"))
    assert (status, "Prices are cents" in screen, "Nothing was erased" in screen) == (1, True, True)
    assert converse(["forget", "--all"], ("Go ahead?", agree))[0] == 0

    listed = pumice.json("list")
    assert [hit["body"] for hit in listed["results"]] == ["Saved meanwhile."]
    assert listed["withheld"] == []


def test_saved_text_cannot_drive_the_terminal(pumice):
    pumice.json("remember", "Plain \x1b]0;title\x07words.")

    assert "Plain words." in converse(["recall"])[1]


@pytest.mark.parametrize(
    ("replies", "served"), [(["c"], 2), (["e", "c", "s"], 1), (["e", "q"], 0), (["s"], 0)]
)
def test_memories_that_one_change_broke_are_settled_together(pumice, shop, replies, served):
    for text in ("Prices are whole numbers.", "Amounts get rounded."):
        pumice.json("remember", text, "--evidence", "money.py", "round(amount * 100)")
    shop.edit("money.py", "100", "1000")

    _, screen = converse(["review"], *(("[skip]", reply) for reply in replies))

    assert "One change broke these 2" in screen and "Proposed: `round(amount * 1000)`" in screen
    assert len(pumice.json("list")["results"]) == served


def test_one_key_gives_an_anchored_memory_the_quote_that_would_last(pumice, shop):
    shop.write("net.py", "def fetch(url):\n    log(url)\n    return get(url, verify=CA_BUNDLE)\n")
    pumice.json("remember", "We verify against CA_BUNDLE.", "--anchor", "net.py::fetch")
    shop.edit("net.py", "log(", "trace(")

    converse(["review"], ("[skip]", "e"))

    [hit] = pumice.json("list")["results"]
    assert hit["evidence"][0]["quote"] == "return get(url, verify=CA_BUNDLE)"
