"""What a tool is: a struct of arguments that describes, checks and runs itself."""

import re
from collections.abc import Mapping
from contextlib import suppress
from functools import cache
from typing import Annotated, Any, ClassVar, Self

import msgspec

from pumice.api import Memory
from pumice.errors import InvalidInput

_BLANKS: tuple[object, ...] = (None, "", [], [""], "[]", {}, [{}], [{"file": "", "quote": ""}])
# Only flags that have an argument to match. One in backticks is part of a command.
_FLAG = re.compile(
    r"`[^`]*`|--(evidence|anchor|text|key|value|personal|local|everywhere)\b(?: PATH QUOTE)?"
)
MIN_BUDGET = 300
Budget = Annotated[int, msgspec.Meta(ge=MIN_BUDGET, description="Bytes")]


_Listed = list[str | list[str] | dict[str, Any]] | dict[str, Any]


def about(description: str) -> msgspec.Meta:
    return msgspec.Meta(description=description)


class Tool(msgspec.Struct, forbid_unknown_fields=True, kw_only=True):
    """The class's name gives the tool's, and its docstring tells the model about it."""

    writes: ClassVar[bool] = False
    sweeps: ClassVar[bool] = False
    """It changes many memories at once, so a host should ask first."""
    guesses: ClassVar[Mapping[str, str]] = {}
    """Argument names that models try, and what they mean."""

    def run(self, memory: Memory) -> str:
        raise NotImplementedError

    @classmethod
    def parse(cls, arguments: Mapping[str, Any]) -> Self:
        """Take what a model plainly meant, and refuse the rest by name."""
        specs = _specs(cls)
        given = {
            name: value
            for name, value in arguments.items()
            # Some models fill in every argument, and leave empty those they have no use for.
            if not _is_empty(value, specs["properties"].get(name, {}))
            or name in specs.get("required", ())
        }
        for guess, meant in cls.guesses.items():
            # If a model gives both a synonym and the real name, the synonym is refused as unknown.
            if guess in given and meant not in given:
                given[meant] = given.pop(guess)
        for name in given.keys() & specs["properties"]:
            given[name] = _meant(name, given[name], specs["properties"][name])
        try:
            return msgspec.convert(given, cls, strict=False)
        except msgspec.ValidationError as error:
            names = ", ".join(cls.__struct_fields__)
            raise InvalidInput(str(error), hint=f"The arguments are {names}.") from error

    @classmethod
    def schema(cls) -> dict[str, Any]:
        """Return the arguments' JSON schema, less what would only cost a model tokens."""
        [schema] = msgspec.json.schema(cls)["$defs"].values()
        properties = {}
        for name, spec in schema["properties"].items():
            spec = spec.pop("anyOf", [{}])[0] | spec
            spec.pop("default", None)
            properties[name] = {"type": "string"} | spec
        required = {"required": schema["required"]} if schema["required"] else {}
        return {"type": "object", "properties": properties, **required}

    def given(self, *excluded: str) -> dict[str, Any]:
        """Return the arguments that the caller gave."""
        arguments = msgspec.structs.asdict(self).items()
        return {k: v for k, v in arguments if v is not None and k not in excluded}


def with_argument_names(hint: str) -> str:
    """Reword a hint that names flags. Any lines after its first are code, and stay as they are."""
    first, newline, code = hint.partition("\n")
    named = _FLAG.sub(lambda m: f"`{m[1].replace('anchor', 'anchors')}`" if m[1] else m[0], first)
    return named + newline + code


def by_name(*tools: type[Tool]) -> dict[str, type[Tool]]:
    return {t.__name__.removeprefix("Bank").removesuffix("Tool").lower(): t for t in tools}


@cache
def _specs(tool: type[Tool]) -> dict[str, Any]:
    return tool.schema()


def _is_empty(value: Any, spec: Mapping[str, Any]) -> bool:
    is_count = spec.get("type") == "integer"
    return value in _BLANKS or (is_count and value == 0 != spec.get("minimum"))


def _meant(name: str, value: Any, spec: Mapping[str, Any]) -> Any:
    if spec["type"] == "array" and isinstance(value, str):
        # A list often arrives as the text of its JSON. `[id].tsx` is no JSON, so it stays a path.
        with suppress(msgspec.DecodeError):
            return _meant(name, msgspec.json.decode(value, type=_Listed), spec)
        return [value]
    if spec["type"] == "array" and isinstance(value, dict):
        return [value]
    if spec["type"] == "string" and isinstance(value, int):
        value = str(value).lower()
    if "enum" in spec and isinstance(value, str):
        value = value.strip().lower()
        if value not in spec["enum"]:
            choices = ", ".join(spec["enum"])
            raise InvalidInput(f"There is no {name} {value[:40]!r}", hint=f"Use {choices}.")
    return value
