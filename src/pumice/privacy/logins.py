"""Credentials that their position gives away: in URLs, HTTP headers and command lines."""

from collections.abc import Callable, Iterator

from pumice.privacy.spans import Span, pattern
from pumice.privacy.values import is_code, is_digest, is_random, is_stand_in, is_unlike_a_word

_ARGUMENT = r"""(?:"([^"\n]{1,200})"|'([^'\n]{1,200})'|(?!--|-\w\s)([^\s"'`]++))"""
_SAME_COMMAND = r"\b(?:[^\n|;`]|\\\n){0,200}?[ \t]"
_HOST = r"(?=[\w\[$<{/])"


def _is_literal(value: str) -> bool:
    return not is_stand_in(value) and value.lower() != "password"


def _is_token(value: str) -> bool:
    return len(value) >= 16 and is_random(value) and not is_stand_in(value)


def _is_header_value(value: str) -> bool:
    return is_unlike_a_word(value) and not is_stand_in(value) and not is_code(value)


def _is_bearer_token(value: str) -> bool:
    return _is_token(value) and not (len(value) == 40 and is_digest(value))


# Kind, words of which the text must hold one, a pattern whose last group is the value, and a test.
# A word that ends in a space or another common character is several times slower to look for.
_RULES: tuple[tuple[str, tuple[str, ...], str, Callable[[str], bool]], ...] = (
    (
        "url-password",
        ("@",),
        # People leave `@`, `#` and `/` unescaped in a password, but `host:8080/@name` is a path.
        r"""://[^\s/:?#"'<>`\[]{0,200}+:(?!\d{1,5}[/?#,)])"""
        rf"""([^\s/"<>`]{{1,2000}}(?=@{_HOST})|[^\s"<>`@:]{{1,200}}+)@{_HOST}""",
        _is_literal,
    ),
    ("url-token", ("@",), r"://([\w.~%+=-]{16,}+)(?::(?:x-oauth-basic)?)?@", _is_token),
    ("url-password", ("@tcp(",), r"(?<=\w):([^\s:]{1,200})@tcp\(", _is_literal),
    ("url-password", ("jdbc:oracle",), r"jdbc:oracle:\w++:\w++/([^\s@]{1,200})@", _is_literal),
    ("url-token", ("sig=", "signature="), r"(?i)[?&;-]sig(?:nature)?=([\w%+/=.-]++)", _is_token),
    (
        "authorization-header",
        ("authorization",),
        r"""(?i)authorization[\\"'\]*]{0,3} ?[:=,][\\"'` *]{0,5}(?:[a-z-]{3,12} +)?"""
        r"([\w+/~-][\w+/=~:.-]*[\w+/=~-])",
        _is_header_value,
    ),
    ("bearer-token", ("bearer",), r"(?i)bearer +([\w+/=~.-]*[\w+/=~-])", _is_bearer_token),
    (
        "password",
        ("curl",),
        rf"""curl{_SAME_COMMAND}(?:-u ?|--user[ =])["']?[^\s:]{{0,100}}:([^\s"'`]++)""",
        _is_literal,
    ),
    (
        "password",
        ("mysql", "mariadb"),
        rf"(?:mysql|mariadb)[a-z]{{0,8}}{_SAME_COMMAND}-p(?!\d+:\d){_ARGUMENT}",
        _is_literal,
    ),
    (
        "password",
        (" -p", "redis-cli", "ldap"),
        rf"(?:sshpass +-p ?|(?:(?:docker|podman|az|oc|registry) login|mongo(?:sh|dump|restore))"
        rf"{_SAME_COMMAND}-p +"
        rf"|redis-cli{_SAME_COMMAND}-a +|sqlcmd{_SAME_COMMAND}-P +| -pass(?:in|out)? pass:"
        rf"|ldap(?:search|add|modify){_SAME_COMMAND}-w +){_ARGUMENT}",
        _is_literal,
    ),
    (
        "password",
        ("--password-stdin",),
        rf"echo (?:-n )?{_ARGUMENT} ?\|[^\n|]{{1,200}}--password-stdin",
        _is_literal,
    ),
    (
        "password",
        ("-asplaintext",),
        rf"(?i)ConvertTo-SecureString (?:-String )?(?!-){_ARGUMENT}",
        _is_literal,
    ),
    (
        "password",
        ("auth(", "auth=("),
        r"""(?:auth=|(?:Basic|Digest)Auth)\([^,()\n]{1,80}, ?["']([^"'\n]{1,200})["']\)""",
        _is_literal,
    ),
    (
        "password",
        (" by '",),
        r"(?i)(?:(?-i:IDENTIFIED)|user \S{1,80} identified) (?:with \w{1,40} )?"
        r"by '([^'\n]{1,200})'",
        _is_literal,
    ),
)


def login_secrets(text: str, lower: str) -> Iterator[Span]:
    """Find the secret part of each URL, header, cookie and command line."""
    for kind, words, source, is_secret in _RULES:
        if any(map(lower.__contains__, words)):
            for found in pattern(source).finditer(text):
                group = found.lastindex or 0
                if is_secret(found[group]):
                    yield *found.span(group), kind
    if "cookie" in lower:
        for header in pattern(r"""(?i)cookie\\?["']? ?[:= ] ?\\?["']?([^\n"'`]++)""").finditer(
            text
        ):
            yield from _cookies(text, *header.span(1))


def _cookies(text: str, start: int, end: int) -> Iterator[Span]:
    while cookie := pattern(r" ?([\w.-]++)=([^\s;,\\]*+);?").match(text, start, end):
        name, value = cookie.groups()
        is_session = pattern("(?i)sess|sid|auth|token").search(name) and _is_header_value(value)
        if is_session or _is_token(value):
            yield *cookie.span(2), "cookie"
        start = cookie.end()
