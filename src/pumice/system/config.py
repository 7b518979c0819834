"""Where Pumice keeps its files, and the user's settings."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple
lazy import tomllib
lazy from difflib import get_close_matches

lazy import tomlkit

from pumice.errors import InvalidConfig
from pumice.system.files import explained, write_file
from pumice.system.folders import user_places

Value = str | int | bool | list[str]


class Home(NamedTuple):
    """This user's folders."""

    config: Path
    vault: Path
    state: Path
    cache: Path

    @property
    def journal_index(self) -> Path:
        return self.cache / "journal-v1.sqlite"

    @property
    def search_indexes(self) -> Path:
        """The folder that has one index for each set of folders that search has read."""
        return self.cache / "notes"


class Setting(NamedTuple):
    """A setting's default, which also gives its type."""

    default: Value
    meaning: str
    choices: tuple[str, ...] = ()


SETTINGS = {
    "author": Setting("", "The name on what you save. Empty means git's user.name."),
    "brief.budget": Setting(2500, "The size of the brief, in bytes."),
    "check_commands": Setting([], "More commands that, on passing, prove an agent's edits."),
    "enabled": Setting(True, "Whether hooks do anything. PUMICE_OFF=1 also turns them off."),
    "journal.devices": Setting(
        ["mac[1-5]=claude-code", "cloud-vm=claude-code", "codex=codex"],
        "DEVICE=AGENT: who ran a logged task whose model does not say. DEVICE may be a glob.",
    ),
    "journal.generic_words": Setting(
        [
            *("it", "this", "that", "i", "me", "you", "we", "they", "user", "assistant", "system"),
            *("thing", "stuff", "something", "idea", "task", "project", "message", "data"),
            *("none", "null", "unknown", "n/a", "true", "false"),
        ],
        "Names that get no entity page, with or without an article or a plural s.",
    ),
    "learning": Setting(
        "agent",
        "Who saves decisions once checks pass: the agent, a separate model, or nobody.",
        ("agent", "model", "off"),
    ),
    "learning_daily_cap": Setting(20, "The most model calls in a day, with learning = model."),
    "learning_model": Setting("", "The model's name, with learning = model."),
    "learning_url": Setting("", "An OpenAI-compatible base URL. Empty means the host's own CLI."),
    "recall.budget": Setting(8000, "The size of an answer to an agent, in bytes."),
    "recall.limit": Setting(10, "The most memories that one recall returns."),
    "search.include": Setting([], "More folders to search: in your vault, or absolute."),
    "session_notes": Setting(True, "Whether hooks keep a note of each session in your vault."),
}

# What `connect` and `project set-id` keep in the same file.
_TABLES = ("folders", "projects", "connection", "bank")
_BOM = "\ufeff"
_MAX_BYTES = 1024 * 1024
_TYPE_NAMES = {
    str: "text",
    int: "a whole number above 0",
    bool: "true or false",
    list: "a list of texts",
}


def find_home() -> Home:
    """Return the folders under PUMICE_HOME, else the platform's usual ones."""
    return Home(*map(Path, user_places()))


