"""Bringing a host's files to what Pumice needs, or back to what they were."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from pumice.agents.hosts.claude_code.settings import ClaudeCode
from pumice.agents.hosts.codex.settings import Codex
from pumice.agents.hosts.cursor.settings import Cursor
from pumice.agents.hosts.gemini_cli.settings import GeminiCli
from pumice.agents.hosts.opencode.settings import OpenCode
from pumice.agents.setup.host import Host
from pumice.agents.setup.launcher import Launcher, find_launcher
from pumice.agents.setup.parts import Claim, Part, Server, WholeFile, withdraw
from pumice.agents.setup.receipt import (
    Footprint,
    portable,
    read_receipt,
    receipt_file,
    receipt_text,
)
from pumice.agents.setup.settings_file import SettingsFile
from pumice.errors import NotFound, PumiceError

HOSTS = {host.name: host for host in (ClaudeCode, Codex, GeminiCli, Cursor, OpenCode)}
_BLANK = ("", "{}", '{"version":1}')


class FileChange(NamedTuple):
    file: str
    action: str
    """`create`, `update` or `delete`."""
    parts: list[str]


class HostResult(NamedTuple):
    host: str
    changes: list[FileChange]
    notes: list[str]
    approve: str = ""
    error: str = ""


class Setup(NamedTuple):
    hosts: list[HostResult]


def set_up(names: Sequence[str], *, remove: bool = False, dry_run: bool = False) -> Setup:
    """Wire or unwire the named hosts, else all that are here. One's failure stops no other."""
    hosts = [HOSTS[name]() for name in dict.fromkeys(names)] or installed_hosts()
    if not hosts and not remove:
        hint = f"Install one, or name it with --host: {', '.join(HOSTS)}."
        raise NotFound("No coding agent was found on this machine", hint=hint)
    launcher = None if remove else find_launcher()
    results = []
    for host in hosts:
        try:
            plan = Plan(host, launcher)
            if not dry_run:
                plan.carry_out()
            approve = host.approval if launcher and plan.changes else ""
            results.append(HostResult(host.name, plan.changes, plan.notes, approve))
        except PumiceError as error:
            results.append(HostResult(host.name, [], [], error=str(error)))
    return Setup(results)


def installed_hosts() -> list[Host]:
    return [host for host in (kind() for kind in HOSTS.values()) if host.is_installed()]


class Plan:
    """Every edit for one host, made in memory first. With no launcher, it is a removal."""

    def __init__(self, host: Host, launcher: Launcher | None) -> None:
        self.changes: list[FileChange] = []
        self.notes: list[str] = []
        self._host = host
        self._before = read_receipt(host)
        self._after: dict[Path, Footprint] = {}
        self._edited: list[SettingsFile] = []
        self._of_others = _footprints_of_others(host)
        wanted: dict[Path, list[Part]] = {}
        for file, part in host.parts(launcher) if launcher else ():
            wanted.setdefault(file, []).append(part)
        for file in wanted | self._before:
            self._plan(SettingsFile(file), wanted.get(file, []))
        if launcher and host.has_plugin():
            self.notes.append("The Pumice plugin brings the hooks and the skill.")

    def carry_out(self) -> None:
        # The receipt lists both old and new entries meanwhile, so `--remove` works after a crash.
        self._save_receipt(self._before | self._after)
        for document in self._edited:
            document.save()
        self._save_receipt(self._after)
        gone = (self._before[file] for file in self._before.keys() - self._after.keys())
        for folder in sorted({name for file in gone for name in file.folders}, reverse=True):
            with suppress(OSError):
                Path(folder).expanduser().rmdir()

    def _plan(self, document: SettingsFile, parts: list[Part]) -> None:
        file = document.file
        shared = self._of_others.get(file)
        if shared and not parts:
            return
        earlier = self._before.get(file) or shared or _first_footprint(document)
        is_untouched = document.digest == earlier.digest
        unwanted = {tuple(claim.keys): claim for claim in earlier.claims}
        labels, claims = self._add(document, parts, unwanted)
        if not parts and is_untouched and earlier.undo:
            document.revert(earlier.undo)
        else:
            for claim in unwanted.values():
                withdraw(document, claim)
            for keys in sorted(earlier.containers, key=len, reverse=True):
                if document.get(keys) in ({}, []):
                    document.delete(keys)
        if earlier.created and "".join((document.text or "").split()) in _BLANK:
            document.text = None
        if claims:
            footprint = Footprint(claims, earlier.created, folders=earlier.folders)
            footprint.containers = earlier.containers + document.containers
            if is_untouched:
                footprint.digest, footprint.undo = document.digest, earlier.undo + document.undo
            self._after[file] = footprint
        self._note_change(document, labels)

    def _add(
        self, document: SettingsFile, parts: list[Part], earlier: dict[tuple[str | int, ...], Claim]
    ) -> tuple[list[str], list[Claim]]:
        """Add the parts, taking each one's claim out of `earlier`.

        Return the labels of those that changed the file, which a dry run shows, and the new claims.
        """
        labels, claims, file = [], [], portable(document.file)
        for part in parts:
            text = document.text
            if claim := part.add(document, earlier.pop(tuple(part.keys), None)):
                claims.append(claim)
            if document.text != text:
                labels.append(part.label)
            elif isinstance(part, WholeFile) and text != part.text:
                self.notes.append(f"{file} is your own, and was kept.")
            elif isinstance(part, Server) and not claim:
                self.notes.append(f"The pumice server in {file} is your own: kept.")
        return labels, claims

    def _note_change(self, document: SettingsFile, labels: list[str]) -> None:
        if document.text != document.original:
            document.check_writable()
            action = "create" if document.original is None else "update"
            action = "delete" if document.text is None else action
            self.changes.append(FileChange(str(document.file), action, labels))
            self._edited.append(document)

    def _save_receipt(self, footprints: dict[Path, Footprint]) -> None:
        receipt = SettingsFile(receipt_file(self._host))
        receipt.text = receipt_text(footprints)
        if receipt.text != receipt.original:
            receipt.save()


def _first_footprint(document: SettingsFile) -> Footprint:
    folders = [portable(folder) for folder in document.file.parents if not folder.exists()]
    return Footprint(created=document.text is None, folders=folders, digest=document.digest)


def _footprints_of_others(host: Host) -> dict[Path, Footprint]:
    """Two hosts can share a file, and it stays until the last of them is unwired."""
    footprints: dict[Path, Footprint] = {}
    for name in HOSTS.keys() - {host.name}:
        with suppress(PumiceError):
            footprints |= read_receipt(HOSTS[name]())
    return footprints
