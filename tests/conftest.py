import os

import pytest
from support import Repo


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    """Give every test its own HOME and PUMICE_HOME, and none of the caller's agent or git state."""
    for name in list(os.environ):
        if name.startswith(("PUMICE", "GIT_", "XDG_", "CLAUDE", "CODEX", "GEMINI", "CURSOR")):
            monkeypatch.delenv(name)
    user = tmp_path / "user"
    user.mkdir()
    (user / ".gitconfig").write_text(
        "[user]\nname = Tester\nemail = tester@example.com\n[init]\ndefaultBranch = main\n",
        encoding="utf-8",
    )
    monkeypatch.setenv("HOME", str(user))
    monkeypatch.setenv("USERPROFILE", str(user))
    monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")
    monkeypatch.setenv("PUMICE_HOME", str(tmp_path / "pumice-home"))
    return tmp_path / "pumice-home"


@pytest.fixture
def repo(tmp_path):
    return Repo.create(tmp_path / "shop")
