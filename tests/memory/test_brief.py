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
