"""Credentials that their position gives away: in URLs, headers, command lines and columns."""

from collections.abc import Callable, Iterator

from pumice.privacy.spans import Span, pattern
from pumice.privacy.values import is_code, is_digest, is_random, is_stand_in, is_unlike_a_word

_ARGUMENT = r"""(?:"([^"\n]{1,200})"|'([^'\n]{1,200})'|(?!--|-\w\s)([^\s"'`]++))"""
_SAME_COMMAND = r"\b(?:[^\n|;`]|\\\n){0,200}?[ \t]"
_TABLE = r"(?m)^([^|\n]*+\|.*+)\n[ |:]*+-[ |:-]*+\r?((?:\n[^|\n]*+\|.*+)++)"
_MAX_COLUMNS = 30
_SECRET_COLUMN = r"(?i)\b(?:(password|passphrase)|secret|token|api key)[ *`]*$"
_HOST = r"(?=[\w\[$<{/])"


def _is_literal(value: str) -> bool:
    return not is_stand_in(value) and value.lower() != "password"


def _is_token(value: str) -> bool:
    return len(value) >= 16 and is_random(value) and not is_stand_in(value)


def _is_header_value(value: str) -> bool:
    return is_unlike_a_word(value) and not is_stand_in(value) and not is_code(value)


def _is_bearer_token(value: str) -> bool:
    return _is_token(value) and not (len(value) == 40 and is_digest(value))


def _is_passphrase(value: str) -> bool:
    """Tell a row of words from a remark such as "ask the team" or "is not set"."""
    remark = r"(?i)\b(?:the|an?|is|be|in|on|to|of|for|from|if|as|or|not?|see|ask|use|your|must)\b"
    return not pattern(remark).search(value) and not is_stand_in(value.split()[0])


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
    (
        "password",
        ("pgpass", ":543", ":643", ":*:"),
        # A line of `.pgpass`: host, port, database, user and password. An IPv6 address is none.
        r"""(?<![^\s"'`])(?:[\w./-]++|\*):(?:[56]\d{3,4}|\*):(?:[A-Za-z_][\w-]*+|\*)"""
        r""":(?:[A-Za-z_][\w.@-]*+|\*):(?![0-9a-f]{0,4}(?:[:\s]|$))([^\s"'`]++)""",
        _is_literal,
    ),
    (
        "password",
        ("machine",),
        r"""\bmachine\s++\S++\s++login\s++\S++\s++password\s++([^\s"'`]++)""",
        _is_literal,
    ),
    (
        "password",
        ("passphrase",),
        r"(?im)passphrase ?[:=] ?([a-z0-9]++(?: [a-z0-9]++){2,24})(?=\.?\r?$)",
        _is_passphrase,
    ),
)


def login_secrets(text: str, lower: str) -> Iterator[Span]:
    """Find the secret part of each URL, header, cookie, command line and table."""
    for kind, words, source, is_secret in _RULES:
        if any(map(lower.__contains__, words)):
            for found in pattern(source).finditer(text):
                group = found.lastindex or 0
                if is_secret(found[group]):
                    yield *found.span(group), kind
    if "|" in text:
        yield from _columns(text)
    if "cookie" in lower:
        for header in pattern(r"""(?i)cookie\\?["']? ?[:= ] ?\\?["']?([^\n"'`]++)""").finditer(
            text
        ):
            yield from _cookies(text, *header.span(1))


def _columns(text: str) -> Iterator[Span]:
    """Find the cells of a Markdown table that stand under a heading such as "Password"."""
    for table in pattern(_TABLE).finditer(text):
        for column, heading in enumerate(table[1].strip().strip("|").split("|")[:_MAX_COLUMNS]):
            if not (named := pattern(_SECRET_COLUMN).search(heading)):
                continue
            is_secret = _is_header_value if named[1] else _is_token
            cell = rf"(?m)^ *+\|?+(?:[^|\n]*+\|){{{column}}}[ `]*+([^\s|`]++)[ `]*+(?:\||\r?$)"
            for found in pattern(cell).finditer(text, *table.span(2)):
                if is_secret(found[1]):
                    yield *found.span(1), "password" if named[1] else "secret"


def _cookies(text: str, start: int, end: int) -> Iterator[Span]:
    while cookie := pattern(r" ?([\w.-]++)=([^\s;,\\]*+);?").match(text, start, end):
        name, value = cookie.groups()
        is_session = pattern("(?i)sess|sid|auth|token").search(name) and _is_header_value(value)
        if is_session or _is_token(value):
            yield *cookie.span(2), "cookie"
        start = cookie.end()
