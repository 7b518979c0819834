"""Seeded fuzzers for the secret filter."""

import random
import re

import pytest
from fake_secrets import TOKEN_FORMATS, fill, password, private_key, token

from pumice.privacy.addresses import mask_places
from pumice.privacy.credentials import redact
from pumice.privacy.fence import printable

PIECES = [
    *["password", "API_KEY", "token", " is ", "://", "Cookie: a=", "Bearer ", "\ud800", "密码"],
    *"=:@ \n\"'`\\&;.,()[]_\xa0\u200b",
    *["\x1b[0m", "curl -u ", "mysql -p", "\r\n", "${", "}"],
]
SECRETS = [token(), token("jwt"), password(), fill("{a32}"), private_key()[:100]]


def test_only_whole_stretches_go_and_a_second_pass_finds_nothing():
    chance = random.Random(2)
    for _ in range(5000):
        text = "".join(chance.choices(PIECES + SECRETS, k=10))

        once, kinds = redact(text)

        kept = once.split("[redacted]")
        assert (
            re.fullmatch("(?s)" + ".+".join(map(re.escape, kept)), text) if kinds else once == text
        )
        assert len(kept) == len(kinds) + 1
        assert redact(once) == (once, ()), text
        assert token() not in once


def test_no_part_of_a_token_is_left_whatever_surrounds_it():
    chance = random.Random(3)
    templates = [template for group in TOKEN_FORMATS.values() for template in group]
    for seed in range(3000):
        secret = fill(chance.choice(templates), seed)
        cut = chance.randrange(len(secret))
        pasted = secret[:cut] + chance.choice(["", "", "\u200b", "\x1b[1m"]) + secret[cut:]
        before, after = ("".join(chance.choices(PIECES, k=4)) for _ in range(2))

        shown = printable(redact(f"{before} {pasted} {after}").text)

        assert not any(secret[at : at + 8] in shown for at in range(len(secret) - 7)), shown


# At this size, a rule that reads the text again for each repeat runs for many minutes.
@pytest.mark.parametrize(
    "unit",
    [
        "a",
        "password",
        "key=",
        '_key="',
        "://a:",
        "eyJ",
        "sk-",
        "curl ",
        "BEGIN PRIVATE KEY ",
        "a.",
        "\\_",
    ],
)
def test_a_secret_is_found_after_any_number_of_false_starts(unit):
    noise = unit * (200_000 // len(unit))

    cleaned = mask_places(redact(f"{noise}\n\nUse {token()} @ db.internal").text)

    assert cleaned.endswith("\n\nUse [redacted] @ [private address]")
