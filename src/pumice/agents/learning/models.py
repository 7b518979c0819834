"""One question to a model, through an OpenAI-compatible endpoint or a host's headless mode."""

import json
import os
import shutil
import subprocess
import tempfile
import time
from pathlib import Path

from pumice.errors import InvalidConfig, Unavailable
from pumice.system.files import write_file
from pumice.system.sockets import Endpoint

_KEY = "PUMICE_LEARNING_KEY"
_MAX_REPLY_BYTES = 256 * 1024
_ENDPOINT_HINT = f"Check learning_url, learning_model and {_KEY}."
_HOST_HINT = "Set learning_url, or set learning to agent."
# The question goes to standard input, where other users' `ps` does not show it.
_PROMPT = "Answer the question on standard input with JSON only."
_HEADLESS = {
    "claude-code": (
        *("claude", "--safe-mode", "--tools", "", "--no-session-persistence"),
        *("--system-prompt", "You answer in JSON.", "-p"),
    ),
    "codex": (
        *("codex", "exec", "--disable", "hooks", "--ephemeral", "--skip-git-repo-check"),
        *("-s", "read-only", "-c", "mcp_servers.pumice.enabled=false"),
        # Our server may have no entry to turn off, and Codex refuses one without a command.
        *("-c", "mcp_servers.pumice.command=pumice"),
    ),
    "gemini-cli": (
        *("gemini", "--skip-trust", "-e", "none"),
        *("--allowed-mcp-server-names", "none", "-p"),
    ),
}


def ask_endpoint(url: str, model: str, question: str, seconds: float) -> str:
    """Return the model's answer. `Remote` would give it 3 s, which is too little."""
    headers = {"Content-Type": "application/json"}
    if key := os.environ.get(_KEY, "").strip():
        if not (key.isascii() and key.isprintable()):
            raise InvalidConfig(f"{_KEY} is not a key", hint="Copy it again.")
        headers["Authorization"] = f"Bearer {key}"
    request = {"messages": [{"role": "user", "content": question}]}
    body = json.dumps(request | ({"model": model} if model else {})).encode()
    endpoint, end = Endpoint(url, "", _ENDPOINT_HINT), time.monotonic() + seconds
    status, _, reply = endpoint.exchange(
        "POST", "/chat/completions", headers, body, _MAX_REPLY_BYTES, end
    )
    if status != 200:
        raise Unavailable(f"{endpoint.name} answered {status}", hint=_ENDPOINT_HINT)
    try:
        return str(json.loads(reply)["choices"][0]["message"]["content"])
    except (ValueError, LookupError, TypeError) as error:
        raise Unavailable(f"{endpoint.name} sent no completion", hint=_ENDPOINT_HINT) from error


def ask_host(host: str, model: str, question: str, folder: Path) -> str:
    """Return the answer of the host's command line, run in `folder` with its hooks off."""
    if host not in _HEADLESS:
        raise InvalidConfig(f"Pumice cannot ask {host} without its tools", hint=_HOST_HINT)
    name, *arguments = _HEADLESS[host]
    if not (program := shutil.which(name)):
        raise Unavailable(f"`{name}` is not on PATH", hint=_HOST_HINT)
    # Gemini CLI has no flag that turns hooks off.
    write_file(folder / ".gemini" / "settings.json", b'{"hooksConfig": {"enabled": false}}')
    # A pipe would stay open for as long as anything that the host left running.
    with tempfile.TemporaryFile() as output:
        done = subprocess.run(
            [program, *arguments, _PROMPT, *(["--model", model] if model else [])],
            input=question.encode(errors="replace"),
            stdout=output,
            cwd=folder,
            env={k: v for k, v in os.environ.items() if k != _KEY} | {"PUMICE_OFF": "1"},
            check=False,
        )
        if done.returncode:
            raise Unavailable(
                f"`{name}` exited with {done.returncode}", hint="Check that it is signed in."
            )
        output.seek(0)
        return output.read(_MAX_REPLY_BYTES).decode(errors="replace")
