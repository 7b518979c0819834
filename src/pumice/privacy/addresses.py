"""Private addresses and home folders: fine on this machine, but not for publishing."""

from collections.abc import Iterator

from pumice.privacy.spans import Span, folded, merged, pattern, spliced

_MASK = "[private address]"

_OCTET = r"(?:25[0-5]|2[0-4]\d|1?\d?\d)"
_IPV4 = (
    rf"(?<![A-Za-z0-9])(?<!\d\.)(?:10\.{_OCTET}|192\.168|169\.254|172\.(?:1[6-9]|2\d|3[01])"
    rf"|100\.(?:6[4-9]|[7-9]\d|1[01]\d|12[0-7]))\.{_OCTET}\.{_OCTET}(?![A-Za-z0-9]|\.\d)"
)
# The same on every machine: Android emulators, Docker, cloud metadata, and the reserved ranges.
_WELL_KNOWN = (
    r"(?:10\.0\.2\.(?:2|3|15)|10\.0\.3\.2|172\.17\.0\.1|169\.254\.169\.254|10\.0\.0\.0/8"
    r"|172\.16\.0\.0/12|192\.168\.0\.0/16|169\.254\.0\.0/16|100\.64\.0\.0/10)\b"
)
_WELL_KNOWN_HOST = (
    r"localhost\..*|.*docker\.internal|host\.(?:containers|minikube|lima|k3d)\.internal"
    r"|metadata\.google\.internal|(?:(?:kubernetes\.default\.)?svc\.)?cluster\.local"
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
# `billing.internal` may be a package or a host, and only the words around it can tell.
_CODE_WORDS = (
    r"(?i)\b(?:(?:sub)?package|module|namespace|import|export|helper|class|function|method|symbol"
    r"|attribute|property|field|flag|enum|constant|variable|type|crate|code|logic|util|utility"
    r"|utilities|implementation|interface|struct|trait|decorator|library|layer|model|parser|caller"
    r"|fixture|refactor|rename|define|declare|compile|lint|linter|public|deprecate)(?:e?s|e?d|ing)?\b"
    r"|\w\(\)"
)
_PACKAGE_LEAD = r"(?i)(?<!log )(?<!sign )\b(?:in|inside|outside|under|within)(?: of)? `?$"
_NETWORK_WORDS = (
    r"(?i)\b(?:host|server|machine|domain|dns|vpn|port|url|https?|ssh|address|endpoint|proxy|mirror"
    r"|registry|database|cluster|connect|deploy|resolve|reach|upload|download|publish|push|fetch"
    r"|install|send|sent|serve|talk|post|request)(?:e?s|e?d|ing|ion|name)?\b"
)
_MACHINE = (
    r"[\d-]|\b(?:db|api|nas|git|gitlab|wiki|jenkins|ci|vault|redis|postgres|mysql|mail|ldap|nexus"
    r"|artifactory|pypi|npm|registry|printer|staging|prod|dev|corp|svc)\.|server|proxy"
)
_PATH_TAIL = r"""[^\s"'`<>|,;:=()\[\]{}*\u3000-\u303f\uff00-\uffef]*+"""
_USER = r"""[^\s/\\"'`<>|,;:=()\[\]{}*$%.~\u3000-\u303f\uff00-\uffef]++"""
_HOME = (
    r"(?:(?<![\w./\\~}>)\]-])|(?<=file://)|(?<=\\n)|(?<=\s-[IL]))(?P<home>"
    rf"(?:(?:/mnt)?/[a-z](?=/Users)|/var|/usr|/export)?/(?:home|Users)/(?P<user>{_USER}(?:\.\w++)*+)"
    rf"|/?[A-Za-z]:[\\/]{{1,2}}(?i:users)[\\/]{{1,2}}"
    rf"(?P<account>{_USER}(?:\.\w++)*+(?: [A-Z]\w{{1,30}}(?=[\\/]))?)|/root(?=/[\w.]))" + _PATH_TAIL
)
# Placeholders, and the accounts that container images and build services come with.
_NOT_USERS = (
    " shared public default linuxbrew you username yourname node app appuser nonroot runner vscode"
    " runneradmin containeruser ubuntu ec2-user vagrant jovyan circleci travis jenkins"
    " gitlab-runner git www-data gradle coder codespace gitpod airflow postgres site docker"
    " deno bun nextjs pptruser pwuser seluser sagemaker-user "
)
_NOT_A_HOME = (
    r"/root/(?:\.(?:cache|npm|cargo|m2|gradle|nuget|local)|go|app)\b"
    r"|/home/\w+\.(?:html|[jt]sx?|vue|svelte|php|css)\b"
)
# `@/home/Feed` is an import and `#/home/feed` a route, but curl's `-d @/home/dana/a` is a file.
_ALIAS_LEAD = r"(?:(?<![\w=])@|\S#|[ `\"']#)$"
_UPLOAD_LEAD = r"(?:\s-[a-zA-Z]|--[a-z-]+) ?[\"']?@$"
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
        is_alias = _follows(_ALIAS_LEAD, text, path.start()) and not _follows(
            _UPLOAD_LEAD, text, path.start()
        )
        is_nobodys = f" {user.lower()} " in _NOT_USERS or pattern(_NOT_A_HOME).match(path[0])
        if not (is_route or is_alias or is_nobodys):
            yield path.start(), path.end("home"), path.end()


def _addresses(text: str) -> Iterator[Span]:
    lower = folded(text)
    if any(start in text for start in ("10.", "192.168.", "169.254.", "172.", "100.")):
        for address in pattern(_IPV4).finditer(text):
            is_well_known = pattern(_WELL_KNOWN).match(text, address.start())
            if not (is_well_known or _follows(_VERSION_LEAD, text, address.start())):
                yield *address.span(), _MASK
    if "::" in text or text.count(":") >= 7:
        yield from ((*address.span(), _MASK) for address in pattern(_IPV6).finditer(text))
    if any(f".{suffix}" in lower for suffix in _SUFFIXES):
        mentions: dict[str, list[tuple[int, int]]] = {}
        for name in pattern(_DOTTED_NAME).finditer(lower):
            if _is_private_host(text, name[0], *name.span()):
                mentions.setdefault(text[name.start() : name.end()], []).append(name.span())
        for written, spans in mentions.items():
            if not _is_code_name(text, written, spans):
                yield from ((*span, _MASK) for span in spans)


def _is_code_name(text: str, name: str, mentions: list[tuple[int, int]]) -> bool:
    """Judge by all its mentions, as a shortened title may lack the deciding word."""
    if not name.lower().endswith((".internal", ".local")) or pattern(_MACHINE).search(name.lower()):
        return False
    if any(_is_addressed(text, *mention) for mention in mentions):
        return False
    near = " ".join(_words_around(text, *mention) for mention in mentions)
    if pattern(r"[a-z]\.(?:Local|Internal|LOCAL|INTERNAL)$").search(name):
        return not pattern(r"(?i)\b(?:domain|dns|hostname)\b").search(near)
    is_a_site = any(_follows(r"\b(?:on|at|to|from|via) `?$", text, start) for start, _ in mentions)
    is_moved = pattern(r"(?i)import|\b(?:move|rename|extract)").search(near)
    if pattern(_NETWORK_WORDS).search(near) or (is_a_site and not is_moved):
        return False
    # "in billing.internal" suggests a package, and "on billing.internal" a host.
    is_a_container = any(_follows(_PACKAGE_LEAD, text, start) for start, _ in mentions)
    return is_a_container or bool(pattern(_CODE_WORDS).search(near))


def _words_around(text: str, start: int, end: int) -> str:
    """Return the rest of the sentence."""
    split = pattern(r"\n|[.!?] ").split
    return f"{split(text[max(0, start - 100) : start])[-1]} {split(text[end : end + 100])[0]}"


def _is_addressed(text: str, start: int, end: int) -> bool:
    return bool(_follows(_HOST_LEAD, text, start) or pattern(r":\d{2,5}\b").match(text, end))


def _is_private_host(text: str, name: str, start: int, end: int) -> bool:
    labels = name.split(".")
    if pattern(_WELL_KNOWN_HOST).fullmatch(name):
        return False
    is_addressed = _is_addressed(text, start, end)
    if not name.endswith(tuple(f".{suffix}" for suffix in _SUFFIXES)):
        # As in `wiki.corp.example.com`.
        is_domain = is_addressed or labels[-1] in ("com", "net", "org", "io")
        is_inside = {"corp", "internal", "intranet"} & {*labels[:-2]}
        return bool(is_domain and is_inside) and f" {labels[0]} " not in _NOT_HOSTS
    is_code = (
        f" {labels[0]} " in _NOT_HOSTS
        or labels[-2] in ("env", "config", "settings", "compose")
        or "_" in name
        or len(labels[0]) == 1
        or text.startswith(("(", "[", " = "), end)
        or _follows(r"(?:\b(?:import|package) |[\w.]/)$", text, start)
        or pattern(r" import\b|\.\*").match(text, end)
    )
    return bool(is_addressed or not is_code)
