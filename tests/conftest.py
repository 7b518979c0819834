import io
import os
import subprocess

import pytest
from support import MONEY, PUMICE, CommandLine, Outcome, Repo, as_bytes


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


@pytest.fixture
def shop(repo):
    """The repository, with `money.py` committed."""
    repo.write("money.py", MONEY)
    repo.commit()
    return repo


@pytest.fixture
def pumice(repo, monkeypatch, capsys):
    """The command line, run inside this process from the repository's root."""
    from pumice.cli import main

    def run(arguments, stdin=""):
        monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(as_bytes(stdin)), "utf-8"))
        return Outcome(main.run(arguments), *capsys.readouterr())

    monkeypatch.chdir(repo.root)
    return CommandLine(run)


@pytest.fixture
def pumice_process(repo):
    """The command line as a real process. Options go to `subprocess.run`; `env` adds variables."""

    def run(arguments, stdin="", env=None, **options):
        done = subprocess.run(
            [*PUMICE, *arguments],
            input=as_bytes(stdin),
            env=os.environ | (env or {}),
            timeout=120,
            **{"cwd": repo.root, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE} | options,
        )
        return Outcome(done.returncode, (done.stdout or b"").decode(), done.stderr.decode())

    return CommandLine(run)
