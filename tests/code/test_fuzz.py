"""Seeded fuzzers for anchors as text, and for the source that they point at."""

import random
import re

import pytest

from pumice.code.anchors import parse_anchor, parse_target, path_fault
from pumice.errors import InvalidAnchor
from pumice.syntax.outline import Outline

SCRIPT = (
    "function total ( a , b = [ 1 , 2 ] ) { for ( const c of a ) { if ( c ?. d && ! b ) "
    "continue ; b . push ( { e : c * 2 , f : 'g' } ) ; } return a . map ( ( h ) => h - 1 ) ; }"
)
# Spaces separate the tokens. A `·` is a space that is no boundary.
SOURCES = {
    "python": "def total ( a , * b , c = 1.5 ) -> int : \n·for d in a [ 1 : ] : \n··if d is "
    "not None and - d < 2 : \n···yield { 'e' : d ** 2 } \n·return [ f ( g ) for g in b ]",
    "javascript": SCRIPT,
    "typescript": SCRIPT.replace("( a ,", "< T extends U > ( a : T [ ] | null ,", 1),
    "tsx": "function total ( a ) { return < b c = 'd' > { a ? < e /> : - 1 } </ b > ; }",
    "go": "package a \n func total ( a [ ] int , b * T ) int { for c := range a { if c > 1 && "
    '! b . d { defer e ( "f" , & c ) ; continue } } ; return a [ 0 ] % 2 }',
    "rust": "pub fn total < T : U > ( a : & mut T ) -> u8 { let b = a . c ( | d | d + 1 ) ? ; "
    'match b { E ( f ) if f > 2 => g ! ( "h" , f ) , _ => * b as u8 } }',
    "java": "class total { static int a ( int [ ] b ) throws C { for ( int d : b ) { if ( d >= "
    '1 || ! e ( "f" , d ) ) break ; } return ( int ) b [ 0 ] / 2 ; } }',
}
# What a formatter may add or remove. The tables in test_fingerprints.py say where they count.
LAYOUT = set("(){},;|")


def fingerprint(language, tokens):
    source = " ".join(tokens).replace("· ", "·").replace("·", " ")
    return Outline(language, source.encode("utf-8", "surrogateescape")).fingerprint("total")


def words(tokens):
    return [token for token in tokens if token not in LAYOUT]


@pytest.mark.parametrize("language", SOURCES)
def test_source_with_other_tokens_never_matches(language):
    chance, tokens = random.Random(language), SOURCES[language].split(" ")
    original, body = fingerprint(language, tokens), range(tokens.index("total"), len(tokens) - 1)
    assert original
    for _ in range(300):
        mutant, (here, there) = list(tokens), chance.sample(body, 2)
        match chance.randrange(4):
            case 0:
                del mutant[here]
            case 1:
                mutant[here] = tokens[there]
            case 2:
                mutant.insert(here + 1, tokens[there])
            case 3:
                mutant[here], mutant[there] = tokens[there], tokens[here]
        if words(mutant) != words(tokens) and "}" not in (tokens[here], tokens[there]):
            assert fingerprint(language, mutant) != original, " ".join(mutant)


@pytest.mark.parametrize("language", SOURCES)
def test_garbled_source_has_symbols_with_rows_or_none(language):
    chance, source = random.Random(language), SOURCES[language].replace("·", " ").encode()
    scraps = [*re.findall(rb"\S+", source), b"\xff", b"\0", b"\n", b"\\", b'"', b"`", b"/*", b"@"]
    for _ in range(200):
        garbled = source
        for _ in range(chance.randint(1, 4)):
            at = chance.randrange(len(garbled) + 1)
            garbled = garbled[:at] + chance.choice(scraps) + garbled[at + chance.randrange(9) :]
        outline = Outline(language, garbled)

        for symbol in ["total", *outline.symbols()]:
            assert bool(outline.fingerprint(symbol)) == bool(outline.rows(symbol)), garbled


def test_a_stored_anchor_is_refused_or_reads_back_the_same_and_stays_inside():
    chance, accepted = random.Random(1), 0
    pieces = [*"ab/\\.:-10 ()é\t\0\xa0", "::", "..", "src/", "a.py", ".git", ".env", "C:", "9" * 30]
    for _ in range(10_000):
        target = "".join(chance.choices(pieces, k=chance.randint(1, 6)))
        try:
            anchor = parse_anchor(f"{target} s1:00ff")
        except InvalidAnchor:
            continue
        accepted += 1

        assert parse_anchor(str(anchor)) == anchor, target
        assert parse_target(anchor.target) == anchor._replace(fingerprint="")
        assert bool(anchor.symbol) == ("::" in target)
        assert not path_fault(anchor.path)
        assert not {"", "..", ".git", ".env"} & set(re.split(r"[/\\]", anchor.path))
    assert accepted > 1000
