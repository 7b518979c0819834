"""What a value looks like: generated, chosen by a person, or only standing in for a secret."""

from pumice.privacy.spans import pattern

REDACTED = "[redacted]"

_STAND_IN = (
    r"\$(?:[A-Z_][A-Z0-9_]*|[a-z_][A-Za-z_]*|\d|env:\w+)(?:[./:-].*)?|\$[({].*|[#%]?\{.*\}"
    r"|\{\{.*|<.*>|<[A-Za-z%_-]+|\[.*\]|\(.*\)|%\w+%|(?:%(?:\(\w+\))?[sv]:?)+|[:@&*!][a-z_]+|!Ref"
    r"|__\w+__|--[a-z-]+|(?:~|\.\.?|/[a-z]+)/[\w./-]*|[A-Za-z]:\\.*|[a-z]+://.*|arn:aws.*"
    r"|[A-Z]+(?:_[A-Z]+\d?)+|[ -/:-@\[-`{-~xX•●]*|.*(?:\.\.\.|…|\*\*\*|[xX]{5}).*"
    r"|(?i:(?:[a-z]+[_-]){0,4}(?:your|example|placeholder|dummy|insert|replace)[a-z _-]*)"
)
# Where a secret is kept: in a variable, a secret manager or a file.
_REFERENCE = (
    r"(?:os\.environ/|process\.env\.)\w+|(?:env|ENV|secrets)[/:.][A-Z][A-Z_]*(?:_[A-Z0-9]+)*\d?"
    r"|secretKeyRef|[\w./~-]*\bid_(?:rsa|ecdsa|ed25519)\w*|[a-z-]+:latest"
    r"|(?:/\.?[A-Za-z][a-z_-]+\d{0,2}){3,}"
    r"|(?:vault|pass|file|classpath|ssm|secrets?manager|keyvault|keychain|keyring|sops|secretref)"
    r":(?:[a-z_.#-]+|[A-Z_]+|[\w~.:-]*/[\w/~.@#:?=-]+)"
    r"|arn:[\w-]+:.+|[a-z0-9]+(?:[+-][a-z0-9]+)*://.+|@Microsoft\.KeyVault\(.*"
    r"|(?:secrets?|kv|projects)/[\w/.#:@-]+|/?(?:[a-z][a-z-]*\d{0,2}/){2,}[a-z_#-]+\d{0,2}"
    r"|[\w./~-]+\.(?:pem|key|p8|p12|pfx|jks|json|ya?ml|txt|env|gpg|age|enc)(?:#[\w./-]+)?"
    r"|!(?:secret|vault|env|ENV|Sub|GetAtt|ImportValue)"
)
_CODE = (
    r"[&*(]?[A-Za-z_]\w*(?:(?:\??\.|::|->)[A-Za-z_]\w*)*"
    r"""(?:!?[(\[<](?:$|["'\\)\]&]|[\d:]{1,5}[)\]]|[A-Za-z_][\w.]*(?:$|[,()\[\]<>=]))"""
    r"|\.[A-Za-z_]+$)"
)
_TECHNICAL = (
    r"(?i)(?:argon2(?:id|i|d)?|pbkdf2|(?:sha|md|aes|rsa|utf|base|hs|rs|es|blake|[uif]|int|oauth"
    r"|ed|rfc|x)-?\d{1,5}b?|1password|auth0|k8s|s3|2fa|v?\d+(?:\.\d+)+|\d{4}-\d\d-\d\d"
    r"|\d{1,3}(?:\+|-\d+|-[a-z]+|px|r?em|m?s|[mhdk]|bits?|bytes?))(?:[-/][\w-]+|\(.*)?"
    r"|(?:sha|md|s)\d{1,3}:[0-9a-f]+|(?-i:[A-Z]{2,6}-\d{1,5})"
)
_CONSONANTS = "[b-df-hj-np-tv-xz]{0,3}+"
_PRONOUNCEABLE = f"(?i)id|by|to|of|or|in|is|(?=...)(?:{_CONSONANTS}[aeiouy]{{1,2}}+)++{_CONSONANTS}"
_ORDINARY = (
    " true false yes no on off none null nil undefined empty blank unset set required optional"
    " str string text bytes bool boolean int integer number varchar any object"
    " secretstr secretbytes option options flag argument"
    " hidden masked redacted removed hashed encrypted bcrypt scrypt default unknown todo tbd"
    " changeme secret token key value pass pwd pw passwd enabled disabled same unchanged"
    " invalid incorrect missing wrong expired ok inherit include omit await new lambda write read "
)


def is_stand_in(value: str) -> bool:
    """Tell a variable, placeholder, reference, type or technical term from a secret."""
    return (
        REDACTED in value
        or (value.isalpha() and f" {value.lower()} " in _ORDINARY)
        or pattern(_STAND_IN).fullmatch(value) is not None
        or pattern(_REFERENCE).fullmatch(value) is not None
        or pattern(_TECHNICAL).fullmatch(value) is not None
    )


def is_code(value: str) -> bool:
    """Tell whether an unquoted value begins a call, a subscript or an attribute."""
    code = pattern(_CODE).match(value)
    return code is not None and not is_random(code[0])


def is_digest(value: str) -> bool:
    """Tell whether a value has the form of a commit hash, a UUID or a digest."""
    form = r"(?i)[0-9a-f]{7,}|[0-9a-f]{8}(?:-[0-9a-f]{4}){4}[0-9a-f]{8}|(?:sha|md|s)\d+[:-].+"
    return pattern(form).fullmatch(value) is not None


def is_random(value: str) -> bool:
    """Tell generated characters from words and from names made of words."""
    return any(map(_is_random_run, pattern(r"[A-Za-z0-9]{8,}").findall(value[:500])))


def _is_random_run(run: str) -> bool:
    syllables = pattern(r"[A-Z]?[a-z]+|[A-Z]+|\d+").findall(run)
    words = list(filter(pattern(_PRONOUNCEABLE).fullmatch, syllables))
    is_mostly_words = 2 * sum(map(len, words)) > len(run)
    if len(run) < 16:
        return len(syllables) >= 4 and len(run) <= 3 * len(syllables) and not is_mostly_words
    scraps = len(syllables) - len(words)
    return is_digest(run) or scraps >= 3 or (len(syllables) >= 2 and not is_mostly_words)


def is_unlike_a_word(value: str) -> bool:
    """Tell whether a value has the digits or symbols that people put in passwords."""
    marks = r"[A-Za-z][^A-Za-z]?\d|\d[A-Za-z]|[A-Za-z0-9][!@#$%^&*+]+[A-Za-z0-9]|^\d{6,}$"
    return len(value) >= 6 and (pattern(marks).search(value) is not None or is_random(value))
