import pytest
from support import Repo

from pumice import Memory, Vault


class Folder(Repo):
    """A folder of notes."""

    def search(self, query, **options):
        return Vault(self.root).search(query, **options)

    def paths(self, query, **options):
        return [result.path for result in self.search(query, **options).results]

    def read(self, path, section=None, **options):
        return Vault(self.root).read(path, section, **options)


@pytest.fixture
def notes(tmp_path):
    (tmp_path / "notes").mkdir()
    return Folder(tmp_path / "notes")


@pytest.fixture
def own(home):
    """The user's own vault."""
    (home / "vault").mkdir(parents=True)
    return Folder(home / "vault")


@pytest.fixture
def memory(repo):
    return Memory(repo.root)


@pytest.fixture
def vault(repo):
    return Vault(project=repo.root)
