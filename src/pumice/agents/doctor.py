"""Finding out why memory does not arrive. Every problem comes with its fix."""

import os
import shutil
import subprocess
from collections.abc import Iterator
from pathlib import Path
from statistics import median
from typing import Any, NamedTuple

from pumice.agents.hook import OUT_OF_TIME, is_turned_off
from pumice.agents.hooks import log
from pumice.agents.install import Plan, installed_hosts
from pumice.agents.setup.host import Host
from pumice.agents.setup.launcher import REINSTALL, find_launcher
from pumice.agents.setup.receipt import portable, receipt_file
from pumice.errors import PumiceError
from pumice.journal.text import counted
from pumice.memory.status import status
from pumice.system.config import SETTINGS, Config, find_home
from pumice.workspace.workspace import Workspace

_RUNS_READ, _RUNS_SHOWN = 200, 5
_START_SECONDS = 20
_BUSY = "The machine was busy, or the index was unfinished, which this command has mended."


class Diagnosis(NamedTuple):
    name: str
    detail: str
    fix: str = ""
    """Empty unless this is a problem."""


class Timing(NamedTuple):
    host: str
    event: str
    runs: int
    median_ms: int
    max_ms: int


class Report(NamedTuple):
    ok: bool
    checks: list[Diagnosis]
    timings: list[Timing]
    failures: list[dict[str, Any]]
    injections: list[dict[str, Any]]


def examine(folder: Path) -> Report:
    """Check the hosts, the settings and this folder's project, and sum up the hooks' log."""
    space = Workspace.for_folder(folder)
    runs = log.recent(str(find_home().state), _RUNS_READ)
    by_event: dict[tuple[str, str], list[dict[str, Any]]] = {}
    # Runs with unreadable input have no event, so no later success could clear their error.
    for run in (run for run in runs if run["event"]):
        by_event.setdefault((run["host"], run["event"]), []).append(run)
    checks = [*_hosts({host for host, _ in by_event}), *_settings(space), *_memory(space)]
    timings = []
    for (host, event), alike in sorted(by_event.items()):
        times = [run["ms"] for run in alike]
        timings.append(Timing(host, event, len(times), round(median(times)), round(max(times))))
        if error := alike[-1]["error"]:
            fix = _BUSY if error == OUT_OF_TIME else "Mend that and any problem above."
            fix += " This clears when the hook next succeeds."
            checks.append(Diagnosis(host, f"The last {event} hook failed: {error}", fix))
    return Report(
        ok=not any(check.fix for check in checks),
        checks=checks,
        timings=timings,
        failures=[run for run in runs if run["error"]][-_RUNS_SHOWN:],
        injections=[run for run in runs if run["injected"]][-_RUNS_SHOWN:],
    )


def _hosts(heard_from: set[str]) -> Iterator[Diagnosis]:
    unwired = []
    hosts = installed_hosts()
    for host in hosts:
        try:
            if receipt_file(host).exists() or host.has_plugin():
                yield _wiring(host, host.name in heard_from)
            else:
                unwired.append(host.name)
        except PumiceError as error:
            yield Diagnosis(host.name, error.message, error.hint)
    if unwired:
        # A user who has set up one host may have left the others out on purpose.
        fix = "Run `pumice setup`." if len(unwired) == len(hosts) else ""
        yield Diagnosis("agents", f"Installed, but not set up: {', '.join(unwired)}", fix)
    if not hosts:
        yield Diagnosis("agents", "No coding agent was found", "Run `pumice setup --host HOST`.")


