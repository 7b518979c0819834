def fill(memory, subject, count, **fields):
    items = [{"body": f"{subject} rule {n} holds on every weekday."} for n in range(count)]
    return memory.remember_many(items, **fields)


def test_personal_memories_cannot_crowd_out_the_projects(memory):
    fill(memory, "Project", 5)
    fill(memory, "Personal", 200, personal=True)

    text = memory.brief(2000).text

    assert len(text.encode()) <= 2000
    assert text.count("Project rule") == 5
    assert 0 < text.count("Personal rule") < 200


def test_a_pin_keeps_a_memory_first_through_its_revisions_until_it_is_lifted(memory):
    oldest = memory.remember("Never deploy on Fridays.")
    memory.pin(oldest.id)
    revised = memory.revise(oldest.id, "Never deploy at weekends.")
    fill(memory, "Project", 101)

    text = memory.brief(1500).text
    assert text.index("at weekends") < text.index("Project rule")

    memory.unpin(revised.id)
    assert not memory.show(oldest.id).pinned


def test_a_withheld_memory_is_named_without_its_text_even_when_pinned(memory, repo):
    saved = memory.remember("Money is integer cents.", title="Prices", anchors="money.py")
    memory.pin(saved.id)
    repo.edit("money.py", "100", "1000")

    text = memory.brief().text

    assert saved.id in text
    assert "source-changed" in text
    assert "integer cents" not in text


def test_what_any_task_needs_comes_before_newer_memories_and_guesses(memory):
    memory.remember("Install with uv, never pip.", kind="convention")
    memory.remember("Answer tersely.", kind="preference", personal=True)
    memory.remember("The API runs on Fly.")
    tied = [{"body": f"Cents rule {n} holds.", "anchors": ["money.py"]} for n in range(40)]
    memory.remember_many([item | {"tags": ["billing"]} for item in tied])
    fill(memory, "Guessed", 80, learned=True)

    text = memory.brief().text

    assert len(text.encode()) <= 2500
    places = [text.index(part) for part in ("tersely", "never pip", "on Fly", "Cents rule")]
    assert places == sorted(places)
    assert "Guessed rule" not in text
    assert f"Not shown: {120 - text.count('Cents rule')} more about " in text
    assert "billing" in text.splitlines()[-2]


def test_conventions_that_have_no_room_are_named_by_title(memory):
    reason = "The reason for it takes a good many words to tell. " * 4
    rules = [{"title": f"Custom {n}", "body": f"{n}: {reason}"} for n in range(15)]
    memory.remember_many(rules, kind="convention")

    text = memory.brief().text

    assert text.count("Custom ") == 15
    assert 0 < text.count("title only") < 15


def test_an_agents_guess_is_labelled_and_comes_last_until_it_is_kept(memory, pumice):
    decided = memory.remember("Workers drain their queue at night.")
    guess = memory.remember("Workers retry their queue twice.", learned=True)
    question = "workers retry their queue"

    found = memory.recall(question).results
    assert [(hit.id, hit.learned) for hit in found] == [(decided.id, False), (guess.id, True)]
    assert pumice.json("show", guess.id)["learned"]
    assert pumice.json("search", question)["results"][0]["learned"]
    commands = [["recall"], ["list"], ["brief"], ["show", guess.id], ["read", guess.id]]
    for command in (*commands, ["search", question]):
        assert pumice(*command).out.count("learned") == 1

    memory.keep([guess.id])
    best = memory.recall(question).results[0]
    assert (best.id, best.learned) == (guess.id, False)


def test_a_long_memory_is_given_as_its_title_id_and_matching_passage(memory, pumice):
    steps = [f"Step {n} of the refund flow checks the ledger." for n in range(200)]
    steps[150] = "A chargeback freezes the wallet."
    saved = memory.remember(" ".join(steps), title="Refund flow")

    text = pumice("recall", "refund chargeback", "--budget", 1000).out

    assert all(part in text for part in (saved.id, "Refund flow", steps[150], "Abridged"))
    assert len(text.encode()) <= 1000 and "left out" not in text
    assert memory.recall("refund chargeback", budget=1000).results[0].abridged
    assert all(part in memory.brief().text for part in (saved.id, "Refund flow", steps[0]))
    assert " ".join(steps) in pumice("read", saved.id).out
