import pytest
from agent_machine import Agent

from pumice import Memory

STEPS = [f"Step {n} of the refund flow checks the ledger." for n in range(230)]
STEPS[170] = "A chargeback freezes the wallet."


@pytest.fixture
def saved(shop):
    return Memory(shop.root).remember(" ".join(STEPS), title="Refund flow", anchors="money.py")


def test_a_prompt_brings_the_matching_passage_of_a_long_memory(shop, saved):
    context = Agent(shop).prompt("how does the refund flow handle a chargeback?")

    assert all(part in context for part in (saved.id, "Refund flow", STEPS[170], "Abridged"))
    assert "left out" not in context


def test_a_long_memory_that_the_brief_abridged_still_comes_with_its_file(shop, saved):
    agent = Agent(shop)

    assert saved.id in agent.start()
    assert saved.id in agent.read("money.py")


def test_the_edit_that_breaks_a_long_memory_is_reported(shop, saved):
    context = Agent(shop).edit("100", "1000")

    assert all(part in context for part in (saved.id, "Refund flow", "Abridged"))
