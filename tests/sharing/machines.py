"""Machines with a home and a checkout each, and what the tests ask of a vault."""

import os
from contextlib import contextmanager
from pathlib import Path
from unittest.mock import patch

from support import MONEY, Repo

import pumice

ORIGIN = "git.internal-host.example/acme/shop"
PRIVATE = "Staging is at 10.4.7.9."


class Machine:
    """Has the methods of `pumice.Memory`, each run in this machine's home."""

    def __init__(self, folder, origin=ORIGIN):
        self.home = folder / "home"
        self.config = self.home / "config.toml"
        self.repo = Repo.create(folder / f"{folder.name}-checkout")
        self.repo.git("remote", "add", "origin", f"https://{origin}.git")
        self.repo.write("money.py", MONEY)

    def __getattr__(self, name):
        def call(*arguments, dry_run=False, **options):
            with self.active():
                memory = pumice.Memory(self.repo.root, dry_run=dry_run)
                return getattr(memory, name)(*arguments, **options)

        return call

    def active(self):
        return patch.dict(os.environ, PUMICE_HOME=str(self.home))

    def home_page(self):
        return self.__getattr__("home")()

    def told(self):
        return sorted(hit.body for hit in self.list().results)

    def reasons(self):
        return sorted(item.reason for item in self.list(all=True).withheld)

    def waiting(self):
        outbox = self.status().outbox
        return outbox.queued, outbox.blocked


def new_folder(path):
    path.mkdir()
    return path


def everything_in(folder):
    """Return every name and byte beneath a folder, in lower case."""
    paths = sorted(Path(folder).rglob("*"))
    names = [path.relative_to(folder).as_posix() for path in paths]
    texts = [path.read_bytes().decode("latin-1") for path in paths if path.is_file()]
    return "\n".join([*names, *texts]).lower()


@contextmanager
def away(vault):
    """Unmount the vault's drive for a while."""
    parked = vault.rename(vault.with_name("parked"))
    yield
    parked.rename(vault)


@contextmanager
def broken_settings(machine, damage):
    settings = machine.config.read_text(encoding="utf-8")
    machine.config.write_text(damage(settings), encoding="utf-8")
    yield
    machine.config.write_text(settings, encoding="utf-8")
