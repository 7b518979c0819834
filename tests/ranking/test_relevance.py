from datetime import date, timedelta
from itertools import permutations

import pytest

from pumice.ranking.engine import Gate
from pumice.ranking.index import Document, Filter
from pumice.ranking.periods import named_period

MEMORIES = {
    "money": "Money is integer cents.",
    "hooks": "Stripe webhooks can arrive twice, so handlers dedupe on the event id.",
    "time": "Timestamps are stored in UTC and converted only for display.",
    "deploy": "Deploys go out through the blue-green pipeline, never by hand.",
    "tests": "Integration tests need a running PostgreSQL; SQLite hides locking bugs.",
    "images": "Thumbnails are rendered by a background worker, not in the request.",
    "auth": "Sessions expire after thirty minutes without activity.",
    "logs": "Never log request bodies, as they hold customers' addresses.",
    "flags": "Feature flags are removed within two releases of full rollout.",
    "css": "Buttons take their colours from the design tokens.",
}


def project(indexed, size):
    money, *others = (Document(key, text[:-1], text) for key, text in MEMORIES.items())
    return indexed(money._replace(paths=("shop/money.py::Money",)), *others[: size - 1])


def recalled(index, query, gate=Gate.RECALL):
    return [match.key for match in index.rank(query, gate=gate)]


@pytest.mark.parametrize("size", [1, 2, 10])
@pytest.mark.parametrize("query", ["how do we represent currency?", "cents", "is money a float?"])
def test_a_small_project_answers_a_question_in_other_words(indexed, size, query):
    assert recalled(project(indexed, size), query)[0] == "money"


@pytest.mark.parametrize("size", [1, 2, 10])
@pytest.mark.parametrize("query", ["best recipe for banana bread", "who painted it", "zebra", "?!"])
def test_an_unrelated_query_recalls_nothing(indexed, size, query):
    assert recalled(project(indexed, size), query) == []


def test_an_anchor_says_what_a_memory_is_about(indexed):
    assert recalled(project(indexed, 1), "how do we store prices?") == ["money"]


def test_a_relevant_query_does_not_bring_the_rest_along(indexed):
    assert recalled(project(indexed, 10), "can a webhook arrive twice?") == ["hooks"]


@pytest.mark.parametrize("prompt", ["ok, continue", "yes, go ahead please", "tests", "thanks!"])
def test_hooks_ignore_a_prompt_that_is_about_nothing(indexed, prompt):
    assert recalled(project(indexed, 10), prompt, Gate.PROMPT) == []


def test_hooks_answer_a_prompt_about_a_memory(indexed):
    prompt = "write a handler for the Stripe refund webhook"

    assert recalled(project(indexed, 10), prompt, Gate.PROMPT) == ["hooks"]


@pytest.mark.parametrize(
    ("query", "expected"),
    [("缓存", ["zh"]), ("发布以后缓存怎么处理", ["zh"]), ("天气预报", []), ("кэш", ["ru"])],
)
def test_text_without_embeddings_passes_the_gate_on_keywords(indexed, query, expected):
    index = indexed(
        Document("zh", "发布", "每次发布之后都要清理缓存"),
        Document("ru", "Релиз", "После релиза очищаем кэш"),
        Document("en", "Release", "Tag the commit first."),
    )

    assert recalled(index, query) == expected


def test_a_named_date_favours_notes_of_that_date(indexed):
    last_week = (date.today() - timedelta(7)).isoformat()
    days = {"old": "2020-03-04", "other": "2021-08-01", "recent": last_week, "undated": ""}
    text = "We went through the release plan."
    index = indexed(*(Document(key, "Meeting", text, date=day) for key, day in days.items()))

    assert index.rank("release plan in March 2020")[0].key == "old"
    assert index.rank("release plan last week")[0].key == "recent"
    assert len(index.rank("release plan last week")) == 4
    assert len(index.rank("release plan last week", Filter(until="2020-12-31"))) == 1


@pytest.mark.parametrize(
    ("query", "first", "last"),
    [
        ("what did we do yesterday", "2027-01-05", "2027-01-05"),
        ("last week", "2026-12-28", "2027-01-03"),
        ("last month", "2026-12-01", "2026-12-31"),
        ("past 3 days", "2027-01-03", "2027-01-06"),
        ("two weeks ago", "2026-12-20", "2026-12-26"),
        ("in March 2026", "2026-03-01", "2026-03-31"),
        ("in May", "2026-05-01", "2026-05-31"),
        ("on 7 February, 2024?", "2024-02-07", "2024-02-07"),
        ("Feb 7th 2024", "2024-02-07", "2024-02-07"),
        ("notes of 2024-02", "2024-02-01", "2024-02-29"),
        ("in 2025", "2025-01-01", "2025-12-31"),
    ],
)
def test_a_phrase_names_its_period(query, first, last):
    assert [day.isoformat() for day in named_period(query, date(2027, 1, 6))] == [first, last]


