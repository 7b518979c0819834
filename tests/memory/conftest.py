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
