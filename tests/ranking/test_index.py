import random

import pytest

from pumice.ranking import engine
from pumice.ranking.index import Document, Filter
from pumice.system.database import transaction


def keys(matches):
    return [match.key for match in matches]


def test_one_document_gets_a_positive_score_that_its_signals_add_up_to(indexed):
    (match,) = indexed(Document("a", "Prices", "Integer cents.")).rank("how do we store prices?")

    assert match.score == sum(match.signals.values()) > 0.1


def test_of_two_documents_the_one_with_more_of_the_query_wins(indexed):
    index = indexed(Document("a", "", "Prices rise."), Document("b", "", "Prices are in cents."))

    assert keys(index.rank("prices cents")) == ["b", "a"]


def test_titles_aliases_and_headings_count_for_more_than_text_and_code(indexed):
    index = indexed(
        Document("code", "Misc", "```\n# Backup\n```"),
        Document("heading", "Misc", "# Backup"),
        Document("named", "Backup", "Misc"),
        Document("nicknamed", "Misc", "", aliases=("Backup",)),
    )

    assert keys(index.rank("backup")) == ["named", "nicknamed", "heading", "code"]


def test_a_heading_beats_repeated_mentions(indexed):
    index = indexed(
        Document("about", "", "# Restore backup\nStop the writers, then replay the log."),
        Document(
            "quoting", "", "Type `restore backup`, `restore backup -n` or `restore backup -f`."
        ),
    )

    assert keys(index.rank("restore backup")) == ["about", "quoting"]


def test_words_in_one_passage_beat_the_same_words_far_apart(indexed):
    filler = "Counted the shelf.\n" * 500
    index = indexed(
        Document("apart", "", f"barcode wrong\n{filler}checksum"),
        Document("together", "", f"{filler}barcode wrong checksum"),
    )

    assert keys(index.rank("barcode checksum")) == ["together", "apart"]


def test_tags_and_paths_are_searchable(indexed):
    index = indexed(Document("a", "", "", tags=("billing",), paths=("shop/money.py::Money",)))

    assert keys(index.rank("billing")) == keys(index.rank("money.py")) == ["a"]


def test_any_text_can_be_a_document_and_a_query(indexed):
    rng = random.Random(1)
    pieces = [*"\"'*^:()-+#._/\\{} \n\0\ud800\udcffé缓ั\u0301ßか1", "AND", "NEAR", "://", "aB"]
    for _ in range(300):
        text = "".join(rng.choices(pieces, k=rng.randrange(20))) + " ledger"
        index = indexed(Document("\udc80\0", text, text, (text,), (text,), text, text, (text,)))

        assert keys(index.rank(text, Filter(text, (text,)))) == ["\udc80\0"]


def test_a_huge_query_is_answered(indexed):
    words = " ".join(f"w{number}" for number in range(40_000))

    assert keys(indexed(Document("a", "", words)).rank(words + "x" * 100_000)) == ["a"]


def test_an_empty_index_and_an_empty_document_match_nothing(indexed):
    empty = Document("a", "", "")

    assert indexed().rank("word") == []
    assert indexed(empty).rank("") == indexed().similar(empty._replace(key="b")) == []


def test_edits_leave_the_scores_of_a_fresh_index(db, indexed):
    rng = random.Random(2)
    words = ["cache", "queue", "lock", "retry", "cents", "token"]
    kept = {}
    for _ in range(40):
        batch = [
            Document(rng.choice("abcdef"), "", " ".join(rng.choices(words, k=4))) for _ in "xyz"
        ]
        index = indexed(*batch)
        kept |= {document.key: document for document in batch}
        with transaction(db):
            index.remove([gone := rng.choice("abcdefg"), gone])
        kept.pop(gone, None)
    edited = index.rank(" ".join(words))

    with transaction(db):
        index.remove(kept)

    assert index.rank(" ".join(words)) == []
    assert indexed(*kept.values()).rank(" ".join(words)) == edited
    assert set(keys(edited)) == set(kept)


