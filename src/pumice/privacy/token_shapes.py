"""Credentials that their own shape gives away: services' tokens and JWTs."""

import re
from collections.abc import Iterator
from functools import cache
from itertools import chain

from pumice.privacy.spans import Span, pattern
from pumice.privacy.values import is_digest, is_random

_BASE62 = "[A-Za-z0-9]"
_BASE64 = "[A-Za-z0-9+/=]"
_URL_SAFE = r"[\w-]"
_DOTTED = r"[\w-]{20,}+(?:\.[\w-]{6,}+)*+"
# A routable token ends in its version, its length and a checksum.
_GITLAB = r"[\w-]{20,}+(?:(?:\.\w\w)?\.[a-z0-9]{9}\b)?"

# Kind, prefixes, and what follows a prefix. Lengths are minimums: services lengthen their tokens,
# and stopping early would leave a tail behind.
_UNMISTAKABLE = (
    ("aws-access-key", "AKIA ASIA ABIA ACCA", r"(?:[A-Z]{16}(?![A-Z])|(?![A-Z]{16})[A-Z0-9]{16,})"),
    ("aws-bedrock-key", "ABSK bedrock-api-key-", _BASE64 + "{60,}"),
    ("github-token", "ghp_ gho_ ghu_ ghr_", _BASE62 + "{20,}"),
    ("github-token", "ghs_", rf"(?:\d{{1,20}}_{_DOTTED}|{_BASE62}{{20,}})"),
    ("github-token", "github_pat_", r"\w{40,}"),
    ("gitlab-token", "glpat- GR1348941", _GITLAB),
    ("gitlab-token", "gldt- glrt- glrtr- glptt- glcbt- glft- gloas- glsoat-", _GITLAB),
    ("gitlab-token", "glimt- glagent- glwt- glffct-", _GITLAB),
    ("hugging-face-token", "hf_ api_org_", _BASE62 + "{30,}"),
    ("anthropic-key", "sk-ant-", r"[a-z]{3,8}\d\d-[\w-]{20,}"),
    ("openai-key", "sk-proj- sk-svcacct- sk-admin-", _URL_SAFE + "{40,}"),
    ("openrouter-key", "sk-or-v1-", _BASE62 + "{32,}"),
    ("google-key", "AIza", _URL_SAFE + "{30,}"),
    ("google-secret", "GOCSPX-", _URL_SAFE + "{24,}"),
    ("google-token", "ya29.", r"(?:\w\.)?" + _DOTTED),
    (
        "slack-token",
        "xoxb- xoxp- xoxa- xoxr- xoxs- xoxc- xoxe- xapp- xwfp-",
        r"\d[A-Za-z0-9-]{15,}",
    ),
    ("slack-token", "xoxe.x", r"(?:ox[bp]|app)-\d[A-Za-z0-9-]{15,}"),
    ("slack-token", "xoxd-", r"[\w%+/=]{40,}"),
    ("stripe-key", "sk_live_ sk_test_ rk_live_ rk_test_", _BASE62 + "{16,}"),
    ("webhook-secret", "whsec_", _BASE64 + "{24,}"),
    ("pumice-token", "pumice_", "[0-9a-f]{48}"),
    ("npm-token", "npm_", _BASE62 + "{30,}"),
    ("pypi-token", "pypi-AgE", _URL_SAFE + "{30,}"),
    ("rubygems-key", "rubygems_", "[0-9a-f]{48,}"),
    ("nuget-key", "oy2", "[a-z0-9]{43,}"),
    ("crates-io-token", "cio_tp_", _BASE62 + "{32,}"),
    ("clojars-token", "CLOJARS_", "[0-9a-f]{60,}"),
    ("sourcegraph-token", "sgp_ sgph_ sgd_ slk_", "(?:[A-Za-z0-9]{5,16}_)?[0-9a-fA-F]{40,}"),
    ("docker-token", "dckr_pat_ dckr_oat_", _URL_SAFE + "{24,}"),
    ("sendgrid-key", "SG.", r"[\w-]{20,24}\.[\w-]{30,}"),
    ("digitalocean-token", "dop_v1_ doo_v1_ dor_v1_", _BASE62 + "{40,}"),
    ("shopify-token", "shpat_ shpca_ shppa_ shpss_", _BASE62 + "{32,}"),
    ("age-key", "AGE-SECRET-KEY-", "(?:PQ-)?1[A-Z0-9]{50,}"),
    ("supabase-key", "sb_secret_", _URL_SAFE + "{24,}"),
    ("databricks-token", "dapi", r"[0-9a-f]{32,}(?:-\d\b)?"),
    ("atlassian-token", "ATATT3 ATCTT3", r"[\w=-]{40,}"),
    ("1password-token", "ops_eyJ", r"[\w+/=-]{40,}"),
    ("sentry-token", "sntrys_ sntryu_ sntrya_ sntryi_", r"[\w+/=]{40,}"),
    ("postman-key", "PMAK-", "[0-9a-f-]{50,}"),
    ("brevo-key", "xkeysib- xsmtpsib-", _URL_SAFE + "{60,}"),
    ("fly-token", "fm2_ fm1r_ fm1a_", _BASE64 + "{80,}"),
    ("cloudflare-token", "cfut_ cfat_ cfk_", _BASE62 + "{40,}"),
    ("wandb-key", "wandb_v1_", r"\w{60,}"),
    ("langfuse-key", "sk-lf-", "[0-9a-f-]{36,}"),
    ("dynatrace-token", "dt0c01.", r"[A-Za-z0-9]{24}\.[A-Za-z0-9]{64,}"),
)
# These prefixes also begin or end ordinary names, so what follows them must look random.
_AMBIGUOUS = (
    ("openai-key", "sk-", _URL_SAFE + "{20,}"),
    ("crates-io-token", "cio", _BASE62 + "{32,}"),
    ("api-key", "sk_", _BASE62 + "{32,}"),
    ("google-token", "1//0", _URL_SAFE + "{40,}"),
    ("google-key", "AQ.", _URL_SAFE + "{40,}"),
    ("twilio-key", "SK", r"[0-9a-fA-F]{32}(?![A-Za-z0-9])"),
    ("vault-token", "hvs. hvb. hvr.", _URL_SAFE + "{24,}"),
    ("groq-key", "gsk_", _BASE62 + "{40,}"),
    ("xai-key", "xai-", r"\w{40,}"),
    ("perplexity-key", "pplx-", _BASE62 + "{40,}"),
    ("replicate-token", "r8_", _BASE62 + "{30,}"),
    ("supabase-key", "sbp_", r"\w{40,}"),
    ("linear-key", "lin_api_ lin_oauth_", _BASE62 + "{32,}"),
    ("notion-token", "ntn_ secret_", _BASE62 + "{40,}"),
    ("figma-token", "figd_", _URL_SAFE + "{36,}"),
    ("grafana-token", "glsa_ glc_", r"[\w+/=]{32,}"),
    ("doppler-token", "dp.pt. dp.st. dp.sa. dp.ct.", r"(?:[\w-]{1,35}\.)?[A-Za-z0-9]{40,}"),
    ("pulumi-token", "pul-", "[0-9a-f]{40,}"),
    ("planetscale-token", "pscale_", _URL_SAFE + "{32,}"),
    ("tailscale-key", "tskey-", _URL_SAFE + "{24,}"),
    ("netlify-token", "nfp_ nfc_ nfo_ nfu_ nfb_", _BASE62 + "{32,}"),
    ("vercel-token", "vcp_ vci_ vca_ vcr_ vck_", _BASE62 + "{24,}"),
    ("heroku-key", "HRKU-", _URL_SAFE + "{32,}"),
    ("neon-key", "napi_", _BASE62 + "{48,}"),
    ("new-relic-key", "NRAK- NRII-", _URL_SAFE + "{27,}"),
    ("square-token", "sq0atp- sq0csp-", _URL_SAFE + "{22,}"),
    ("meta-token", "EAA", _BASE62 + "{80,}+(?![+/=])"),
    ("langsmith-key", "lsv2_", r"\w{32,}"),
    ("pinecone-key", "pcsk_", r"\w{40,}"),
    ("nvidia-key", "nvapi-", _URL_SAFE + "{40,}"),
    ("tavily-key", "tvly-", _URL_SAFE + "{24,}"),
    ("resend-key", "re_", rf"{_BASE62}{{8}}_{_BASE62}{{24,}}"),
    ("sonar-token", "sqp_ squ_ sqa_", "[0-9a-f]{40,}"),
    ("circleci-token", "CCIPAT_ CCIPRJ_", r"\w{40,}"),
    ("artifactory-key", "AKCp", _BASE62 + "{60,}"),
    ("mapbox-token", "sk.eyJ", _DOTTED),
    ("fly-token", "fo1_", _URL_SAFE + "{43,}"),
    ("buildkite-token", "bkua_ bkat_", r"(?=[\w.-]{38})[\w-]++(?:\.[\w-]++)*+"),
    ("datadog-token", "ddpat_ ddsat_ ddapp_", r"\w{30,}"),
    ("dropbox-token", "sl.", r"(?:u\.)?[\w=-]{130,}"),
    ("render-key", "rnd_", _BASE62 + "{24,}"),
    ("prefect-key", "pnu_", _BASE62 + "{36,}"),
    ("alibaba-key", "LTAI", _BASE62 + "{16,20}(?![A-Za-z0-9])"),
)
# Kind, a literal that the token holds, and its whole shape.
_UNPREFIXED = (
    ("slack-webhook", "hooks.slack.com/", r"(?<=hooks\.slack\.com/)[a-z]+/[TE][\w/]{30,}"),
    ("discord-webhook", "/api/webhooks/", r"(?<=/api/webhooks/)\d{17,20}/[\w-]{40,}"),
    ("teams-webhook", "/webhookb2/", r"(?<=/webhookb2/)[\w@/-]{60,}"),
    ("telegram-token", ":AA", r"(?<!\d)\d{6,12}:AA[\w-]{30,}"),
    ("discord-token", ".", r"[MNO][A-Za-z0-9]{23,27}\.[\w-]{6}\.[\w-]{27,}"),
    ("azure-secret", "Q~", r"[\w~.-]{3}\dQ~[\w~.-]{30,33}[\w~-]"),
    ("azure-key", "JQQJ9", r"[A-Za-z0-9]{52}JQQJ9[A-Za-z0-9]{27,}"),
    ("azure-key", "+ASt", rf"{_BASE64}{{76}}\+ASt{_BASE64}{{8}}"),
    ("terraform-token", ".atlasv1.", r"[A-Za-z0-9]{14}\.atlasv1\.[\w=-]{50,}"),
    ("airtable-token", "pat", r"pat[A-Za-z0-9]{14}\.[0-9a-f]{64,}"),
    ("1password-key", "A3-", r"A3-[A-Z0-9]{6}-[A-Z0-9]{6}-?[A-Z0-9]{5}(?:-[A-Z0-9]{5}){3}"),
    ("mailchimp-key", "-us", r"[0-9a-f]{32}-us\d\d?\b"),
)
# When two tokens are pasted with no gap, the first match eats the second's prefix. This takes
# the second's body too.
_GLUED = rf"(?:_{_BASE62}{{20,}}+)*+"
# A header with nothing after it matches too, so that no stretch of text is read twice.
_JWT = r"eyJ[\w-]{8,}+(={0,2}\.(?=[\w.-]{8})(?:[\w-]*+={0,2}\.(?=[\w.-])){0,3}[\w-]++)?"
_WORD = r"[a-z0-9]{0,6}|(?:[a-z]{1,19}|[A-Z]{1,19}|[a-z]{0,12}(?:[A-Z][a-z]{2,12})+)?\d{0,8}"
_AWS_SECRET = r"(?<![A-Za-z0-9+/])[A-Za-z0-9+/]{40}(?![A-Za-z0-9+/=])"

