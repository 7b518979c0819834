"""One id for a repository, whichever of its addresses a clone uses. Nothing is contacted."""

import re

from pumice.code.identity.ssh_config import host_name

_FORGES = ("github.com", "gitlab.com", "bitbucket.org", "dev.azure.com", "codeberg.org")
_SSH_HOSTS = {
    "ssh.github.com": "github.com",
    "altssh.gitlab.com": "gitlab.com",
    "altssh.bitbucket.org": "bitbucket.org",
    "ssh.dev.azure.com": "dev.azure.com",
}
# Each rewrites `host/path` towards the form that the same server's other addresses give.
_SPELLINGS = (
    (r"^www\.(?=(github\.com|gitlab\.com|bitbucket\.org)/)", ""),
    (r"^vs-ssh\.visualstudio\.com/v3/", "dev.azure.com/"),
    (r"^(?!vs-ssh\.)([^./]+)\.visualstudio\.com/(?:DefaultCollection/)?", r"dev.azure.com/\1/"),
    (r"^(dev\.azure\.com/.*?)(?:/_(?:git|ssh|optimized|full))+/", r"\1/"),
    # Azure leaves out the project when the repository is named after it.
    (r"^(dev\.azure\.com/[^/]+)(/[^/]+)$", r"\1\2\2"),
    (r"^([^/]+\.googlesource\.com)/a/", r"\1/"),
)
_BITBUCKET_SERVER = r"^([^/]+)(?:/(?:bitbucket|stash|git))?/scm(/[^/]+/[^/]+)$"


def normalise_remote(url: str) -> str:
    """Reduce a remote's URL to host and path, or to "" when it is a path on this machine."""
    scheme, separator, rest = url.strip().partition("://")
    if separator and scheme != "file":
        # A password may hold any character. Without one, a later @ is part of the path.
        rest = re.sub(r"^(?:[^/@:\[]*:(?!\d+/).*|[^/]*)@", "", rest)
        authority, _, path = re.split("[?#]", rest)[0].partition("/")
        host = re.sub(r":\d*$", "", authority)
    elif not separator and (scp := re.fullmatch(r"(?:[^/]*@)?([^/\\:]{2,}):(.*)", scheme)):
        host, path = scp.groups()
    else:
        return ""
    return _joined(host.lower(), re.sub(r"(?i)[.]git$", "", path.strip("/")))


def repository_id(url: str) -> str:
    """Return the id that every address of the repository gives, or "" for a path."""
    if not (address := normalise_remote(url)):
        return ""
    host, _, path = address.partition("/")
    scheme, separator, _ = url.strip().lower().partition("://")
    if not separator or "ssh" in scheme:
        host = _behind_alias(host)
    # Azure's oldest SSH address names the organisation only as the user.
    if user := re.match(r"ssh://([\w-]+)@vs-ssh\.visualstudio\.com(?::\d+)?/(?!v3/)", url):
        host = f"{user[1].lower()}.visualstudio.com"
    address = _joined(host, path)
    for pattern, replacement in _SPELLINGS:
        address = re.sub(pattern, replacement, address, flags=re.IGNORECASE)
    if separator and scheme.startswith("http") and not address.startswith(_FORGES):
        address = re.sub(_BITBUCKET_SERVER, r"\1\2", address)
    return address


def origin_id(written: str, rewritten: str) -> str:
    """Choose between a URL as it is written and as git's `insteadOf` rewrites it.

    A shorthand (`gh:acme/crm`) needs the rewriting, but a mirror only stands in for the host.
    """
    named, reached = repository_id(written), repository_id(rewritten)
    is_shorthand = "." not in named.partition("/")[0]
    return reached if is_shorthand or reached.partition("/")[0] in _FORGES else named


def _joined(host: str, path: str) -> str:
    host = _SSH_HOSTS.get(host, host)
    if host == "dev.azure.com":
        path = path.removeprefix("v3/").replace("/_git/", "/")
    return f"{host}/{path}"


def _behind_alias(alias: str) -> str:
    """Return the host that an alias stands for, unless that is only a route to a real name."""
    host = alias if alias in _FORGES else host_name(alias)
    is_tunnel = re.fullmatch(r"localhost|127\.[\d.]+|::1", host)
    is_unnamed = "." not in host or host.replace(".", "").isdecimal()
    is_route = "." in alias and (is_unnamed or host.endswith(f".{alias}"))
    return alias if is_tunnel or is_route else host
