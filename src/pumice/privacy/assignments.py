"""Credentials that their name gives away, in settings, code, flags and sentences."""

import re
from collections.abc import Iterator
from functools import lru_cache

from pumice.privacy.spans import Span, pattern
from pumice.privacy.values import is_code, is_digest, is_random, is_stand_in, is_unlike_a_word

_KEYWORDS = ("pass", "pwd", "_pw", "_pat", "secret", "token", "key", "auth", "credential")
_PASSWORD_IN_OTHER_SCRIPTS = ("密码", "密碼", "パスワード", "비밀번호", "ароль", "ontraseña")
_LONGEST_NAME = 64
_NAME_CHARACTERS = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_-"

# The rest of a name, and a first sign that a value follows. Most uses of a keyword stop here.
_NAME_END = (
    r"[\w-]*+(?=([^\s,.;/)]|\s+(?:[^\w\s]|(?:is|was|ist|to|for|of|on|value)\b|[A-Za-z_-]{16}"
    r"|[A-Za-z_.-]*+[\d!@#$%^&*+/])|(?<=password|PASSWORD))?)"
)
# What may stand between a name and its value.
_LINK = (
    r"""(?:\\?["'`]\]?|\*\*|__)?(?:"""
    r"(?P<below>(?: is)?:\s{0,4}\n(?:```\w{0,9}\r?\n)?(?=[^\s=:`]{6,200}+\r?(?:\n|\Z)))"
    r"|(?P<sign>(?:: ?&?\w{3,9} (?==))?[ \t]{0,40}"
    r"(?::=|=>|\?=|=(?!=)|::(?= )|:-(?=[^\s}]{1,200}\})|:(?!:)|：)(?:\*\*(?= ))?"
    r"(?:[ \t]{0,40}(?:[|>]-?)?\r?\n[ \t]{1,40}(?=\S{1,200}\r?(?:\n|\Z))|[ \t]{0,40}))"
    r"""|(?P<field>>(?=[^<\s]{1,200}</)|\r?\n[ \t]{1,40}value: | value=|, ?"value": ?"""
    r"""|(?<=[A-Z]["']), ?(?:default=)?(?=["'][^"'\n]{1,200}+["']\))"""
    r"""|(?<=setPassword)\((?=["'])|(?<=[A-Z]) (?:\|\||\?\?) (?=["'])|(?<=[A-Z]) --body[ =])"""
    r"|(?P<verb>(?: (?:for|of|to|on) (?:[\w.@'`-]{1,40} ){0,3}?[\w.@'`-]{1,40})?"
    r"(?:(?: (?:is|was|ist|to)(?: now| still| set to| changed to)?):?|:) | ?[是为は] ?)"
    r"|(?P<space>[ \t]{1,40}(?:[|–—-] {1,40})?))"
)
# In a query, a connection string or a link, the next part ends an unquoted value.
_NEXT_PART = r"(?:&(?:amp;)?|,)[a-z_][\w.-]{0,40}=|;[A-Za-z][A-Za-z_]{1,40}(?:=|\s|\Z)|</|\]\("
# No quotes or spaces, and no script that runs a sentence on without a space.
_BARE = r"[!#-&(-\[\]-_a-~\xa1-\u06ff€…•●]"
_VALUE = (
    r"""[bru]?\\"([^"\n]{1,4000}?)\\"|[bru]?"(?:"{2})?((?:[^"\\\n]|\\.)++)"|"""
    r"""[bru]?'(?:'{2})?([^'\n]++)'"""
    r"""|[“‘「]([^“‘「”’」\n]++)[”’」]|`([^`\n]++)`|(?:\*\*|["'])?"""
    rf"""(?P<bare>(?:(?!{_NEXT_PART}){_BARE}|['\\](?=[^\Wn]))++)"""
)
_VARIABLE = (
    r"(?:[\w.]*(?:_|(?=[PSTK])))?(?i:password|secret|token|key(?:types?)?)s?"
    r"|(?i:.* )?(?i:password|secret|token|key)s? .*|.* (?i:password|secret|token|key)s?\W?"
)
_NAME_WORDS = r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])"
_QUALIFIERS = " prod production staging dev test live old new value base b hex plain raw v "
_KEY_PURPOSES = (
    " api secret access private signing encryption master account license licence client app"
    " application subscription service admin session hmac jwt shared deploy auth storage role "
)
_OPEN_KEYS = {"public", "pub", "publishable", "idempotency", "existing"}
_LOOKUP_KEY = "CACHE|SORT|PARTITION|PRIMARY|FOREIGN|OBJECT|ROW|LOCK|COMMIT|BUILD|HASH|GPG"
# In charts and manifests, `tlsSecret` and its like hold the name of a Kubernetes secret.
_SECRET_OBJECTS = r"(?i).*(?:pull|tls|cert|password|credentials|kubernetes|k8s|sealed)[_-]?secret"
_KUBERNETES = r"(?i)kube|k8s|helm|namespace|secretKeyRef"
_OBJECT_NAME = r"[a-z][a-z0-9]{0,15}(?:[./-][a-z0-9]{1,15})+"
# Such words say what a secret is for. `my-secret-key` does not, and may well be a weak one.
_PURPOSE = (
    r"\b(?:creds|credentials|tls|cert|db|(?:signing|encryption|api|access|private|deploy|webhook|jwt"
    r"|oauth|client|account|ssh|hmac|database|smtp|registry)[./-](?:key|secret|token|password)s?)\b"
)
_TOKEN_PURPOSES = " api access auth refresh bearer session bot private personal oauth secret "


