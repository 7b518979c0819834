"""The kinds of thing that setup puts in a host's file. Each knows how to come out again."""

import shutil
from typing import Any, NamedTuple

from pumice.agents.setup.jsonc import Keys
from pumice.agents.setup.launcher import is_generated, runs_hook
from pumice.agents.setup.settings_file import SettingsFile

# The hook keeps a shorter deadline of its own. Codex allows a session's end 3 s at most.
_HOOK_SECONDS = {"sessionstart": 10, "sessionend": 3}
_USUAL_HOOK_SECONDS = 5


class Claim(NamedTuple):
    """What setup did to a file, as the receipt keeps it."""

    kind: str
    keys: list[str | int]
    value: Any = None
    was: Any = None


class Default(NamedTuple):
    """A setting that is made only if the user has not made it."""

    label: str
    keys: Keys
    value: Any

    def add(self, document: SettingsFile, earlier: Claim | None) -> Claim | None:
        if document.get(self.keys) is not None:
            return earlier
        document.put(self.keys, self.value)
        return Claim("value", list(self.keys), self.value)


class Rule(NamedTuple):
    """An item in a list."""

    label: str
    keys: Keys
    value: str

    def add(self, document: SettingsFile, earlier: Claim | None) -> Claim | None:
        if earlier and earlier.value != self.value:
            withdraw(document, earlier)
            earlier = None
        if self.value in (items := document.items(self.keys)):
            return earlier
        document.put([*self.keys, len(items)], self.value)
        return Claim("rule", list(self.keys), self.value)


class Server(NamedTuple):
    """The MCP server's entry. After the first time, only its command and home are kept current."""

    keys: Keys
    entry: dict[str, Any]
    home: str
    variables: str = "env"
    label: str = "MCP server"

    def add(self, document: SettingsFile, earlier: Claim | None) -> Claim | None:
        command, home = [*self.keys, "command"], [*self.keys, self.variables, "PUMICE_HOME"]
        wanted, found = self.entry["command"], document.get(command)
        if document.get(self.keys) is None:
            variables = {self.variables: {"PUMICE_HOME": self.home}} if self.home else {}
            document.put(self.keys, self.entry | variables)
        elif earlier and earlier.kind == "server" and found == earlier.value:
            document.put(command, wanted)
            if self.home:
                document.put(home, self.home)
            else:
                document.delete(home)
        elif _is_stale(found):
            document.put(command, wanted)
            return Claim("command", list(self.keys), wanted, earlier.was if earlier else found)
        else:
            return earlier
        return Claim("server", list(self.keys), wanted)


class HookTable(NamedTuple):
    """The events that a host tells `pumice-hook` about, and how its settings spell them."""

    events: dict[str, str]
    """Each with a pattern for the tools that it is limited to."""
    ticks_per_second: int = 1
    """The unit of a timeout."""
    is_flat: bool = False
    """An event lists its commands directly, not in groups with a matcher."""
    version: int | None = None
    """What the file must declare, if anything."""

    def entry(self, event: str, matcher: str, command: str) -> dict[str, Any]:
        """Return one item of an event's list."""
        timeout = _HOOK_SECONDS.get(event.lower(), _USUAL_HOOK_SECONDS) * self.ticks_per_second
        if self.is_flat:
            return {"command": command, "timeout": timeout}
        handlers = {"hooks": [{"type": "command", "command": command, "timeout": timeout}]}
        return {"matcher": matcher, **handlers} if matcher else handlers


class Hooks(NamedTuple):
    table: HookTable
    command: str
    keys: Keys = ("hooks",)
    label: str = "hooks"

    def add(self, document: SettingsFile, earlier: Claim | None) -> Claim | None:
        # Removal leaves the version in place, as hooks that the user adds later need it too.
        if self.table.version and document.get(["version"]) is None:
            document.put(["version"], self.table.version)
        for event, matcher in self.table.events.items():
            keys = [*self.keys, event]
            entries = document.items(keys)
            found = [(at, line) for at, line in _commands_in(entries) if runs_hook(line)]
            if not found:
                entry = self.table.entry(event, matcher, self.command)
                document.put([*keys, len(entries)], entry)
            for at, line in found:
                if is_generated(line):
                    document.put([*keys, *at, "command"], self.command)
        return Claim("hooks", list(self.keys))


class WholeFile(NamedTuple):
    """A whole file. One that the user wrote or edited is theirs."""

    label: str
    text: str
    keys: Keys = ()

    def add(self, document: SettingsFile, earlier: Claim | None) -> Claim | None:
        if document.text is not None and not (earlier and earlier.value == document.digest):
            return earlier
        document.text = self.text
        return Claim("text", [], document.digest)


Part = Default | Rule | Server | Hooks | WholeFile


def withdraw(document: SettingsFile, claim: Claim) -> None:
    """Take out what was claimed, unless the user has since made it their own."""
    keys, command = claim.keys, [*claim.keys, "command"]
    match claim.kind:
        case "text" if document.digest == claim.value:
            document.text = None
        case "value" if document.get(keys) == claim.value:
            document.delete(keys)
        case "rule" if claim.value in (items := document.items(keys)):
            document.delete([*keys, items.index(claim.value)])
        case "server" | "command" if document.get(command) == claim.value:
            if claim.was is None:
                document.delete(keys)
            else:
                document.put(command, claim.was)
        case "hooks":
            events = document.get(keys)
            for event in events if isinstance(events, dict) else ():
                _withdraw_hooks(document, [*keys, event])


def _withdraw_hooks(document: SettingsFile, keys: Keys) -> None:
    entries = document.get(keys)
    for at, line in reversed(_commands_in(entries if isinstance(entries, list) else [])):
        if is_generated(line):
            is_alone = len(at) > 1 and len(document.items([*keys, *at[:-1]])) == 1
            document.delete([*keys, *(at[:1] if is_alone else at)])


def _commands_in(entries: list[Any]) -> list[tuple[Keys, Any]]:
    """Return the command of each handler in an event's list, with the handler's place."""
    found: list[tuple[Keys, Any]] = []
    for index, entry in enumerate(entries):
        if isinstance(entry, dict) and isinstance(entry.get("hooks"), list):
            found += [((index, "hooks", *at), line) for at, line in _commands_in(entry["hooks"])]
        elif isinstance(entry, dict):
            found.append(((index,), entry.get("command")))
    return found


def _is_stale(command: Any) -> bool:
    """Tell whether this names a `pumice` program that is no longer there."""
    program = str(command[0] if command and isinstance(command, list) else command)
    return program.lower().removesuffix(".exe").endswith("pumice") and not shutil.which(program)