@pytest.mark.parametrize(
    ("where", "expected"),
    [
        (Filter(), ["later", "march", "january", "undated"]),
        (Filter(kind="decision"), ["january"]),
        (Filter(tags=("#OPS",)), ["march", "january"]),
        (Filter(tags=("ops/db", "urgent")), ["march"]),
        (Filter(tags=("op",)), []),
        (Filter(since="2026-03-01"), ["later", "march"]),
        (Filter(until="2026-01-05"), ["january"]),
    ],
)
def test_filters_choose_the_same_documents_for_ranking_and_listing(indexed, where, expected):
    index = indexed(
        Document("march", "", "note", tags=("#Ops/DB", "urgent"), date="2026-03-01"),
        Document("later", "", "note", tags=("opsec",), date="2026-03-01"),
        Document("january", "", "note", tags=("ops",), date="2026-01-05", kind="decision"),
        Document("undated", "", "note"),
    )

    assert list(index.newest(where)) == expected
    assert set(keys(index.rank("note", where))) == set(expected)


def test_matches_go_on_past_the_shortlist_without_repeats(indexed):
    index = indexed(*(Document(f"n{number}", "", f"Invoice {number}") for number in range(200)))

    found = keys(engine.ranked([index], "invoice", Filter()))

    assert len(found) == len(set(found)) == 200


def test_old_documents_are_found_among_thousands_with_the_same_words(indexed):
    index = indexed(
        Document("titled", "Deploy", "Steps."),
        Document("rare", "", "Zebra."),
        Document("filtered", "", "Deploy, and a good deal more besides.", kind="fact"),
        *(Document(f"n{number}", "", "Deploy done.") for number in range(6000)),
    )

    assert keys(index.rank("deploy", limit=1)) == ["titled"]
    assert keys(index.rank("deploy zebra", limit=1)) == ["rare"]
    assert keys(index.rank("deploy", Filter(kind="fact"), limit=1)) == ["filtered"]
    assert len(index.rank("deploy", limit=7000)) == 6002


@pytest.mark.parametrize(
    ("text", "near"),
    [
        ("Store prices as integer cents, never floats.", True),
        ("Prices are stored in integer cents.", True),
        ("Do not store prices as integer cents.", True),
        ("Store prices as floats.", True),
        ("Prices are shown with tax included.", False),
        ("Store sessions in Redis.", False),
    ],
)
def test_similar_lists_only_what_is_about_the_same_thing(indexed, text, near):
    filed = {"tags": ("billing", "money"), "paths": ("shop/money.py::Money",)}
    new = Document("new", "", text, **filed)
    index = indexed(Document("old", "", "Store prices as integer cents.", **filed), new)

    assert keys(index.similar(new)) == ["old"] * near


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("The API is deployed on Heroku.", "We moved off Heroku; the API now runs on Fly.io."),
        ("The API is deployed on Heroku.", "We moved off Heroku."),
        ("Install packages with yarn.", "We switched from yarn to pnpm."),
        ("Unit tests run with Jest.", "Vitest has replaced Jest across the monorepo."),
        ("Jobs go through Celery with a RabbitMQ broker.", "We no longer use Celery."),
        ("Format Python with black before committing.", "Use ruff format instead of black."),
        ("Product search is backed by Elasticsearch.", "Product search uses Meilisearch."),
    ],
)
def test_similar_lists_what_a_new_memory_replaces(indexed, old, new):
    others = ("The API returns dates in UTC.", "We moved the fixtures to the tests folder.")
    document = Document("new", new, new)
    index = indexed(Document("old", old, old), *(Document(t, t, t) for t in others), document)

    assert keys(index.similar(document)) == ["old"]


def test_scrubbing_leaves_no_word_of_a_removed_document_in_the_file(db, indexed, tmp_path):
    indexed(Document("zqkey", "zqtitle", "# xjheading\nwvbody", ("ykalias",), ("qqtag",)))
    for number in range(100):
        index = indexed(Document(f"n{number}", "", f"Kept {number}."))
    words = [b"zqkey", b"zqtitl", b"xjhead", b"wvbodi", b"ykalia", b"qqtag"]

    def traces():
        db.execute("PRAGMA wal_checkpoint(TRUNCATE)")
        return [word for word in words if word in (tmp_path / "index.db").read_bytes()]

    assert traces() == words
    with transaction(db):
        index.remove(["zqkey"])
        index.scrub()

    assert traces() == []
    assert len(index.rank("kept", limit=200)) == 100
