"""Whatever the manual or a message names must exist."""

import re
import shlex
import tomllib
from urllib.parse import unquote

import click
import manual
import pytest

from pumice.cli.main import pumice
from pumice.system.config import SETTINGS

CALL = re.compile(r"(?:^|(?<=[ (]))(?<!import )(?<!from )pumice ((?:[a-z]|-+[a-zA-Z]).*)", re.M)


def subcommands(command):
    context = click.Context(command)
    names = command.list_commands(context) if isinstance(command, click.Group) else ()
    return {name: command.get_command(context, name) for name in names}


def faults(words, command=pumice):
    """Yield each word of a command line that names nothing."""
    options = {name: p for p in command.params if isinstance(p, click.Option) for name in p.opts}
    commands, words, arguments = subcommands(command), iter(words), []
    for word in words:
        if word in ("--", "|", "&&", ";", ">", "<"):
            break
        if re.match("-+[a-zA-Z]", word):
            names = [name.partition("=")[0] for name in word.split("|")]
            yield from (name for name in names if name not in {*options, "--help", "-h"})
            if word in options and not options[word].is_flag:
                next(words, None)
        elif commands and word.islower() and word != "help":
            rest = list(words)
            for name in word.split("|"):
                yield from faults(rest, commands[name]) if name in commands else [name]
        else:
            arguments.append(word)
    if command.name in ("get", "set", "unset") and arguments and arguments[0].islower():
        yield from {arguments[0]} - SETTINGS.keys()
    for param, word in zip(command.params, arguments[:1], strict=False):
        if isinstance(param.type, click.Choice) and word.islower():
            yield from set(word.strip("{}").split("|")) - set(param.type.choices)


def wrong_calls(texts):
    lines = (line for text in texts for line in CALL.findall(text.replace("\\\n", " ")))
    return [(line, fault) for line in lines for fault in faults(words_of(line))]


def words_of(line):
    line = line.replace(r"\|", "|")
    try:
        words = shlex.split(line, comments=True)
    except ValueError:
        words = line.split()
    return [word.strip('[]().,;"') or word for word in words]


@pytest.mark.parametrize("page", manual.PAGES)
def test_every_command_and_option_exists(page):
    inline = manual.inline_code(page)
    commands = subcommands(pumice)
    # `publish --all` is a command line too.
    short = [code for code in inline if code.split()[0] in commands and " --" in code]
    calls = [code for code in inline if re.match(r"(\S+=\S* )?pumice ", code)]
    shell = [b.text for b in manual.blocks(page) if b.language in ("sh", "console", "text")]
    others = re.compile(r"^(claude|codex|gemini) .*", re.MULTILINE)

    texts = [*calls, *(f"pumice {code}" for code in short), *(others.sub("", t) for t in shell)]

    assert wrong_calls(texts) == []


def test_every_command_that_a_message_suggests_exists():
    sources = (path.read_text(encoding="utf-8") for path in manual.ROOT.glob("src/**/*.py"))

    suggested = [call for text in sources for call in re.findall(r"`(pumice [^`{\n]+)", text)]

    assert len(suggested) > 20
    assert wrong_calls(suggested) == []


def test_a_wrong_mention_is_caught():
    lines = ["lists", "list --any", "config put", "config set colour 1", "import notion ."]

    found = wrong_calls(f"pumice {line}" for line in lines)

    assert [fault for _, fault in found] == ["lists", "--any", "put", "colour", "notion"]


@pytest.mark.parametrize("page", manual.PAGES)
def test_every_make_target_and_extra_exists(page):
    code = "\n".join([*manual.inline_code(page), *(block.text for block in manual.blocks(page))])
    makefile = (manual.ROOT / "Makefile").read_text(encoding="utf-8")
    project = tomllib.loads((manual.ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]

    targets = re.findall(r"^(?:\$ )?make ([a-z][\w-]*)", code, re.MULTILINE)
    extras = re.findall(r"pipx? install .*?\[(\w+)\]", code)

    assert set(targets) <= set(re.findall(r"^([\w-]+):", makefile, re.MULTILINE))
    assert set(extras) <= project["optional-dependencies"].keys()


@pytest.mark.parametrize("page", manual.PAGES)
def test_every_link_leads_to_a_file_and_heading(page):
    text = re.sub("`[^`]+`", "code", manual.prose(page))
    for path, heading in re.findall(r"\]\((?!\w+:)([^)#]*)#?([^)]*)\)", text):
        target = (manual.ROOT / page).parent / unquote(path) if path else manual.ROOT / page

        assert target.exists(), path
        if heading:
            titles = re.findall("^#+ (.*)", target.read_text(encoding="utf-8"), re.MULTILINE)
            assert heading in [re.sub(r"[^\w -]", "", t.lower()).replace(" ", "-") for t in titles]