@pytest.mark.parametrize("query", ["we may use port 2020", "python 3.11", "CVE-2024-12", "2024-13"])
def test_other_words_and_numbers_name_no_period(query):
    assert named_period(query, date(2027, 1, 6)) is None


def test_a_match_names_the_passage_that_answers(indexed):
    filler = "The van leaves the depot at dawn and returns at dusk.\n" * 400
    index = indexed(Document("a", "Log", f"{filler}The scanner rejects a bad checksum.\n{filler}"))

    assert index.rank("scanner checksum")[0].passage == len(filler) // 648


def test_hooks_still_answer_among_ten_thousand_memories(indexed):
    rule = "The payment is retried {0} times before the ledger is told, as the API drops requests."
    filler = (Document(str(n), "", f"Shelf {n} holds the spare parts.") for n in range(10_000))
    index = indexed(*filler, Document("retry", "", rule.format(3)))

    assert recalled(index, "make the ledger survive dropped connections", Gate.PROMPT) == ["retry"]
    assert recalled(index, "write a poem about autumn leaves", Gate.PROMPT) == []


def among_others(indexed, size, *documents):
    others = [Document(key, text[:-1], text) for key, text in MEMORIES.items()]
    return indexed(*documents, *others[: size - len(documents)])


@pytest.mark.parametrize("size", [1, 2, 10])
@pytest.mark.parametrize("gate", [Gate.RECALL, Gate.PROMPT])
def test_a_cue_brings_a_memory_that_shares_no_word_with_the_prompt(indexed, size, gate):
    cues = ("users get logged out after a release", "rotate the signing secret")
    index = among_others(indexed, size, Document("key", "Keys", "Keep the old key.", cues=cues))

    assert recalled(index, "why was everyone logged out by today's release?", gate)[0] == "key"
    assert recalled(index, "best recipe for banana bread", gate) == []


def test_a_match_by_cue_points_to_the_text(indexed):
    index = indexed(Document("a", "Keys", "Keep the old one.", cues=("x", "everyone logged out")))

    assert index.rank("logged out")[0].passage == 0


@pytest.mark.parametrize("size", [1, 10])
@pytest.mark.parametrize(
    "fields",
    [
        {"title": "serveStatic has no root"},
        {"cues": ("serveStatic gives a 404",)},
        {"properties": "export const serveStatic ="},
    ],
)
def test_a_name_counts_at_the_end_of_a_long_prompt(indexed, size, fields):
    static = Document("static", "Paths", "They are relative to the working folder.")
    index = among_others(indexed, size, static._replace(**fields))
    prompt = (
        "I spent the whole afternoon going over yesterday's review comments with a colleague, and"
        " we agreed to tidy several small things up before anyone else starts building on this"
        " branch, beginning with whichever looks easiest, so add a guard to serveStatic"
    )

    assert recalled(index, prompt, Gate.PROMPT) == ["static"]


def test_a_prompt_brings_the_needed_memory_and_not_the_others_on_its_subject(indexed):
    cookies = {
        "age": ("A cookie's Max-Age is at most 400 days.", "make a cookie last for years"),
        "sign": ("Cookies are signed with HMAC.", "read a signed cookie"),
        "host": ("A __Host- cookie has no domain.", "share a cookie between subdomains"),
    }
    documents = (Document(key, text, text, cues=(cue,)) for key, (text, cue) in cookies.items())
    index = among_others(indexed, 13, *documents)

    assert recalled(index, "make the remember-me cookie last ten years", Gate.PROMPT) == ["age"]


@pytest.mark.parametrize(
    ("prompt", "expected"),
    [("上线以后页面没有更新", ["zh"]), ("明天天气预报", []), ("страница не обновляется", ["ru"])],
)
def test_cues_in_other_scripts_bring_their_memory(indexed, prompt, expected):
    chinese = Document("zh", "发布", "每次都要清理缓存", cues=("页面没有更新",))
    russian = Document("ru", "Релиз", "Очищаем кэш", cues=("страница не обновляется",))

    assert recalled(among_others(indexed, 10, chinese, russian), prompt, Gate.PROMPT) == expected


def test_a_word_that_no_memory_has_does_not_silence_those_that_have_the_rest(indexed):
    things = "invoice session token queue cache webhook export refund tenant upload".split()  # noqa: SIM905
    texts = [
        f"The {first} is retried {n} times before the {second} is told, as the API drops requests."
        for n, (first, second) in enumerate(permutations([*things, "payment"], 2))
    ]
    texts += [f"Shelf {n} holds the {things[n % 10]} of each payment." for n in range(400)]
    index = indexed(*(Document(text, text[:30], text) for text in texts))

    assert (
        "payment is retried" in recalled(index, "how often is a payment retried?", Gate.PROMPT)[0]
    )


def test_many_memories_that_answer_a_prompt_do_not_silence_each_other(indexed):
    rules = [f"A payment is retried {n} times before the ledger is told." for n in range(30)]
    others = [f"Shelf {n} holds the spare parts." for n in range(100)]
    index = indexed(*(Document(text, text, text) for text in rules + others))

    assert recalled(index, "how often is a payment retried?", Gate.PROMPT)
