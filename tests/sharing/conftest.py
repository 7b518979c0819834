import pytest
from sharing.machines import Machine, new_folder


@pytest.fixture
def vault(tmp_path):
    return new_folder(tmp_path / "team-vault")


@pytest.fixture
def unconnected(tmp_path):
    return Machine(tmp_path / "desktop")


@pytest.fixture
def desktop(unconnected, vault):
    unconnected.connect(vault)
    return unconnected


@pytest.fixture
def laptop(tmp_path, vault):
    machine = Machine(tmp_path / "laptop")
    machine.connect(vault)
    return machine
