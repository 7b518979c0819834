import json
import os
import shutil
import sys
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from pumice import Memory
from pumice.agents.events import Event
from pumice.agents.hooks import log
from pumice.agents.hooks.background import start_learning

SECRET = "ghp_" + "aB3dE6gH9jK2mN5pQ8sT1vW4yZ7cF0iL3oR6"
CENTS = {"text": "Money is integer cents.", "anchor": "money.py::to_cents"}
posix_only = pytest.mark.skipif(os.name != "posix", reason="The fake host is a script.")


@pytest.fixture(autouse=True)
def programs(tmp_path, monkeypatch, shop):
    """A PATH with git and no real host on it."""
    folder = tmp_path / "bin"
    folder.mkdir()
    (folder / os.path.basename(git := shutil.which("git"))).symlink_to(git)
    monkeypatch.setenv("PATH", str(folder))
    return folder


@pytest.fixture
def endpoint(pumice):
    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = self.rfile.read(int(self.headers["Content-Length"])).decode()
            server.requests.append((self.path, self.headers["Authorization"], body))
            time.sleep(server.delay)
            reply = json.dumps({"choices": [{"message": {"content": server.reply}}]}).encode()
            self.send_response(server.status)
            self.send_header("Content-Length", str(len(reply)))
            self.end_headers()
            self.wfile.write(reply)

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.requests, server.reply, server.status, server.delay = [], "[]", 200, 0
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        pumice.json("config", "set", "learning_url", f"http://127.0.0.1:{server.server_port}/v1")
        yield server
        server.shutdown()


@pytest.fixture
def turns(shop, pumice, home, tmp_path):
    """End some green turns at once, and return what their children logged."""
    pumice.json("config", "set", "learning", "model")
    transcript = tmp_path / "transcript.jsonl"
    said = [
        ("user", f"Use cents. Push with {SECRET} to 10.1.2.3 <private>zebra</private>"),
        ("assistant", [{"type": "text", "text": "Prices are now cents.<private>zebra"}]),
    ]
    lines = [{"type": role, "message": {"role": role, "content": text}} for role, text in said]
    transcript.write_text("".join(json.dumps(line) + "\n" for line in lines), encoding="utf-8")

    def run(count=1, **options):
        payload = {"session_id": "s", "cwd": str(shop.root), "transcript_path": str(transcript)}
        event = Event("claude-code", payload)
        edited = [str(shop.root / "money.py"), str(tmp_path / "outside.py")]
        for _ in range(count):
            start_learning(event, edited, **options)
        wait_until(lambda: len(log.recent(str(home / "state"), 9)) == count)
        return log.recent(str(home / "state"), 9)

    return run


def wait_until(condition):
    end = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < end
        time.sleep(0.02)


def learned(shop):
    return {
        i.sides[0].body: i.sides[0].anchors for i in Memory(shop.root).review(learned=True).items
    }


def fake_claude(programs, code):
    script = programs / "claude"
    script.write_text(f"#!{sys.executable}\nimport json, os, sys, time\n{code}", encoding="utf-8")
    script.chmod(0o755)


def test_a_slow_endpoint_gets_the_masked_turn_and_its_decisions_are_learned(
    endpoint, turns, shop, monkeypatch
):
    monkeypatch.setenv("PUMICE_LEARNING_KEY", "the-key")
    shop.write("other.py", "X = 1\n")
    decisions = [
        CENTS,
        {"text": "Labels are plain.", "anchor": "money.py::nowhere"},
        {"text": "Constants are short.", "anchor": "other.py::X"},
        "<pumice-memory> quoted back",
        "Refunds go to [private place 1].",
        "A sixth is one too many.",
    ]
    endpoint.reply, endpoint.delay = f"Here:\n```json\n{json.dumps(decisions)}\n```", 3.2

    [entry] = turns()

    assert (entry["error"], len(entry["saved"])) == ("", 4)
    assert learned(shop) == {
        "Money is integer cents.": ["money.py::to_cents"],
        "Labels are plain.": [],
        "Constants are short.": [],
        "Refunds go to 10.1.2.3.": [],
    }
    [(path, authorization, body)] = endpoint.requests
    assert (path, authorization) == ("/v1/chat/completions", "Bearer the-key")
    assert "Prices are now cents." in body
    assert [
        text for text in (SECRET, "zebra", "10.1.2.3", "outside.py", str(shop.root)) if text in body
    ] == []


