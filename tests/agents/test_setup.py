import json
import os
import random
import shlex
import shutil
import subprocess
import tomllib
from pathlib import Path, PureWindowsPath

import pytest
from agent_machine import install, tree, write

from pumice.agents.setup import jsonc
from pumice.agents.setup.launcher import Launcher, is_generated

POWERSHELL = shutil.which("pwsh")
ALL = [f"--host={host}" for host in ("claude-code", "codex", "gemini-cli", "cursor", "opencode")]
THEIR_HOOK = {"hooks": [{"type": "command", "command": "notify"}]}
SETTINGS = [
    "",
    "{ }",
    "// only a comment",
    '{"hooks":{"Stop":[]},"mcpServers":{},"permissions":null}',
    json.dumps({"hooks": {"SessionStart": [THEIR_HOOK]}, "name": "Zoë \u2028"}, indent=4),
    '\ufeff{\r\n\t// mine\r\n\t"url": "http://a/*b", // why\r\n\t"hooks": { /* none */ },\r\n}\r\n',
    '{\n  "a": 1.10 // last\n}\n',
]
CONFIGS = [
    "",
    'model = "m"',
    '\ufeff# mine\r\n\r\nmodel = "m" # why\r\n[mcp_servers.other]\r\ncommand = "o"\r\n# end\r\n',
    'mcp_servers = { other = { command = "o" } }\n',
    'mcp_servers.other.command = "o"\n',
    'a = """[\\""" " #\n""""\nb = \'\\\' # it\'s [\nc = [ "]", # ]\n]\n',
    'text = """\n[mcp_servers.pumice]\n"""\n[[a.b]]\nx = 1\n[c]\n[[a.b]]\nx = 2\n',
]


@pytest.fixture
def user():
    return Path.home()


@pytest.fixture(autouse=True)
def programs(tmp_path, monkeypatch):
    return install(tmp_path / "it's my $bin", monkeypatch)


def read(file):
    text = file.read_text(encoding="utf-8-sig")
    return tomllib.loads(text) if file.suffix == ".toml" else jsonc.load(text)


def prompt_hook(user):
    return read(user / ".gemini/settings.json")["hooks"]["BeforeAgent"][0]["hooks"][0]


def run_hook(user, shell="sh"):
    command = [shell, "-c", prompt_hook(user)["command"]]
    return subprocess.run(command, env={"PATH": os.defpath}, capture_output=True, encoding="utf-8")


def test_only_the_hosts_that_are_here_are_wired(pumice, user, programs, home):
    assert "--host" in pumice.refusal("setup")
    (user / ".codex").mkdir()

    assert [host["host"] for host in pumice.json("setup")["hosts"]] == ["codex"]
    server = read(user / ".codex/config.toml")["mcp_servers"]["pumice"]
    assert (server["command"], server["args"]) == (str(programs / "pumice"), ["mcp"])
    assert server["env"] == {"PUMICE_HOME": str(home)}


def test_a_dry_run_shows_the_changes_and_writes_nothing(pumice, user):
    before = tree(user)
    planned = pumice.json("setup", "--host", "codex", "--dry-run")

    assert tree(user) == before
    assert "/hooks" in planned["hosts"][0]["approve"]
    assert planned == pumice.json("setup", "--host", "codex")


def test_twice_equals_once_and_removal_leaves_nothing(pumice, user):
    before = tree(user)
    pumice.json("setup", *ALL)
    once = tree(user)

    assert not any(host["changes"] for host in pumice.json("setup")["hosts"])
    assert tree(user) == once
    pumice.json("setup", "--remove")
    assert tree(user) == before


@pytest.mark.parametrize(
    ("path", "text"),
    [(".gemini/settings.json", text) for text in SETTINGS]
    + [(".claude/settings.json", text) for text in SETTINGS]
    + [(".codex/config.toml", text) for text in CONFIGS],
)
def test_a_file_as_people_save_it_comes_back_byte_for_byte(
    pumice, user, path, text, tmp_path, monkeypatch
):
    file = write(user / path, text)
    pumice.json("setup")
    moved = install(tmp_path / "moved", monkeypatch)
    monkeypatch.setenv("PUMICE_HOME", str(tmp_path / "other-home"))
    pumice.json("setup")
    wired = file.read_bytes().decode()

    assert str(moved) in str(read(file)) and "other-home" in wired
    assert "my $bin" not in wired and "pumice-home" not in wired
    letters = iter(wired)
    assert all(letter in letters for letter in "".join(text.replace("null", "").split()))
    assert "\r" not in text or wired.count("\r\n") == wired.count("\n")
    pumice.json("setup", "--remove")
    assert file.read_bytes() == text.encode()