def assigned_secrets(text: str, lower: str) -> Iterator[Span]:
    """Find the values given to names such as `DB_PASSWORD`, `apiKey` and "the password"."""
    searches = [(keyword, lower) for keyword in _KEYWORDS]
    if not text.isascii():
        searches += [(keyword, text) for keyword in _PASSWORD_IN_OTHER_SCRIPTS]
    for keyword, haystack in searches:
        position = 0
        while (start := haystack.find(keyword, position)) >= 0:
            rest = pattern(_NAME_END).match(text, start + len(keyword))
            position = rest.end() if rest else len(text)
            if not rest or rest[1] is None or position - start > _LONGEST_NAME:
                continue
            before = text[max(0, start - _LONGEST_NAME) : start]
            lead = before.rstrip(_NAME_CHARACTERS)
            name = before[len(lead) :] + text[start:position]
            kind = _kind(name) if keyword.isascii() else "password"
            link = pattern(_LINK).match(text, position) if kind else None
            value = link and pattern(_VALUE).match(text, link.end())
            if not (kind and link and value):
                continue
            secret = _secret(kind, lead, name, link, value)
            if secret:
                yield secret
            # A short value may hold another assignment. Reading long ones again would be quadratic.
            if secret or len(value[0]) > _LONGEST_NAME:
                position = value.end()


@lru_cache(maxsize=1024)
def _kind(name: str) -> str | None:
    """Say what a name promises. A "word" such as a bare `key` or `token` promises little."""
    words = [word.lower() for word in pattern(_NAME_WORDS).findall(name)]
    while words and f" {words[-1]} " in _QUALIFIERS:
        words.pop()
    before, last = ["-", "-", *words][-2:]
    if last.endswith(
        ("password", "passwd", "passphrase", "passwort", "passcode", "storepass", "keypass")
    ):
        return "password"
    if last in ("pass", "passe", "pwd", "pw", "requirepass"):
        is_setting = "_" in name and (name.isupper() or before in ("db", "smtp", "admin", "user"))
        return (
            "password" if is_setting or name in ("Pwd", "pwd", "passe", "requirepass") else "word"
        )
    if last.endswith("secret"):
        return None if before == "existing" else "secret"
    if last.endswith("token"):
        is_specific = name.isupper() or f" {last[:-5] or before} " in _TOKEN_PURPOSES
        return None if before in ("page", "next") else "token" if is_specific else "word"
    if last.endswith("key") and not _OPEN_KEYS & {*words}:
        if f" {last[:-3] or before} " in _KEY_PURPOSES:
            return "api-key"
        return "word" if last == "key" else None
    return "word" if last in ("auth", "pat", "credential", "credentials") else None


def _secret(
    kind: str, lead: str, name: str, link: re.Match[str], found: re.Match[str]
) -> Span | None:
    """Judge the value that `link` joins to a name, given the text that leads up to the name."""
    # In an ARN, `secret:` comes before the secret's name.
    if lead.endswith("://") or pattern(r"secretsmanager:[\w*${}:-]*:$").search(lead):
        return None
    text = found.string
    start, end = found.span(found.lastindex or 0)
    value = text[start:end]
    if found["bare"]:
        if is_code(value):
            return None
        value = _trimmed(value, in_query=lead.endswith(("?", "&")))
        end = start + len(value)
    if kind == "word" and name.startswith("--") and name.endswith("token"):
        kind = "token"
    if kind == "word" and pattern(r"(?i)\b(?:api|access|secret|license) $").search(lead):
        kind = "api-key" if name.lower() == "key" else "token"
    if kind == "word":
        is_secret = _is_generated_for(name, value, link, lead)
    elif (
        link["verb"]
        or link["below"]
        or (link["space"] and not (name.startswith("--") or name.isupper()))
    ):
        is_secret = _is_told(kind, value, link, is_quoted=not found["bare"])
    else:
        is_literal = not found["bare"] or _is_setting(name, link, lead, text[end : end + 3])
        is_secret = _is_assigned(kind, name, value, is_literal=is_literal)
    if not is_secret or is_stand_in(value) or _names_an_object(name, value, found):
        return None
    return start, end, "secret" if kind == "word" else kind


