"""`pumice config`: the user's settings."""

import click

from pumice.cli.invocation import Invocation, command, command_group, offering
from pumice.cli.output import say, warn
from pumice.system.config import SETTINGS, Config, Value, parse_setting, setting_named
from pumice.workspace.workspace import Workspace

_name = click.argument("name", shell_complete=offering("settings"))
_for_project = click.option("--project", is_flag=True, help="For this project only.")
_of_project = click.option("--project", is_flag=True, help="Only what this project itself sets.")


def _values(context: click.Context, _: click.Parameter, typed: str) -> list[str]:
    setting = setting_named(context.params["name"])
    values = ("true", "false") if isinstance(setting.default, bool) else setting.choices
    return [value for value in values if value.startswith(typed)]


@command_group()
def config() -> None:
    """Read and change settings."""


@command(group=config)
@_name
@_of_project
def get(call: Invocation, name: str, project: bool) -> None:
    """Print a setting, as it applies here."""
    settings, ids = _settings(call.memory.workspace())
    value = settings.override(name, ids) if project else settings.get(name, ids)
    call.answer({"name": name, "value": value}, lambda _: say(_spelled(value)))


@command("set", writes=True, group=config)
@_name
@click.argument("text", metavar="VALUE", shell_complete=_values)
@_for_project
def set_value(call: Invocation, name: str, text: str, project: bool) -> None:
    """Change a setting. A list is comma-separated."""
    _change(call, name, parse_setting(name, text), project=project)


@command(writes=True, group=config)
@_name
@_for_project
def unset(call: Invocation, name: str, project: bool) -> None:
    """Remove a setting. The general value or the default applies again."""
    _change(call, name, None, project=project)


@command("list", group=config)
@_of_project
def list_values(call: Invocation, project: bool) -> None:
    """Print every setting, as it applies here."""
    settings, ids = _settings(call.memory.workspace())
    read = settings.override if project else settings.get
    values = {name: value for name in SETTINGS if (value := read(name, ids)) is not None}

    def present(values: dict[str, Value]) -> None:
        say(f"# {settings.file}\n", style="dim")
        for name, value in values.items():
            say(f"# {SETTINGS[name].meaning}", style="dim")
            say(f"{name} = {_spelled(value)}")
        if not values:
            say("This project sets nothing of its own.")

    call.answer(values, present)
    warn(
        f"{settings.file} has {name}, which is no setting." for name in settings.unknown_names(ids)
    )


def _change(call: Invocation, name: str, value: Value | None, *, project: bool) -> None:
    setting_named(name)
    space = call.memory.workspace()
    with space.locked():
        settings, ids = _settings(space)
        # Unset it under the project's earlier ids too, or a value there would apply instead.
        projects = ids if value is None else ids[:1]
        for table in [("projects", id) for id in projects] if project else [()]:
            settings.store([*table, *name.split(".")], value, dry_run=call.dry_run)
    line = f"{call.verb('Set', 'set')} {name} = {_spelled(value)}"
    if value is None:
        line = f"{call.verb('Unset', 'unset')} {name}"
    call.answer({"name": name, "value": value}, lambda _: say(line))
    if not project and any(
        settings.lookup("projects", id, *name.split(".")) is not None for id in ids
    ):
        warn([f"This project has its own {name}. Add --project to change that one."])


def _settings(space: Workspace) -> tuple[Config, tuple[str, ...]]:
    # Loaded again, because here a broken file is an error and not a diagnostic.
    return Config.load(space.home.config), space.project.ids


def _spelled(value: Value | None) -> str:
    if value is None:
        return ""
    if isinstance(value, list):
        return ",".join(value)
    return str(value).lower() if isinstance(value, bool) else str(value)