@pytest.mark.parametrize("text", CONFIGS)
def test_removal_keeps_later_edits_to_toml(pumice, user, text):
    file = write(user / ".codex/config.toml", text)
    original = read(file)
    pumice.json("setup")
    write(file, file.read_bytes().decode() + "\n# about x\n[projects.x]\ntrust = true\n")

    pumice.json("setup", "--remove")

    assert read(file) == original | {"projects": {"x": {"trust": True}}}
    assert b"# about x\n" in file.read_bytes()


def test_removal_keeps_later_edits_and_what_was_there_before(pumice, user):
    file = write(user / ".claude/settings.json", '{"permissions": {"allow": ["mcp__pumice"]}}')
    own = write(user / ".claude/commands/handoff.md", "Mine.")
    pumice.json("setup")
    settings = read(file)
    settings["hooks"]["Stop"][0]["hooks"] += THEIR_HOOK["hooks"]
    write(file, json.dumps(settings, indent=2))
    edited = write(user / ".claude/commands/remember.md", "Edited.")

    pumice.json("setup")
    pumice.json("setup", "--remove")

    expected = {"permissions": {"allow": ["mcp__pumice"]}, "hooks": {"Stop": [THEIR_HOOK]}}
    assert file.read_text(encoding="utf-8") == json.dumps(expected, indent=2)
    assert (own.read_bytes(), edited.read_bytes()) == (b"Mine.", b"Edited.")
    assert not (user / ".claude/skills").exists() and not (user / ".claude.json").exists()


def test_cursor_hooks_added_later_keep_the_version_that_they_need(pumice, user):
    pumice.json("setup", "--host", "cursor")
    file = user / ".cursor/hooks.json"
    settings = read(file)
    settings["hooks"]["stop"].append({"command": "notify"})
    write(file, json.dumps(settings))

    pumice.json("setup", "--remove")

    assert read(file) == {"version": 1, "hooks": {"stop": [{"command": "notify"}]}}


def test_a_server_and_a_hook_added_by_hand_are_kept_and_not_doubled(pumice, user):
    hook = {"hooks": [{"type": "command", "command": "pumice-hook gemini-cli"}]}
    servers = {"pumice": {"command": "uvx", "args": ["pumice", "mcp"]}}
    settings = {"mcpServers": servers, "hooks": {"BeforeAgent": [hook]}}
    file = write(user / ".gemini/settings.json", json.dumps(settings))

    assert "your own" in pumice("setup").out
    assert (read(file)["mcpServers"], read(file)["hooks"]["BeforeAgent"]) == (servers, [hook])
    write(file, json.dumps(read(file), indent=1))
    pumice.json("setup", "--remove")
    assert read(file) == settings


@pytest.mark.parametrize("bad", ['{"a": ', "[]", "null", '{"hooks": 3}', "{} /*", b"\xff\xfe{}"])
def test_settings_that_cannot_be_used_are_left_alone_and_other_hosts_go_on(pumice, user, bad):
    write(user / ".claude/settings.json", bad)
    before = tree(user / ".claude")

    done = pumice("setup", *ALL)

    assert done.status == 1 and "settings.json" in done.err and "left alone" in done.err
    assert tree(user / ".claude") == before and not (user / ".claude.json").exists()
    assert prompt_hook(user)["timeout"] == 5000


@pytest.mark.skipif(os.name == "nt", reason="POSIX modes and links")
def test_a_symlink_and_the_mode_survive(pumice, user):
    real = write(user / "dotfiles/gemini.json", "{}")
    real.chmod(0o664)
    (user / ".gemini").mkdir()
    (user / ".gemini/settings.json").symlink_to(real)

    pumice.json("setup")

    assert read(real)["mcpServers"]["pumice"]["trust"] is True
    assert real.stat().st_mode & 0o777 == 0o664


