"""The bank id that tsforge gives a project, so that both tools meet in one bank."""

import os
import re
from hashlib import sha256
from pathlib import Path
from urllib.parse import quote, urlsplit

from pumice.code.checkout import Checkout

_ROOT_SIGNS = (".git", "tsforge.config.json")


def derived_bank(start: Path) -> str:
    """Return the id from the project's origin, else from its path."""
    start = start.resolve()
    folders = (start, *start.parents)
    root = next((f for f in folders if any(os.path.exists(f / s) for s in _ROOT_SIGNS)), start)
    remote = _host_and_path(Checkout(root).answer("remote", "get-url", "origin"))
    return f"tsforge:{remote or 'path:' + sha256(os.fsencode(root)).hexdigest()[:32]}"


def _host_and_path(url: str) -> str:
    """Unlike our own project id, this keeps a trailing slash and knows no aliases of hosts."""
    if scp := re.fullmatch("git@([^:]+):(.+)", url):
        host, path = scp.groups()
    else:
        try:
            # JavaScript's parser skips the slashes that follow `https://`.
            parts = urlsplit(url if "://" in url else f"https://{url.lstrip('/')}")
            _ = parts.port  # Raises unless it is a number.
        except ValueError:
            return ""
        host = parts.hostname or ""
        path = quote(parts.path.removeprefix("/"), safe="/%!$&'()*+,:;=@[]|")
    path = re.sub(r"(?i)\.git$", "", path)
    return f"{host.lower()}/{path}" if host and path else ""
