"""Private addresses and home folders: fine on this machine, but not for publishing."""

from collections.abc import Iterator

from pumice.privacy.spans import Span, folded, merged, pattern, spliced

_MASK = "[private address]"

_OCTET = r"(?:25[0-5]|2[0-4]\d|1?\d?\d)"
_IPV4 = (
    rf"(?<![A-Za-z0-9])(?<!\d\.)(?:10\.{_OCTET}|192\.168|169\.254|172\.(?:1[6-9]|2\d|3[01])"
    rf"|100\.(?:6[4-9]|[7-9]\d|1[01]\d|12[0-7]))\.{_OCTET}\.{_OCTET}(?![A-Za-z0-9]|\.\d)"
)
_VERSION_LEAD = r"(?i)(?:\b(?:version|release|build|section|sdk|driver|v)[\s:=\"']{1,4}|[=~<>]=)$"
_IPV6 = (
    r"(?i)(?<![a-z0-9:])(?:f[cd][0-9a-f]{2}|fe[89ab][0-9a-f])"
    r"(?:(?::[0-9a-f]{1,4}){7}|(?::[0-9a-f]{1,4}){0,6}::(?:[0-9a-f]{1,4}(?::[0-9a-f]{1,4}){0,6})?)"
    r"(?![a-z0-9])"
)
_SUFFIXES = ("internal", "intranet", "corp", "lan", "local", "localdomain", "home.arpa", "ts.net")
_DOTTED_NAME = r"(?<![\w.-])[\w-]++(?:\.[\w-]++)++"
# What comes first in a module, object or file name that ends like a private host.
_NOT_HOSTS = (
    " com org java javax jdk sun io android kotlin scala akka self this cls threading _threading"
    " thread gevent werkzeug asgiref greenlet eventlet env settings config conf options args"
    " storage chrome browser window module exports process rc compose docker-compose claude"
    " agents jail dockerfile makefile gemfile setup version value py "
)
_HOST_LEAD = r"(?i)(?://|@|\b(?:ssh|ping|curl|host|hostname|server)[ :=\"']{1,4})$"
_PATH_TAIL = r"""[^\s"'`<>|,;:=()\[\]{}*\u3000-\u303f\uff00-\uffef]*+"""
_USER = r"""[^\s/\\"'`<>|,;:=()\[\]{}*$%.~\u3000-\u303f\uff00-\uffef]++"""
_HOME = (
    r"(?:(?<![\w./\\~}>)\]-])|(?<=file://)|(?<=\\n)|(?<=\s-[IL]))(?P<home>"
    rf"(?:(?:/mnt)?/[a-z](?=/Users)|/var|/usr|/export)?/(?:home|Users)/(?P<user>{_USER}(?:\.\w++)*+)"
    rf"|/?[A-Za-z]:[\\/]{{1,2}}(?i:users)[\\/]{{1,2}}"
    rf"(?P<account>{_USER}(?:\.\w++)*+(?: [A-Z]\w{{1,30}}(?=[\\/]))?)|/root(?=/[\w.]))" + _PATH_TAIL
)
_NOT_USERS = " shared public default linuxbrew you username yourname "
_ROUTE_LEAD = r"(?:\b(?:GET|POST|PUT|PATCH|DELETE|[Rr]oute|[Ee]ndpoint)[ (]|href=)[`\"']?$"


def private_places(text: str) -> list[str]:
    """Return each private address and home-folder path, once, as written."""
    homes = ((start, end, "") for start, _, end in _homes(text))
    places = merged((*_addresses(text), *homes))
    return list(dict.fromkeys(text[start:end].rstrip(".!?") for start, end, _ in places))


def mask_places(text: str) -> str:
    """Shorten home folders to `~`, and replace private addresses."""
    homes = ((start, home_end, "~") for start, home_end, _ in _homes(text))
    return spliced(text, merged((*_addresses(text), *homes)))


def _follows(lead: str, text: str, index: int) -> bool:
    return pattern(lead).search(text, max(0, index - 16), index) is not None


def _homes(text: str) -> Iterator[tuple[int, int, int]]:
    """Yield where each path starts, where its home folder ends, and where the path ends."""
    if not any(word in text for word in ("/home/", "/root/", "sers/", "sers\\", "SERS\\")):
        return
    for path in pattern(_HOME).finditer(text):
        user = path["user"] or path["account"] or "root"
        is_route = _follows(_ROUTE_LEAD, text, path.start()) or pattern(
            r"`? (?:route|endpoint|page)\b"
        ).match(text, path.end())
        if f" {user.lower()} " not in _NOT_USERS and not is_route:
            yield path.start(), path.end("home"), path.end()


def _addresses(text: str) -> Iterator[Span]:
    lower = folded(text)
    if any(start in text for start in ("10.", "192.168.", "169.254.", "172.", "100.")):
        for address in pattern(_IPV4).finditer(text):
            if not _follows(_VERSION_LEAD, text, address.start()):
                yield *address.span(), _MASK
    if "::" in text or text.count(":") >= 7:
        yield from ((*address.span(), _MASK) for address in pattern(_IPV6).finditer(text))
    if any(f".{suffix}" in lower for suffix in _SUFFIXES):
        for name in pattern(_DOTTED_NAME).finditer(lower):
            if _is_private_host(text, name[0], *name.span()):
                yield *name.span(), _MASK


def _is_private_host(text: str, name: str, start: int, end: int) -> bool:
    labels = name.split(".")
    if labels[0] == "localhost" or name.endswith("docker.internal"):
        return False
    is_addressed = _follows(_HOST_LEAD, text, start) or pattern(r":\d{2,5}\b").match(text, end)
    if not name.endswith(tuple(f".{suffix}" for suffix in _SUFFIXES)):
        # As in `wiki.corp.example.com`.
        is_domain = is_addressed or labels[-1] in ("com", "net", "org", "io")
        is_inside = {"corp", "internal", "intranet"} & {*labels[:-2]}
        return bool(is_domain and is_inside) and f" {labels[0]} " not in _NOT_HOSTS
    is_code = (
        f" {labels[0]} " in _NOT_HOSTS
        or "_" in name
        or len(labels[0]) == 1
        or text.startswith(("(", "[", " = "), end)
        or _follows(r"(?:\b(?:import|package) |[\w.]/)$", text, start)
        or pattern(r" import\b|\.\*").match(text, end)
    )
    return bool(is_addressed or not is_code)