_SEGMENT = b"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_-+=~"
_SEGMENT_SHAPES = bytes(b" a"[byte in _SEGMENT] for byte in range(256))
_WORD_SHAPES = bytes(b" a"[byte in _SEGMENT + b"./:@"] for byte in range(256))
# A token is a long word that, unlike most URLs and paths, has a long segment too.
_LONG_RUN = b"a" * 20


def shaped_tokens(text: str) -> Iterator[Span]:
    """Find the tokens that have a known format."""
    words = _long_words(text)
    if not words:
        return
    formats = _formats()
    groups = (group for ending, group in _prefixes_by_ending().items() if ending in words)
    for prefix in filter(words.__contains__, chain.from_iterable(groups)):
        kind, tail, ambiguous = formats[prefix]
        literal = re.escape(prefix)
        # The escapes in `\nsk-...` and `%20sk-...` end a word too.
        start = rf"(?:(?<!{_BASE62}{literal})|(?<=\\[nrt]{literal})|(?<=%\w\w{literal}))"
        for token in pattern(f"{literal}{start * ambiguous}({tail}){_GLUED}").finditer(text):
            if not ambiguous or _TESTS.get(prefix, _is_generated)(token[1]):
                yield *token.span(), kind
    for kind, literal, shape in _UNPREFIXED:
        if literal in words and pattern(shape).search(words):
            yield from ((*token.span(), kind) for token in pattern(shape).finditer(text))
    if "eyJ" in words:
        yield from ((*token.span(), "jwt") for token in pattern(_JWT).finditer(text) if token[1])
    # An AWS secret key has no prefix, and is known by the key id that comes with it.
    if "AKIA" in words or "ASIA" in words:
        for key in pattern(_AWS_SECRET).finditer(text):
            if _is_generated(key[0]) and not is_digest(key[0]):
                yield *key.span(), "aws-secret-key"


