"""The kinds of thing that setup puts in a host's file. Each knows how to come out again."""

import shutil
from typing import Any, NamedTuple

from pumice.agents.setup.document import SettingsFile
from pumice.agents.setup.hook_table import EVENTS, commands_in, hook_entry
from pumice.agents.setup.jsonc import Keys
from pumice.agents.setup.launcher import is_generated, runs_hook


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


class Hooks(NamedTuple):
    host: str
    command: str
    keys: Keys = ("hooks",)
    label: str = "hooks"

    def add(self, document: SettingsFile, earlier: Claim | None) -> Claim | None:
        # It is not claimed, as hooks that the user adds later need it too.
        if self.host == "cursor" and document.get(["version"]) is None:
            document.put(["version"], 1)
        for event, matcher in EVENTS[self.host].items():
            keys = [*self.keys, event]
            entries = document.items(keys)
            found = [(at, line) for at, line in commands_in(entries) if runs_hook(line)]
            if not found:
                entry = hook_entry(self.host, event, matcher, self.command)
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
    for at, line in reversed(commands_in(entries if isinstance(entries, list) else [])):
        if is_generated(line):
            is_alone = len(at) > 1 and len(document.items([*keys, *at[:-1]])) == 1
            document.delete([*keys, *(at[:1] if is_alone else at)])


def _is_stale(command: Any) -> bool:
    """Tell whether this names a `pumice` program that is no longer there."""
    program = str(command[0] if command and isinstance(command, list) else command)
    return program.lower().removesuffix(".exe").endswith("pumice") and not shutil.which(program)