@pytest.mark.skipif(os.name == "nt", reason="POSIX shells")
@pytest.mark.parametrize("shell", ["sh", "bash"])
def test_the_hook_runs_with_our_home_and_is_silent_once_uninstalled(
    pumice, user, programs, home, shell
):
    pumice.json("setup", "--host", "gemini-cli")

    assert run_hook(user, shell).stdout == f"gemini-cli {home}\n"
    shutil.rmtree(programs)
    left = run_hook(user, shell)
    assert (left.returncode, left.stdout, left.stderr) == (0, "", "")


@pytest.mark.skipif(os.name == "nt", reason="POSIX shells")
def test_the_hook_takes_the_here_document_that_cursor_appends(programs):
    hook = write(programs / "pumice-hook", "#!/bin/sh\n/bin/cat\n")
    line = Launcher(hook, hook, hook, "", windows=False).hook_command("cursor")

    done = subprocess.run(["/bin/sh", "-c", f"{line} <<'E'\n{{}}\nE"], capture_output=True)

    assert done.stdout == b"{}\n"


@pytest.mark.skipif(os.name == "nt" or not POWERSHELL, reason="PowerShell runs a script")
@pytest.mark.parametrize(
    ("host", "frame"),
    [
        ("codex", "%s"),
        ("gemini-cli", "%s; if ($LASTEXITCODE -ne 0) { exit $LASTEXITCODE }"),
        ("cursor", "'{}' | & { $input | %s }"),
    ],
)
def test_a_windows_hook_runs_as_its_host_hands_it_to_powershell(programs, host, frame):
    hook = write(programs / "pumice-hook", '#!/bin/sh\necho "$1 $PUMICE_HOME $(/bin/cat)"\n')
    line = Launcher(hook, hook, hook, "Zoë’s $home", windows=True).hook_command(host)
    quiet = {"POWERSHELL_TELEMETRY_OPTOUT": "1", "POWERSHELL_UPDATECHECK": "Off"}

    def run():
        command = [POWERSHELL, "-NoProfile", "-NonInteractive", "-Command", frame % line]
        payload = "" if host == "cursor" else "{}"
        variables = os.environ | quiet | {"PATH": os.defpath}
        done = subprocess.run(
            command, input=payload, env=variables, capture_output=True, encoding="utf-8"
        )
        return done.returncode, done.stdout, done.stderr

    assert run() == (0, f"{host} Zoë’s $home {{}}\n", "")
    hook.unlink()
    assert run() == (0, "", "")


def test_claude_code_on_windows_gets_a_line_for_the_shell_that_it_has(programs):
    hook = PureWindowsPath(r"C:\O'Neil Files\pumice-hook.exe")
    launcher = Launcher(hook, hook, hook, "", windows=True)
    for_bash = launcher.hook_command("claude-code")
    (programs / "git").unlink()
    for_powershell = launcher.hook_command("claude-code")

    assert "C:/O'Neil Files/pumice-hook.exe" in shlex.split(for_bash)
    assert for_powershell.endswith(r"{ & 'C:\O''Neil Files\pumice-hook.exe' claude-code }")
    assert all(map(is_generated, (for_bash, for_powershell, launcher.hook_command("cursor"))))


def test_a_plugin_installed_later_takes_over_the_hooks(pumice, user):
    pumice.json("setup", "--host", "claude-code", "--host", "codex", "--host", "gemini-cli")
    claude, codex = user / ".claude/settings.json", user / ".codex/config.toml"
    write(claude, json.dumps(read(claude) | {"enabledPlugins": {"pumice@pumice": True}}))
    write(codex, codex.read_bytes() + b'[plugins."pumice@pumice"]\nenabled = true\n')
    (user / ".gemini/extensions/pumice").mkdir(parents=True)

    pumice.json("setup")

    assert "hooks" not in read(claude) | read(user / ".gemini/settings.json")
    assert not (user / ".codex/hooks.json").exists()
    assert read(claude)["permissions"]["allow"] == ["mcp__plugin_pumice_pumice"]
    assert not (user / ".agents").exists()


def test_a_shared_skill_stays_until_its_last_host_is_removed(pumice, user):
    pumice.json("setup", "--host", "codex", "--host", "gemini-cli")

    pumice.json("setup", "--remove", "--host", "codex")
    assert (user / ".agents/skills/pumice/SKILL.md").exists()
    pumice.json("setup", "--remove")
    assert not (user / ".agents").exists()


