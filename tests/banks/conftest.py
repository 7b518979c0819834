import json
import shlex
import sys
from pathlib import Path

import pytest
from hindsight_server import running_hindsight


@pytest.fixture
def hindsight():
    with running_hindsight() as server:
        yield server


@pytest.fixture
def bank(pumice, hindsight):
    """A Hindsight server whose bank `team` the project is connected to."""
    pumice.json("connect", "--hindsight", hindsight.url, "--bank", "team")
    return hindsight


class McpBank:
    """The folder in which `mcp_bank.py` keeps its state."""

    def __init__(self, folder):
        self.folder = folder
        script = Path(__file__).with_name("mcp_bank.py")
        self.command = shlex.join([Path(p).as_posix() for p in (sys.executable, script, folder)])

    def behave(self, mode):
        (self.folder / "mode").write_text(mode, encoding="utf-8")

    def read(self, name):
        file = self.folder / name
        return json.loads(file.read_bytes()) if file.exists() else {}

    @property
    def texts(self):
        return list(self.read("texts").values())


@pytest.fixture
def mcp(tmp_path):
    (tmp_path / "an mcp bank").mkdir()
    return McpBank(tmp_path / "an mcp bank")