def _is_generated(value: str) -> bool:
    # A digest after a few words, as in `xai-model-cache-<hash>`, is only a name.
    return is_random(value) and not pattern(r"(?:[a-z]{3,20}[_-]){2}[a-z0-9_-]+$").match(value)


def _is_no_name(value: str) -> bool:
    """Gateways make up keys of any length and alphabet, so all that is not made of words is one."""
    parts = pattern("[_-]").split(pattern("(?<=cache-)[0-9a-f]+$").sub("", value))
    return "xxxxx" not in value.lower() and not all(map(pattern(_WORD).fullmatch, parts))


_TESTS = {"sk-": _is_no_name, "cio": _is_no_name}


def _long_words(text: str) -> str:
    """Return the few words that are long enough to be tokens, so that rules skip the prose."""
    characters = text.encode("ascii", "replace")
    shape = characters.translate(_WORD_SHAPES) + b" "
    words, end = [], 0
    while (start := shape.find(_LONG_RUN, end)) >= 0:
        end = shape.index(b" ", start)
        if _LONG_RUN in characters[start:end].translate(_SEGMENT_SHAPES):
            words.append(characters[start:end])
    return b" ".join(words).decode("ascii")


@cache
def _formats() -> dict[str, tuple[str, str, bool]]:
    return {
        prefix: (kind, tail, formats is _AMBIGUOUS)
        for formats in (_UNMISTAKABLE, _AMBIGUOUS)
        for kind, prefixes, tail in formats
        for prefix in prefixes.split()
    }


@cache
def _prefixes_by_ending() -> dict[str, list[str]]:
    """Group the prefixes, so that one search for a character rules out most of them."""
    groups: dict[str, list[str]] = {}
    for prefix in _formats():
        groups.setdefault(prefix[-1], []).append(prefix)
    return groups
