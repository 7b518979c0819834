"""Credentials that their name gives away, in settings, code, flags and sentences."""

import re
from collections.abc import Iterator

from pumice.privacy.spans import Span, pattern
from pumice.privacy.values import is_code, is_digest, is_random, is_stand_in, is_unlike_a_word

_KEYWORDS = ("pass", "pwd", "_pw", "secret", "token", "key", "auth", "credential")
_PASSWORD_IN_OTHER_SCRIPTS = ("密码", "密碼", "パスワード", "비밀번호", "ароль", "ontraseña")
_LONGEST_NAME = 64

# What may stand between a name and its value.
_LINK = (
    r"""(?:\\?["'`]\]?|\*\*|__)?(?:"""
    r"(?P<sign>(?:: ?&?\w{3,9} (?==))?[ \t]{0,40}(?::=|=>|\?=|=(?!=)|:(?!:)|：)(?:\*\*(?= ))?"
    r"(?:[ \t]{0,40}(?:[|>]-?)?\r?\n[ \t]{1,40}(?=\S{1,200}\r?(?:\n|\Z))|[ \t]{0,40}))"
    r"""|(?P<field>>(?=[^<\s]{1,200}</)|\r?\n[ \t]{1,40}value: |" value=|", ?"value": ?)"""
    r"|(?P<verb>(?: (?:for|of|to|on) (?:[\w.@'`-]{1,40} ){0,3}?[\w.@'`-]{1,40})?"
    r"(?:(?: (?:is|was|ist|to)(?: now| still| set to| changed to)?):?|:) | ?[是为は] ?)"
    r"|(?P<space> {1,40}(?:\| {1,40})?))"
)
_VALUE = (
    r"""[bru]?\\"([^"\n]{1,4000}?)\\"|[bru]?"((?:[^"\\\n]|\\.){1,4000}+)"|"""
    r"""[bru]?'([^'\n]{1,4000}+)'|[“‘「]([^“‘「”’」\n]{1,200}+)[”’」]|`([^`\n]{1,4000}+)`|"""
    r"""(?:\*\*|["'])?(?P<bare>(?:[^\s"'`\\\u3000-\u9fff\uff00-\uffef]|['\\](?=[^\Wn]))++)"""
)
# In a query or a connection string, the next parameter or tag ends a bare value.
_NEXT_PARAMETER = r"&(?:amp;)?[a-z_][\w.-]{0,40}=|;[A-Za-z][A-Za-z_]{1,40}(?:=|$)|,[a-z_]{1,40}=|</"
_NAME_WORDS = r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])"
_QUALIFIERS = " prod production staging dev test live old new value base b hex plain raw v "
_KEY_PURPOSES = (
    " api secret access private signing encryption master account license licence client app"
    " application subscription service admin session hmac jwt shared deploy auth storage role "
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
            position = _end_of(r"[\w-]*", text, start + len(keyword))
            name = _name(text, start, position)
            kind = _kind(name) if keyword.isascii() else "password"
            if kind and (secret := _secret_after(text, name, kind, position)):
                yield secret
                position = secret[1]


def _end_of(source: str, text: str, start: int) -> int:
    found = pattern(source).match(text, start)
    return found.end() if found else start


def _name(text: str, keyword_start: int, end: int) -> str:
    if end - keyword_start > _LONGEST_NAME:
        return ""
    backwards = text[max(0, keyword_start - _LONGEST_NAME) : keyword_start][::-1]
    return text[keyword_start - _end_of(r"[\w-]*", backwards, 0) : end]


def _kind(name: str) -> str | None:
    """Say what a name promises. A "word" such as a bare `key` or `token` promises little."""
    words = [word.lower() for word in pattern(_NAME_WORDS).findall(name)]
    while words and f" {words[-1]} " in _QUALIFIERS:
        words.pop()
    before, last = ["-", "-", *words][-2:]
    if last.endswith(("password", "passwd", "passphrase", "passwort", "passcode")):
        return "password"
    if last in ("pass", "pwd", "pw", "requirepass"):
        is_setting = "_" in name and (name.isupper() or before in ("db", "smtp", "admin", "user"))
        return "password" if is_setting or name in ("Pwd", "pwd", "requirepass") else "word"
    if last.endswith("secret"):
        return "secret"
    if last.endswith("token"):
        is_specific = name.isupper() or f" {last[:-5] or before} " in _TOKEN_PURPOSES
        return None if before in ("page", "next") else "token" if is_specific else "word"
    if last.endswith("key") and not {"public", "pub", "publishable", "idempotency"} & {*words}:
        if f" {last[:-3] or before} " in _KEY_PURPOSES:
            return "api-key"
        return "word" if last == "key" else None
    return "word" if last in ("auth", "credential", "credentials") else None


def _secret_after(text: str, name: str, kind: str, name_end: int) -> Span | None:
    link = pattern(_LINK).match(text, name_end)
    found = link and pattern(_VALUE).match(text, link.end(), link.end() + 8192)
    if not link or not found:
        return None
    start, end = found.span(found.lastindex or 0)
    name_start = name_end - len(name)
    lead = text[max(0, name_start - 40) : name_start]
    value = text[start:end]
    if found["bare"]:
        if is_code(value):
            return None
        value = _trimmed(value, in_query=lead.endswith(("?", "&")))
        end = start + len(value)
    if kind == "word" and pattern(r"(?i)\b(?:api|access|secret|license) $").search(lead):
        kind = "api-key" if name.lower() == "key" else "token"
    if kind == "word":
        is_secret = _is_generated_for(name, value, link, lead)
    elif link["verb"] or (link["space"] and not (name.startswith("--") or name.isupper())):
        is_secret = _is_told(kind, value, link, is_quoted=not found["bare"])
    else:
        is_literal = not found["bare"] or _is_setting(name, link, lead, text[end : end + 3])
        is_secret = _is_assigned(kind, name, value, is_literal=is_literal)
    if not is_secret or is_stand_in(value):
        return None
    return start, end, "secret" if kind == "word" else kind


def _trimmed(value: str, *, in_query: bool) -> str:
    """Drop what follows a bare value: other parameters, and the punctuation around it."""
    value = pattern("[&#)]" if in_query else _NEXT_PARAMETER).split(value, maxsplit=1)[0]
    while value.endswith((".", ",", ";", ":", "?", "**")) and not value.endswith(("...", "***")):
        value = value[: -2 if value.endswith("**") else -1]
    for opening, closing in ("()", "[]", "{}"):
        if opening not in value:
            value = value.rstrip(closing)
    return value


def _is_setting(name: str, link: re.Match[str], lead: str, after: str) -> bool:
    """Tell whether an unquoted word is a value, as in a shell or YAML, and not code or prose."""
    if link["field"] or link[0] == "=":
        return name.isupper() or not after.startswith((",", ")"))
    starts_line = not lead.rpartition("\n")[2].strip(" \t-")
    ends_line = not after.strip(" ") or after.startswith(("\n", "\r", " #"))
    return ends_line and (starts_line or name.startswith("--"))


def _is_assigned(kind: str, name: str, value: str, *, is_literal: bool) -> bool:
    is_unusual = " " not in value and is_unlike_a_word(value)
    if is_unusual or not is_literal:
        return is_unusual
    # `password=db_password` passes a variable on, and "Password is required" is a message.
    repeats_name = pattern(r"(?i)(?:^|[ _.-])(?:password|secret|token|key)s?\b").search(value)
    if kind == "password" or (kind == "secret" and name.lower() != "secret"):
        is_number = value.isdigit() and len(value) < 4
        is_variable = pattern(r"[a-z]+(?:Password|Secret)").fullmatch(value)
        is_chosen = name.isupper() and " " not in value and "-" in value
        return len(value) >= 3 and not (
            is_number or is_variable or (repeats_name and not is_chosen)
        )
    return len(value) >= 12 and " " not in value and not repeats_name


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
    if len(value) < 16 or not pattern(r"[\w+/=.~:%-]+").fullmatch(value) or not is_random(value):
        return False
    if is_digest(value):
        in_sentence = link[0] != "=" and pattern(r"\w $").search(lead)
        return "token" in name.lower() and bool(link["sign"]) and not in_sentence
    is_public = pattern(r"(?i)\b(?:public|host|cache|primary) $").search(lead)
    return not is_public and not (link["space"] and "token" not in name.lower())