def _wiring(host: Host, has_run: bool) -> Diagnosis:
    launcher = find_launcher()
    if changes := Plan(host, launcher).changes:
        files = ", ".join(portable(Path(change.file)) for change in changes)
        fix = f"Run `pumice setup --host {host.name}`."
        return Diagnosis(host.name, f"Missing, or made for another installation: {files}", fix)
    if switch := host.hooks_switch():
        return Diagnosis(host.name, "All hooks are turned off", f"Remove {switch}.")
    hook = shutil.which("pumice-hook") if host.has_plugin() else launcher.hook
    if hook is None:
        fix = f"Add {launcher.hook.parent} to PATH."
        return Diagnosis(host.name, "The plugin cannot find `pumice-hook`", fix)
    commands = [[str(launcher.pumice), "--version"]]
    if host.hooks:
        commands.append([str(hook), host.name])
    for command in commands:
        if failure := _failure(command):
            return Diagnosis(host.name, f"{command[0]} does not run: {failure}", REINSTALL)
    if has_run or not host.hooks:
        return Diagnosis(host.name, "Set up")
    return Diagnosis(host.name, f"Set up, but no hook has run lately. {host.approval}".rstrip("."))


def _failure(command: list[str]) -> str:
    try:
        done = subprocess.run(
            command,
            input=b"{}",
            capture_output=True,
            env=os.environ | {"PUMICE_OFF": "1"},
            timeout=_START_SECONDS,
        )
    except (OSError, subprocess.TimeoutExpired) as error:
        return str(error)
    last_line = done.stderr.decode(errors="replace").strip().rpartition("\n")[2]
    return (last_line or f"exit status {done.returncode}") if done.returncode else ""


def _settings(space: Workspace) -> Iterator[Diagnosis]:
    try:
        config = Config.load(space.home.config)
        values = {name: config.get(name, space.project.ids) for name in SETTINGS}
    except PumiceError as error:
        yield Diagnosis("settings", error.message, error.hint)
        return
    if is_turned_off():
        yield Diagnosis("settings", "PUMICE_OFF turns the hooks off", "Unset it.")
    elif not values["enabled"]:
        scope = " --project" if config.override("enabled", space.project.ids) is False else ""
        fix = f"Run `pumice config set{scope} enabled true`."
        yield Diagnosis("settings", "The hooks are turned off", fix)
    else:
        yield Diagnosis("settings", portable(config.file))


def _memory(space: Workspace) -> Iterator[Diagnosis]:
    if space.project.checkout.is_refused():
        detail = "It is missing or refuses this repository, so the origin and renames are unknown"
        yield Diagnosis("git", detail, "Run `git status` here, and do what it says.")
    try:
        state = space.read(status, thorough=True)
    except PumiceError as error:
        yield Diagnosis("index", error.message, error.hint)
        return
    connections = dict.fromkeys(filter(None, (state.connection, state.own_connection)))
    for connection in connections:
        is_down = connection.state == "unavailable"
        option = " --default" if connection.default else ""
        fix = f"Bring it back, or run `pumice disconnect{option}`." if is_down else ""
        yield Diagnosis("connection", f"{connection.target} is {connection.state}", fix)
    if not connections:
        yield Diagnosis("connection", "None, so memories stay on this machine")
    if bank := state.bank:
        fix = "Start it, or run `pumice disconnect --bank`." * (bank.state == "unavailable")
        yield Diagnosis("bank", f"{bank.bank} at {bank.target} is {bank.state}", fix)
    if state.outbox.queued:
        yield Diagnosis("outbox", f"{state.outbox.queued} queued", "Run `pumice retry`.")
    for item in state.outbox.items:
        yield Diagnosis("outbox", f"{item.id} is blocked", item.reason)
    if not state.outbox.queued and not state.outbox.items:
        yield Diagnosis("outbox", "Empty")
    in_use = counted(state.memories.eligible, "memory", "memories")
    counts = f"{in_use} in use, {state.memories.withheld} withheld"
    yield Diagnosis("index", f"{counts}, in project {state.project.id}")
    told = [str(error) for error in space.scan.unreachable.values()]
    for line in state.diagnostics:
        if str(space.home.config) not in line and not (connections and line in told):
            yield Diagnosis("index", line.rstrip("."), "Mend what it names, then run this again.")
