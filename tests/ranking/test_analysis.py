import unicodedata

import pytest

from pumice.ranking.index import Document
from pumice.ranking.passages import headings, passages


@pytest.mark.parametrize(
    ("query", "text"),
    [
        ("retrying uploads", "The upload retries."),
        ("buy", "We bought it."),
        ("vendor", "The vendor’s fault"),
        ("loadTenantRules", "`load_tenant_rules()`"),
        ("http response", "parseHTTPResponse"),
        ("typescript", "TypeScript"),
        ("email", "e-mail"),
        ("utf8", "UTF-8"),
        ("sha", "sha256"),
        ("init", "Money.__init__"),
        ("e0502", "error[E0502]:"),
        ("notepad", "Notepad++"),
        ("c++", "C++17"),
        ("example.org", "https://example.org/a"),
        ("depot", "DÉPÔT"),
        ("dépôt", unicodedata.normalize("NFD", "dépôt")),
        ("strasse lodz", "Straße"),
        ("lodz", "Łódź"),
        ("api", "ＡＰＩ"),
        ("acme", "Acme™"),
        ("database", "data\u00adbase"),
        ("МОСКВА", "«москва»"),
        ("كتب", "كَتَبَ"),
        ("缓存", "先清空商品页的缓存再通知"),
        ("猫", "我的猫咪很好"),
        ("redis", "使用Redis缓存"),
        ("再試行", "三回まで再試行します"),
        ("ﾃﾞｰﾀ", "データベースを使う"),
        ("猫が", "猫は眠る"),
        ("서버를", "서버에서 실행한다"),
        ("집에서", "집은 멀다"),
        ("서버", unicodedata.normalize("NFD", "서버가")),
        ("ข้อมูล", "ฐานข้อมูลล่มเมื่อวาน"),
        ("किताब", "यह किताब है।"),
        ("🦜", "ship🦜it"),
        ("1000", "At most 1,000 rows."),
        ("2,500,000", "2500000"),
        ("IT", "Ask IT's desk."),
        ("=>", "Never bind with `=>`."),
        ("??", "Prefer ??, always"),
        ("`?.`", "(`?.`)"),
    ],
)
def test_a_query_finds_another_spelling(indexed, query, text):
    index = indexed(Document("note", "", text), Document("other", "", "Lunch is at noon."))

    assert [match.key for match in index.rank(query) if match.signals["keywords"]] == ["note"]
    assert index.rank(query)[0].key == "note"


@pytest.mark.parametrize(
    ("query", "text"),
    [
        ("C", "C++ and C#"),
        ("===", "a == b"),
        ("??", "What??"),
        ("C#", "C and C++"),
        ("C++", "C and C#"),
        ("缓存", "存储缓慢，保存也缓慢"),
        ("किताब", "कातिब"),
        ("ข้าว", "ข่าน"),
        ("why didn't we and/or they?", "Why didn’t we and/or they sing?"),
    ],
)
def test_a_query_does_not_find_a_lookalike(indexed, query, text):
    assert indexed(Document("note", "", text)).rank(query) == []


@pytest.mark.parametrize(
    ("query", "exact", "pieces"),
    [
        ("4.12.7", "4.12.7", "4.7.12 or 12.4.7"),
        ("4.12.7", "v4.12.7", "4.12.8 or 7"),
        ("3.11", "python3.11", "11.3"),
        ("db:seed", "db:seed", "Reset the db. Seed it."),
        ("src/billing/retry.py", "src/billing/retry.py", "src/mail/retry.py src/billing/tax.py"),
        ("billing/retry.py", r"src\billing\retry.py:12", "mail/retry.py billing/tax.py"),
        ("blue-green", "blue-green", "Green is saved, blue is a link; green, grey, blue."),
        ("load_tenant_rules", "loadTenantRules", "Rules for load per tenant: tenant load rules."),
        ("C++ warnings", "C++ warnings", "C warnings. Old C warnings."),
    ],
)
def test_the_exact_name_beats_a_shorter_note_with_its_pieces(indexed, query, exact, pieces):
    index = indexed(
        Document("exact", "", f"Since spring the shop relies on {exact} for every nightly build."),
        Document("pieces", "", pieces),
    )

    assert index.rank(query)[0].key == "exact"


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_headings_inside_code_are_not_headings(newline):
    body = (
        "# One\n````md\n```\n# Nested\n```\n````\n~~~\n# Tilde\n~~~\n    # Indented\n"
        "```inline``` code\n\nTwo\n===\n\n---\n#tag\n## Three\n```\n# Unclosed\n"
    )

    found = headings(body.replace("\n", newline))

    assert [heading.strip() for heading in found] == ["One", "Two", "Three"]


@pytest.mark.parametrize("unit", ["A line of text.\n", "A sentence. ", "word ", "缓存。"])
def test_passages_hold_the_whole_text_and_break_between_words(unit):
    found = passages(unit * 1000)

    assert "".join(found) == unit * 1000
    assert all(passage.endswith(unit) and len(passage) < 1000 for passage in found)
