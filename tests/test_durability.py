import sqlite3
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from support import snapshot

WRITERS = 16
ENDLESS_WRITER = """
import itertools, sys, pumice
for n in itertools.count():
    print(pumice.Memory().remember(f"Rule {n} of round {sys.argv[1]}.").id, flush=True)
"""


def files_up_to(size):
    resource = pytest.importorskip("resource")
    return {
        "preexec_fn": lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (size, size)),
        # Python would keep bytecode that the limit had cut short, and fail on it ever after.
        "env": {"PYTHONDONTWRITEBYTECODE": "1"},
    }


def write_at_once(pumice_process, texts):
    with ThreadPoolExecutor(len(texts)) as pool:
        return list(pool.map(lambda text: pumice_process.json("remember", text), texts))


def test_simultaneous_first_writes_are_each_there_once(pumice, pumice_process):
    texts = [f"Queue {n} is drained at night." for n in range(WRITERS)]

    write_at_once(pumice_process, texts)

    assert sorted(hit["body"] for hit in pumice.json("list")["results"]) == sorted(texts)


def test_the_same_text_from_every_writer_leaves_one_memory(pumice, pumice_process):
    answers = write_at_once(pumice_process, ["Queues are drained at night."] * WRITERS)

    [hit] = pumice.json("list")["results"]
    assert {answer["id"] for answer in answers} == {hit["id"]}
    assert sum(answer["duplicate"] for answer in answers) == WRITERS - 1


def test_a_killed_writer_loses_nothing_acknowledged_and_blocks_nobody(pumice):
    acknowledged = set()
    for round in range(6):
        command = [sys.executable, "-c", ENDLESS_WRITER, str(round)]
        with subprocess.Popen(command, stdout=subprocess.PIPE, encoding="utf-8") as writer:
            try:
                acknowledged.add(writer.stdout.readline().strip())
                # Each round dies at another point of a write.
                time.sleep(round * 0.007)
            finally:
                writer.kill()
            acknowledged.update(line.strip() for line in writer.stdout if line.endswith("\n"))
    acknowledged.add(pumice.json("remember", "Written afterwards.")["id"])

    listed = pumice.json("list")
    assert {hit["id"] for hit in listed["results"]} >= acknowledged
    assert (listed["withheld"], listed["diagnostics"]) == ([], [])


@pytest.mark.parametrize("room", [0, 2000])
def test_a_full_disk_refuses_a_batch_whole(pumice, pumice_process, home, room):
    pumice.json("remember", "Prices are cents.")
    before = snapshot(home / "vault")
    batch = f'{{"body": "Short."}}\n{{"body": "{"Long. " * 500}"}}'

    line = pumice_process.refusal("remember", "--input", "-", stdin=batch, **files_up_to(room))

    assert str(home) in line
    assert snapshot(home / "vault") == before
    assert len(pumice.json("list")["results"]) == 1


def test_recall_works_on_a_full_disk(pumice, pumice_process, shop):
    pumice.json("remember", "Prices are cents.", "--anchor", "money.py::to_cents")

    answer = pumice_process.json("recall", "prices", **files_up_to(0))

    assert [hit["body"] for hit in answer["results"]] == ["Prices are cents."]


def test_too_old_an_sqlite_is_named_and_harms_nothing(pumice, home, monkeypatch):
    pumice.json("remember", "Prices are cents.")
    before = snapshot(home / "vault")
    with monkeypatch.context() as patch:
        patch.setattr(sqlite3, "sqlite_version_info", (3, 30, 1))
        for command in (["recall", "prices"], ["remember", "Deploy on Mondays."]):
            assert "needs 3.31 or later" in pumice.refusal(*command)

    assert snapshot(home / "vault") == before
    assert len(pumice.json("list")["results"]) == 1
