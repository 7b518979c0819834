"""What the tests of memories share."""

import shutil
from pathlib import Path

import pytest

import pumice

MONEY = (
    "def to_cents(amount):\n    return round(amount * 100)\n\n\ndef label():\n    return 'EUR'\n"
)


@pytest.fixture
def memory(repo):
    repo.write("money.py", MONEY)
    repo.commit()
    return pumice.Memory(repo.root)


@pytest.fixture
def folder(memory, home):
    """The project's folder of memories in the built-in vault."""
    path = home / "vault/Pumice/Memories" / memory.status().project.key
    path.mkdir(parents=True)
    return path


def served(memory, query=None):
    """Return the texts that are listed, or that a query recalls."""
    recalled = memory.list() if query is None else memory.recall(query)
    return sorted(hit.body for hit in recalled.results)


def reasons(memory):
    return sorted(item.reason for item in memory.list(all=True).withheld)


def drop_index(home):
    shutil.rmtree(home / "cache")


def conflict_copy(file, day="20270102"):
    file = Path(file)
    return Path(shutil.copy(file, file.with_stem(f"{file.stem}.sync-conflict-{day}-093000")))


def holders(folder, text):
    """Return the files that hold the text in their name or their bytes, in any case."""
    text = text.lower()
    return [
        path
        for path in Path(folder).rglob("*")
        if text in path.name.lower()
        or (path.is_file() and text.encode() in path.read_bytes().lower())
    ]
