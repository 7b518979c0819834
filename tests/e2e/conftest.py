"""Two real Syncthing processes that can reach each other over loopback, and nothing else."""

import os
import shutil
import socket
import subprocess
import time
from contextlib import ExitStack
from xml.etree import ElementTree

import pytest

PATIENCE_SECONDS = 90
OPTIONS = {
    "globalAnnounceEnabled": "false",
    "localAnnounceEnabled": "false",
    "announceLANAddresses": "false",
    "relaysEnabled": "false",
    "natEnabled": "false",
    "stunKeepaliveStartS": "0",
    "autoUpgradeIntervalH": "0",
    "crashReportingEnabled": "false",
    "urAccepted": "-1",
    "startBrowser": "false",
    "setLowPriority": "false",
    "reconnectionIntervalS": "5",
}


class Syncthing:
    """One device, with its keys, settings and copy of the vault in a folder of its own."""

    def __init__(self, folder, port):
        self.vault = folder / "vault"
        self.vault.mkdir(parents=True)
        self.address = f"tcp4://127.0.0.1:{port}"
        self.log = folder / "syncthing.log"
        self._home = folder / "syncthing"
        self._config = self._home / "config.xml"
        self._process = None
        # Its own variables and a proxy's would override the settings below.
        self._environment = {"PATH": os.environ["PATH"], "HOME": str(folder)}
        self._environment |= {"STNOUPGRADE": "1", "STNODEFAULTFOLDER": "1"}
        generate = ["syncthing", "generate", "--home", self._home, "--skip-port-probing"]
        subprocess.run(generate, env=self._environment, check=True, capture_output=True, timeout=60)
        self.id = ElementTree.parse(self._config).find("device").get("id")

    def pair_with(self, other):
        tree = ElementTree.parse(self._config)
        root = tree.getroot()
        root.find("gui").set("enabled", "false")
        for name, value in (OPTIONS | {"listenAddress": self.address}).items():
            root.find(f"options/{name}").text = value
        peer = ElementTree.SubElement(root, "device", id=other.id)
        ElementTree.SubElement(peer, "address").text = other.address
        scanning = {"rescanIntervalS": "1", "fsWatcherEnabled": "false"}
        shared = ElementTree.SubElement(root, "folder", scanning, id="vault", path=str(self.vault))
        ElementTree.SubElement(shared, "maxConflicts").text = "-1"
        for device in (self, other):
            ElementTree.SubElement(shared, "device", id=device.id)
        tree.write(self._config, encoding="utf-8")

    def start(self):
        # This skips the supervising parent, so that the one process we hold is all there is.
        environment = self._environment | {"STMONITORED": "yes"}
        with self.log.open("ab") as log:
            self._process = subprocess.Popen(
                ["syncthing", "serve", "--home", self._home, "--no-browser", "--no-restart"],
                env=environment,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
            )

    def stop(self):
        if self._process is not None:
            self._process.terminate()
            try:
                self._process.wait(timeout=15)
            except subprocess.TimeoutExpired:
                self._process.kill()
                self._process.wait()

    def notes(self):
        files = self.vault.rglob("*.md")
        return {file.relative_to(self.vault): file.read_bytes() for file in files}

    def wait_until_level_with(self, other):
        deadline = time.monotonic() + PATIENCE_SECONDS
        while self.notes() != other.notes():
            if time.monotonic() > deadline:
                logs = (device.log.read_text(encoding="utf-8") for device in (self, other))
                pytest.fail("\n".join(["The two vaults still differ.", *logs]))
            time.sleep(0.1)


def free_ports():
    with socket.create_server(("127.0.0.1", 0)) as a, socket.create_server(("127.0.0.1", 0)) as b:
        return a.getsockname()[1], b.getsockname()[1]


@pytest.fixture
def devices(tmp_path):
    """Two paired devices, both running."""
    if shutil.which("syncthing") is None:
        message = "Syncthing is not installed. Install it, as with `apt-get install syncthing`."
        pytest.fail(message, pytrace=False)
    folders = (tmp_path / "desktop", tmp_path / "laptop")
    pair = list(map(Syncthing, folders, free_ports(), strict=False))
    with ExitStack() as stack:
        for device, other in (pair, pair[::-1]):
            device.pair_with(other)
            stack.callback(device.stop)
            device.start()
        yield pair
