from contextlib import closing

import pytest

from pumice.code.changed_code import ChangedCode
from pumice.code.checkout import find_checkout
from pumice.code.sources import Sources


class Commands:
    """Calls `Sources` as commands do: a new instance each time, and one cache between them."""

    def __init__(self, root, cache_file):
        self.root = root
        self.cache_file = cache_file

    def open(self, **options):
        return closing(Sources(find_checkout(self.root), self.cache_file, **options))

    def anchor(self, spec, base=None):
        with self.open() as sources:
            return sources.anchor(spec, base or self.root)

    def __getattr__(self, method):
        def call(*arguments):
            with self.open() as sources:
                changed = ChangedCode(sources, self.cache_file.with_name("old-code"))
                return getattr(changed if hasattr(changed, method) else sources, method)(*arguments)

        return call


@pytest.fixture
def code(repo, tmp_path):
    return Commands(repo.root, tmp_path / "cache" / "anchors.db")


@pytest.fixture
def git_calls(tmp_path, monkeypatch):
    """Return a function that counts the git processes started since it was last called."""
    log = tmp_path / "git-trace"
    monkeypatch.setenv("GIT_TRACE", str(log))

    def count():
        calls = log.read_bytes().count(b"built-in: git") if log.exists() else 0
        log.unlink(missing_ok=True)
        return calls

    return count
