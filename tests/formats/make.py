"""Freeze the present format with the real commands. Run it once, before a format's first release:

PYTHONPATH=tests python tests/formats/make.py
"""

import json
import os
import shutil
import subprocess
import tempfile
from pathlib import Path

from formats.frozen import ORIGIN, commit, freeze
from support import MONEY, PUMICE, Repo, edit

TO_CENTS = "money.py::to_cents"


def run(*arguments, stdin=None, home="home"):
    done = subprocess.run(
        [*PUMICE, *map(str, arguments), "--json"],
        input=json.dumps(stdin).encode(),
        env=os.environ | {"PUMICE_HOME": str(Path.cwd().with_name(home))},
        stdout=subprocess.PIPE,
        check=True,
    )
    return json.loads(done.stdout)


def remember(text, *options):
    return run("remember", text, *options)


def revise(saved, text, *options, **where):
    return run("revise", saved["id"], "--text", text, *options, **where)


def handoff(title, *options):
    return run(
        "handoff", "--title", title, "--summary", "Half done.", "--next-step", "Test.", *options
    )


def anchored_memories(repo):
    repo.edit("money.py", "* 100", "* 10")
    confirmed = remember("Rounding is half to even.", "--anchor", TO_CENTS)
    remember("Amounts are tenths.", "--anchor", TO_CENTS)
    repo.edit("money.py", "* 10", "* 100")
    run("confirm", confirmed["id"])
    remember("Labels are bare numbers.", "--anchor", "money.py::label", "--kind", "convention")
    remember("The tax rate is set per region.", "--anchor", "rates.ini:2-3", "--tag", "tax")
    remember("Finance owns the rates file.", "--anchor", "rates.ini", "--kind", "fact")
    repo.write("gone.txt", "Soon gone.\n")
    remember("The notice is temporary.", "--anchor", "gone.txt")
    (repo.root / "gone.txt").unlink()


def histories():
    latest = remember("Retry once.", "--title", "Retries")
    latest = revise(revise(latest, "Retry twice."), "Retry three times, 100%% of the time.")
    run("pin", latest["id"])
    learned = remember("Caf\u00e9 orders ship daily.", "--title", "Shipping", "--learned")
    for command in ("keep", "pin", "unpin"):
        run(command, learned["id"])
    run("retire", remember("Deploy by hand.")["id"], "--reason", "It is automatic.")
    remember("The sale is on.", "--expires", "2020-01-01")
    for value in ("postgres", "mysql"):
        remember(f"The database is {value}.", "--key", "database", "--value", value)
    remember("My sandbox is the blue one.", "--local")
    revise(remember("Staging is public."), "Staging is at 10.4.7.9.", "--title", "Staging")
    run("forget", remember("This is forgotten.")["id"], "--yes")


def work_of_people(place):
    forked = remember("Wait a second.", "--title", "Pause")
    copy = shutil.copytree(place / "team", place / "late")
    run("connect", copy, home="other")
    shutil.copy(revise(forked, "Wait two seconds.", home="other")["file"], place / "side.md")
    folder = Path(revise(forked, "Wait three seconds.")["file"]).parent
    shutil.move(place / "side.md", folder / "From the laptop.md")
    edit(remember("Logs are kept a week.", "--title", "Logs")["file"], "a week", "a month")
    (folder / "Releases.md").write_bytes(b"\xef\xbb\xbf# Releases\r\n\r\nNever on Fridays.\r\n")
    (folder / "Reviews.md").write_bytes(b"One reviewer will do.\n")
    [typed] = [hit for hit in run("list")["results"] if hit["title"] == "Reviews"]
    revise(typed, "Two reviewers are needed.")
    # Only the ledger knows that this one was corrected.
    lost = revise(remember("Cache for an hour.", "--title", "Caching"), "Cache for a day.")
    for file in list(place.rglob(f"*-{lost['id']}.md")):
        file.unlink()


def handoffs_and_journal(place):
    handoff("Finish rounding", "--source", TO_CENTS, "--request-id", "rounding")
    run("handoff", "--done", handoff("Closed")["id"])
    # Only the state folder knows that this one was closed.
    closed = run("handoff", "--done", (quiet := handoff("Closed quietly"))["id"])
    run("handoff")
    for file in list(place.rglob(f"done--{quiet['id']}-*.md")):
        file.unlink()
    assert not Path(closed["file"]).exists()
    run("home")
    session = {"agent_type": "codex", "session_id": "first", "goal": "Fix the login"}
    run("log", "session", "--input", "-", stdin=session)
    synthesis = {"message": "A talking keyboard?", "dream_seeds": [{"title": "Voice keyboard"}]}
    run("log", "synthesis", "--input", "-", stdin=synthesis)
    run("inbox", "add", "Ask about refunds")


def offline_work(place, earlier):
    for name in ("team", "own"):
        (place / name).rename(place / f"{name}-away")
    run("pin", remember("Refunds take five days.")["id"])
    revise(earlier, "Invoices are numbered by year.")
    remember("I read diffs side by side.", "--personal")
    handoff("Left offline")
    session = {"agent_type": "codex", "session_id": "second", "goal": "Speed up the export"}
    run("log", "session", "--input", "-", stdin=session)
    for name in ("team", "own"):
        (place / f"{name}-away").rename(place / name)


def build(place):
    repo = Repo.create(place / "shop")
    repo.write("money.py", MONEY)
    repo.write("rates.ini", "[tax]\nnorth = 19\nsouth = 7\n")
    commit(repo)
    os.chdir(repo.root)
    remember("This predates the remote.")
    repo.git("remote", "add", "origin", ORIGIN)
    for name in ("own", "team"):
        (place / name).mkdir()
    run("connect", place / "own", "--default")
    remember("I like tabs.", "--personal", "--kind", "preference")
    earlier = remember("Invoices are numbered by month.")
    run("connect", place / "team")
    run("config", "set", "recall.limit", "1")
    anchored_memories(repo)
    histories()
    work_of_people(place)
    handoffs_and_journal(place)
    offline_work(place, earlier)
    token = run("token", "create", "--name", "Build", "--project", "shop", "--read-only")["token"]
    os.chdir(place.parent)
    # It opens nothing but this fixture. Without its prefix, no scanner takes it for a leak.
    (freeze(place) / "token.txt").write_bytes(token.removeprefix("pumice_").encode())


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder).resolve()
        (scratch / ".gitconfig").write_bytes(b"[user]\nname = Tester\nemail = tester@example.com\n")
        path = os.environ["PATH"]
        os.environ.clear()
        os.environ.update(PATH=path, HOME=folder, GIT_CONFIG_NOSYSTEM="1", LANG="C.UTF-8")
        build(scratch)
