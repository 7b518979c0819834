"""Which texts reach a vault, a bank, a token and an export. Each word stands for one case."""

import subprocess
import sys
from pathlib import Path

import pytest
from hindsight_server import running_hindsight
from serving import serving
from sharing.machines import ORIGIN, everything_in
from support import edit

from pumice.code.identity.project import key_of
from pumice.stores.server import ServerStore

TABLE = {
    "plain": "vault bank token export",
    "typed": "vault bank token export",
    "edited": "vault bank token export",
    "kept": "vault bank token export",
    "correction": "vault bank token export",
    "expired": "vault token export",
    "outgrown": "token export",
    "forked": "token export",
    "private": "export",
    "replaced": "",
    "retired": "",
    "scrubbed": "",
    "overwritten": "",
    "local": "",
    "personal": "",
    "learned": "",
    "damaged": "",
    "forgotten": "",
    "annotation": "",
}


def text(case):
    return f"The rule is okapi{case}x."


@pytest.fixture
def machine(unconnected):
    """A machine that has every case, and has shared nothing yet."""
    remember = unconnected.remember
    plain = Path(remember(text("plain")).file)
    edit(plain, "## Personal annotations", f"## Personal annotations\n{text('annotation')}")
    plain.with_name("By hand.md").write_text(text("typed"), encoding="utf-8")
    edit(remember(text("overwritten"), title="A").file, text("overwritten"), text("edited"))
    unconnected.keep(remember(text("kept"), learned=True).id)
    unconnected.revise(remember(text("replaced")).id, text("correction"))
    unconnected.revise(remember(f"{text('scrubbed')} See 10.4.7.8.").id, "It has moved.")
    edit(remember(text("expired"), expires="2999-01-01").file, "2999-01-01", "2001-01-01")
    remember(text("outgrown"), anchors=["money.py"])
    unconnected.repo.write("money.py", "CENTS = 100\n")
    forked = Path(remember("One side.", title="B").file)
    note = forked.read_text(encoding="utf-8")
    for number, file in enumerate([forked, forked.with_stem(f"{forked.stem} 2")]):
        file.write_text(note.replace("One side.", f"{text('forked')} {number}"), encoding="utf-8")
    remember(f"{text('private')} See 10.4.7.9.")
    unconnected.retire(remember(text("retired")).id)
    remember(text("local"), local=True)
    remember(text("personal"), personal=True)
    remember(text("learned"), learned=True)
    edit(remember(text("damaged")).file, "status: active", "status: [")
    unconnected.forget(remember(text("forgotten")).id)
    return unconnected


def vault(machine, folder):
    machine.connect(folder)
    machine.publish(all=True)
    return everything_in(folder)


def bank(machine, _):
    with running_hindsight() as server:
        machine.connect_bank(hindsight=server.url, bank="team")
        machine.publish(all=True)
        return "\n".join(server.texts)


def token(machine, _):
    with machine.active(), serving() as server:
        store = ServerStore(server.url, server.token, key_of(ORIGIN), "", None)
        return "\n".join(path + store.read(path).decode() for path in store.list("Pumice"))


def export(machine, folder):
    with machine.active():
        command = [sys.executable, "-m", "pumice", "export", folder]
        subprocess.run(command, cwd=machine.repo.root, check=True, capture_output=True)
    return everything_in(folder)


@pytest.mark.parametrize("audience", [vault, bank, token, export])
def test_each_audience_gets_its_texts_and_no_others(machine, tmp_path, audience):
    (folder := tmp_path / "elsewhere").mkdir()

    received = audience(machine, folder)

    expected = {case for case, audiences in TABLE.items() if audience.__name__ in audiences}
    assert {case for case in TABLE if f"okapi{case}x" in received} == expected