class Config:
    """The settings file. A project's own table overrides the top level."""

    def __init__(self, file: Path, tables: Mapping[str, Any]) -> None:
        self.file = file
        self._tables = tables

    @classmethod
    def load(cls, file: Path) -> Config:
        """Read the file, which need not exist."""
        text = _read(file).removeprefix(_BOM)
        if not text:
            return cls(file, {})
        try:
            return cls(file, tomllib.loads(text))
        except (ValueError, RecursionError) as error:
            raise _unusable(file, f"is not valid TOML: {error}") from error

    def get(self, name: str, project_ids: Sequence[str] = ()) -> Any:
        """Return a setting, as the first of these projects that has one sets it."""
        value = self._first(name, [*(("projects", id) for id in project_ids), ()])
        return setting_named(name).default if value is None else value

    def override(self, name: str, project_ids: Sequence[str]) -> Any:
        """Return what these projects themselves set, or None."""
        return self._first(name, [("projects", id) for id in project_ids])

    def lookup(self, *keys: str) -> Any:
        """Return whatever stands under these nested keys, or None."""
        value: Any = self._tables
        for key in keys:
            if not isinstance(value, Mapping):
                raise _unusable(self.file, f"has a value where the table of {key} belongs")
            if (value := value.get(key)) is None:
                return None
        return value

    def folder_ids(self) -> dict[str, str]:
        """Return the folders that were given a project id by hand."""
        table = self.lookup("folders") or {}
        if not isinstance(table, dict) or not all(isinstance(id, str) for id in table.values()):
            raise _unusable(self.file, "must map each path under [folders] to a project id")
        return table

    def unknown_names(self, project_ids: Sequence[str]) -> list[str]:
        """Return the names, in general or for these projects, that nothing reads."""
        tables = [self._tables, *(self.lookup("projects", id) or {} for id in project_ids)]
        names = (keys for table in tables for keys in _leaves(table) if keys[0] not in _TABLES)
        known = [tuple(name.split(".")) for name in SETTINGS]
        return [".".join(map(_quoted, keys)) for keys in names if keys not in known]

    def store(self, keys: Sequence[str], value: object, *, dry_run: bool = False) -> None:
        """Set one value, or remove it with None, and keep the rest of the file as it is.

        The caller holds the write lock.
        """
        if self.lookup(*keys) is None and value is None:
            return
        before = _read(self.file)
        # tomlkit ends the lines that it adds with LF, whatever the others have.
        all_crlf = 0 < before.count("\r\n") == before.count("\n")
        text = before.replace("\r\n", "\n") if all_crlf else before
        document = tomlkit.parse(text.removeprefix(_BOM))
        table: Any = document
        for key in keys[:-1]:
            inline = isinstance(table, tomlkit.items.InlineTable)
            empty = tomlkit.inline_table() if inline else tomlkit.table(is_super_table=True)
            table = table.setdefault(key, empty)
        if value is None:
            table.pop(keys[-1], None)
        else:
            table[keys[-1]] = value
        text = _BOM * before.startswith(_BOM) + tomlkit.dumps(document)
        text = text.replace("\n", "\r\n") if all_crlf else text
        if not dry_run:
            write_file(self.file, text.encode())
            self._tables = document.unwrap()

    def _first(self, name: str, tables: Sequence[Sequence[str]]) -> Any:
        setting = setting_named(name)
        for table in tables:
            if (value := self.lookup(*table, *name.split("."))) is not None:
                if not _fits(value, setting):
                    raise _unusable(self.file, f"must give {name} as {_expected(setting)}")
                return value
        return None


def parse_setting(name: str, text: str) -> Value:
    """Turn what a user typed into a value of the setting's type."""
    setting = setting_named(name)
    default = setting.default
    if any("\ud800" <= character <= "\udfff" for character in text):
        raise InvalidConfig("The value holds bytes that are not text", hint="Pass it as UTF-8.")
    value: Value = text
    if isinstance(default, bool):
        value = {"true": True, "false": False}.get(text.lower(), text)
    elif isinstance(default, int) and text.isdecimal() and len(text) < 16:
        value = int(text)
    elif isinstance(default, list):
        value = [item.strip() for item in text.split(",") if item.strip()]
    if not _fits(value, setting):
        raise InvalidConfig(f"{name} cannot be {text!r}", hint=f"Give {_expected(setting)}.")
    return value


def setting_named(name: str) -> Setting:
    """Return a setting's default and meaning, or refuse the name."""
    if name not in SETTINGS:
        near = [known for known in SETTINGS if name and name in known]
        choices = ", ".join(near or get_close_matches(name, SETTINGS) or SETTINGS)
        raise InvalidConfig(f"There is no setting {name!r}", hint=f"Use {choices}.")
    return SETTINGS[name]


def _expected(setting: Setting) -> str:
    return " or ".join(setting.choices) or _TYPE_NAMES[type(setting.default)]


def _fits(value: object, setting: Setting) -> bool:
    if type(value) is not type(setting.default) or value not in (setting.choices or [value]):
        return False
    if isinstance(value, list):
        return all(isinstance(item, str) for item in value)
    return type(value) is not int or value > 0


def _leaves(table: Mapping[str, Any], *above: str) -> Iterator[tuple[str, ...]]:
    for key, value in table.items():
        if isinstance(value, Mapping):
            yield from _leaves(value, *above, key)
        else:
            yield (*above, key)


def _quoted(key: str) -> str:
    return f'"{key}"' if "." in key else key


def _read(file: Path) -> str:
    with explained("read", file):
        try:
            with open(file, "rb") as stream:
                data = stream.read(_MAX_BYTES + 1)
            if len(data) > _MAX_BYTES:
                raise _unusable(file, "is over the limit of 1 MiB")
            return data.decode()
        except FileNotFoundError, NotADirectoryError:
            return ""
        except UnicodeDecodeError as error:
            raise _unusable(file, "is not saved as UTF-8") from error


def _unusable(file: Path, cause: str) -> InvalidConfig:
    return InvalidConfig(f"{file} {cause}", hint="Mend it in an editor.")