def _names_an_object(name: str, value: str, found: re.Match[str]) -> bool:
    """Tell whether `secret: shop-db` gives the name of a secret, and not what is in it."""
    is_one_word = value.isalpha() and value.islower()
    is_a_name = pattern(_OBJECT_NAME).fullmatch(value) and not (
        is_random(value) or is_digest(value)
    )
    if pattern(_SECRET_OBJECTS).fullmatch(name):
        return bool(is_a_name or is_one_word)
    if not (is_a_name and pattern(r"(?:--)?[Ss]ecret|[a-z]+Secret|secretKey").fullmatch(name)):
        return False
    near = found.string[max(0, found.start() - 200) : found.end() + 200]
    if pattern("(?i)client|jwt|session|webhook").match(name) or pattern(
        "literal|stringData"
    ).search(near):
        return False
    return bool(pattern(_PURPOSE).search(value) or pattern(_KUBERNETES).search(near))


def _trimmed(value: str, *, in_query: bool) -> str:
    """Drop the punctuation that follows an unquoted value."""
    if in_query:
        value = pattern(r"[&)]|#[a-z-]+$").split(value, maxsplit=1)[0]
    if not value.endswith(("...", "***")):
        value = value.rstrip(".,;:?").removesuffix("**").rstrip(".")
    for opening, closing in ("()", "[]", "{}"):
        if opening not in value:
            value = value.rstrip(closing)
    return value


def _is_setting(name: str, link: re.Match[str], lead: str, after: str) -> bool:
    """Tell whether an unquoted word is a value, as in a shell or YAML, and not code or prose."""
    if link["field"] or link[0] == "=":
        return name.isupper() or not after.startswith((",", ")"))
    starts_line = not lead.rpartition("\n")[2].strip(" \t-")
    ends_line = not after.strip(" ") or after.startswith(("\n", "\r", " #", " -"))
    return ends_line and (starts_line or name.startswith("--"))


def _is_assigned(kind: str, name: str, value: str, *, is_literal: bool) -> bool:
    # `password=db_password` passes a variable on, and "Password is required" is a message.
    is_chosen = name.isupper() and value.lower() != name.lower() and " " not in value
    if not is_chosen and pattern(_VARIABLE).fullmatch(value[:200]):
        return False
    if " " not in value and is_unlike_a_word(value):
        return True
    if kind == "password" or (kind == "secret" and name.lower() != "secret"):
        return is_literal and len(value) >= (4 if value.isdigit() else 3)
    # `STORAGE_KEY = "shop-settings"` is a label.
    is_label = not value.isalnum() and not pattern("(?i)api|secret").search(name)
    return is_literal and len(value) >= 12 and " " not in value and not is_label


def _is_told(kind: str, value: str, link: re.Match[str], *, is_quoted: bool) -> bool:
    """Judge a value in a sentence, where most of what follows a name is just more words."""
    if kind != "password":
        is_commit = is_digest(value) and (len(value) == 40 or not link["verb"])
        return len(value) >= 16 and " " not in value and is_random(value) and not is_commit
    if is_quoted and link["verb"]:
        return "password" not in value.lower() or is_unlike_a_word(value)
    is_phrase = link["verb"] and pattern(r"[a-z]{4,}(?:-[a-z]{4,}){3,}").fullmatch(value)
    return bool(is_phrase) or (" " not in value and is_unlike_a_word(value))


def _is_generated_for(name: str, value: str, link: re.Match[str], lead: str) -> bool:
    """Judge a value whose name, such as `key` or `auth`, is as often an ordinary word."""
    if name.lower() in ("pass", "pw") and link["sign"] and not pattern(r"\w $").search(lead):
        return is_unlike_a_word(value)
    if len(value) < 16 or not pattern(r"[\w+/=.~:%-]+").fullmatch(value) or not is_random(value):
        return False
    if is_digest(value) and "token" in name.lower():
        in_sentence = link[0] != "=" and pattern(r"\w $").search(lead)
        return bool(link["sign"]) and (len(value) == 32 or not in_sentence)
    if is_digest(value):
        is_setting = name.endswith("_KEY") and not pattern(_LOOKUP_KEY).search(name)
        return len(value) >= 32 and (is_setting or (name == "key" and lead.endswith(("?", "&"))))
    is_public = pattern(r"(?i)\b(?:public|host|cache|primary) $").search(lead)
    return not is_public and not (link["space"] and "token" not in name.lower())