def test_the_hosts_variables_move_their_folders(pumice, tmp_path, monkeypatch):
    for variable in ("CLAUDE_CONFIG_DIR", "CODEX_HOME", "XDG_CONFIG_HOME"):
        monkeypatch.setenv(variable, str(tmp_path / variable))
    write(tmp_path / "XDG_CONFIG_HOME/opencode/opencode.jsonc", "{}")

    pumice.json("setup", *ALL)

    assert "pumice" in read(tmp_path / "CLAUDE_CONFIG_DIR/.claude.json")["mcpServers"]
    assert "Stop" in read(tmp_path / "CODEX_HOME/hooks.json")["hooks"]
    assert "pumice" in read(tmp_path / "XDG_CONFIG_HOME/opencode/opencode.jsonc")["mcp"]


def test_splices_keep_the_meaning_and_every_comment_whatever_the_layout():
    chance = random.Random(5)
    for _ in range(500):
        names = list("abc"[: chance.randrange(4)])
        tokens = [token for name in names for token in (f'"{name}"', ":", '["//,]"]', ",")]
        tokens = ["{", *tokens[: chance.choice([-1, None])], "}"]
        gaps = ["", " ", "\n", "\n  ", "/* # */", " // #\n", "/* \n # */"]
        text = "".join(chance.choice(gaps) + token for token in tokens)
        gone = chance.choice([*names, "new"])

        edited = jsonc.delete(jsonc.put(text, ["new"], {"x": [1]}), [gone])

        expected = {name: ["//,]"] for name in names} | {"new": {"x": [1]}}
        del expected[gone]
        assert jsonc.load(edited) == expected, text
        assert gone != "new" or edited.count("#") == text.count("#"), text


def random_json(chance):
    def gap():
        return chance.choice(["", " ", "\n", "\n\t", '/* ]" */', " // }\n"])

    def container(opening, members):
        trailing = "," * (bool(members) and chance.random() < 0.3)
        inside = ",".join(gap() + member + gap() for member in members)
        return f"{opening}{inside}{trailing}{gap()}{'}' if opening == '{' else ']'}"

    def some(**members):
        names = chance.sample(sorted(members), chance.randint(0, len(members)))
        return container("{", [f'"{name}"{gap()}:{gap()}{members[name]}' for name in names])

    other = container("[", [r'"é}\"//"', "-1.50e3", some(a="null", b=container("[", []))])
    hooks = some(SessionStart=container("[", [json.dumps(THEIR_HOOK)]), AfterTool="[]")
    return gap() + some(hooks=hooks, mcpServers=some(other=other), other=other) + gap()


def random_toml(chance):
    keys = ['model = "m" # why', "", "# mine", 'a.b = [\n  "]", # [x]\n  {c = 1},\n]']
    keys += ["mcp_optional_startup_grace_ms = 9", "text = '''\n[mcp_servers]\n'''"]
    tables = ['[mcp_servers."o.k"]\ncommand = "é"', "[mcp_servers]", "[[list]]\nx = 1", "# end"]
    tables += ["  [ projects.'C:\\a b' ] # here\n\ttrust = true", "[empty]"]
    lines = [line for part in (keys, tables) for line in chance.sample(part, chance.randrange(5))]
    return "\n".join(lines) + chance.choice(["", "\n", "\n\n"])


@pytest.mark.parametrize(
    ("path", "generate"),
    [(".gemini/settings.json", random_json), (".codex/config.toml", random_toml)],
)
def test_any_settings_keep_their_meaning_and_come_back_whole(pumice, user, path, generate):
    chance = random.Random(7)
    for _ in range(25):
        text = chance.choice(["", "\ufeff"]) + generate(chance)
        text = text.replace("\n", chance.choice(["\n", "\r\n"]))
        file = write(user / path, text)
        before, is_touched = read(file), chance.random() < 0.5

        pumice.json("setup")
        assert "pumice" in read(file)["mcp_servers" if "codex" in path else "mcpServers"], text
        # One more byte, and removal must find its own entries instead of undoing its splices.
        write(file, file.read_bytes() + b" " * is_touched)
        pumice.json("setup", "--remove")

        assert read(file) == before, text
        assert is_touched or file.read_bytes() == text.encode(), text
        assert all(
            file.read_bytes().count(mark) == text.encode().count(mark) for mark in (b"#", b"/")
        )


def test_settings_past_the_limit_are_refused_unread(pumice, user):
    os.truncate(write(user / ".claude.json", "{}"), 65 * 1024 * 1024)

    assert "larger than 64 MiB" in pumice("setup").err