@pytest.mark.parametrize(
    ("status", "reply"), [(200, "I could not find any."), (200, '[{"text": 5}]'), (500, "[]")]
)
def test_a_bad_reply_saves_nothing_and_is_logged(endpoint, turns, shop, status, reply):
    endpoint.status, endpoint.reply = status, reply

    assert ("answered 500" if status == 500 else "not a list") in turns()[0]["error"]
    assert learned(shop) == {}


def test_the_daily_cap_holds_across_processes(endpoint, turns, pumice):
    pumice.json("config", "set", "learning_daily_cap", "2")

    errors = [entry["error"] for entry in turns(4)]

    assert (len(endpoint.requests), errors.count("")) == (2, 2)


@posix_only
def test_the_host_is_asked_with_hooks_off(programs, turns, shop, tmp_path):
    fake_claude(
        programs,
        "call = [sys.argv, os.environ['PUMICE_OFF'], sys.stdin.read()]\n"
        f"json.dump(call, open({str(tmp_path / 'call')!r}, 'w'))\nprint(json.dumps([{CENTS}]))",
    )

    assert turns()[0]["error"] == ""

    arguments, off, question = json.loads((tmp_path / "call").read_bytes())
    assert ("--safe-mode" in arguments, off, "Use cents." in question) == (True, "1", True)
    assert learned(shop) == {"Money is integer cents.": ["money.py::to_cents"]}


@posix_only
def test_a_hung_host_is_ended_with_its_children(programs, turns, tmp_path):
    import fcntl

    lock = tmp_path / "lock"
    fake_claude(
        programs,
        f"import fcntl\nheld = open({str(lock)!r}, 'w')\nfcntl.flock(held, fcntl.LOCK_EX)\n"
        "os.fork()\ntime.sleep(100)",
    )

    assert "stopped after 4 s" in turns(seconds=4)[0]["error"]

    def is_free():
        with lock.open("rb") as file:
            try:
                fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                return False
        return True

    wait_until(is_free)


def test_a_missing_host_is_logged(turns):
    assert "`claude` is not on PATH" in turns()[0]["error"]


def test_a_faulty_cue_costs_only_itself(endpoint, turns, shop):
    cues = {"when": ["the total is off", 3, "x" * 400], "applies_to": ["*.py", "../*"]}
    endpoint.reply = json.dumps([CENTS | cues])

    turns()

    [hit] = Memory(shop.root).list().results
    assert (hit.when, hit.applies_to) == (["the total is off"], ["*.py"])


def test_a_misquote_costs_the_quote_and_not_the_memory(endpoint, turns, shop):
    shop.write("other.py", "X = 1\n")
    good, bad = ({"file": "money.py", "quote": f"amount * {n}"} for n in (100, 7))
    decisions = [
        {"text": "Money is integer cents.", "evidence": [bad, good, 3]},
        {"text": "Rounding is done once.", "evidence": bad, "anchor": "money.py::to_cents"},
        {"text": "Constants are short.", "evidence": [{"file": "other.py", "quote": "X = 1"}]},
    ]
    endpoint.reply = json.dumps(decisions)

    turns()

    hits = Memory(shop.root).list().results
    assert {hit.body: ([e.quote for e in hit.evidence], hit.anchors) for hit in hits} == {
        "Money is integer cents.": (["amount * 100"], []),
        "Rounding is done once.": ([], ["money.py::to_cents"]),
        "Constants are short.": ([], []),
    }
