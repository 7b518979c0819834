"""The skill and the slash commands, in each host's format."""

import json
from importlib.resources import files

_COMMANDS = ("remember", "memory", "handoff", "seed")


def skill_files() -> dict[str, str]:
    return {"skills/pumice/SKILL.md": _text("SKILL")}


def markdown_commands() -> dict[str, str]:
    return {f"commands/{name}.md": _text(name) for name in _COMMANDS}


def gemini_commands() -> dict[str, str]:
    return {f"commands/{name}.toml": _as_toml(_text(name)) for name in _COMMANDS}


def _as_toml(command: str) -> str:
    _, properties, body = command.split("---\n", 2)
    description = json.dumps(properties.removeprefix("description:").strip())
    prompt = body.replace("$ARGUMENTS", "{{args}}")
    return f"description = {description}\nprompt = '''{prompt}'''\n"


def _text(name: str) -> str:
    return (files(__package__) / "texts" / f"{name}.md").read_text(encoding="utf-8")
