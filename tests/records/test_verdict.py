"""The pure rules, with several vaults."""

import random

import pytest

from pumice.code.ties import Check
from pumice.records.history import History, Knowledge, settle
from pumice.records.layout import BUILT_IN
from pumice.records.memory_text import sealed, text_digest
from pumice.records.model import Copy, Damage, Mark, Revision
from pumice.records.verdict import World, judge

VAULTS = (BUILT_IN, "team", "phone")
WORLD = World(
    today="2027-01-02",
    reachable=VAULTS,
    unreachable=(),
    obscured=(),
    rivals=lambda revision: [],
    check=lambda anchor, commit: Check(anchor.symbol, anchor),
)
TEAM_OFFLINE = WORLD._replace(reachable=(BUILT_IN,), unreachable=("team",))


def revision(id, *replaces, vault=BUILT_IN, **fields):
    record = Revision(id, "m", "shop", "Title", f"Text {id}", replaces=replaces)
    return Copy(vault, f"{id}.md", sealed(record._replace(**fields)))


def mark(kind, *revisions, **fields):
    return Copy("team", f"{kind}.md", Mark(kind, "m", "shop", kind, revisions=revisions, **fields))


def edited(copy, body):
    record = copy.record._replace(body=body)
    return copy._replace(path=f"{body}.md", record=record._replace(digest=text_digest(record)))


def after(*states):
    history = History("m", "shop", (), Knowledge())
    for copies in states:
        history = settle(history, copies)
    return history


def outcome(history, world=WORLD):
    verdict = judge(history, world)
    return verdict and (verdict.reason or verdict.revision.body)


def random_files(rng):
    lines, copies = [()], []
    for id in "abcdef"[: rng.randint(1, 6)]:
        parents = rng.sample(lines, min(len(lines), rng.randint(1, 3)))
        replaces = tuple(sorted(set().union(*parents)))
        lines.append((*replaces, id))
        status = rng.choice(["active"] * 4 + ["retired"])
        for vault in rng.sample(VAULTS, rng.randint(1, 3)):
            copies.append(revision(id, *replaces, vault=vault, status=status))
            if rng.random() < 0.15:
                copies.append(edited(copies[-1], f"Edit {id}{rng.randint(1, 2)}"))
    for kind in ("withdraw", "erase"):
        if rng.random() < 0.15:
            copies.append(mark(kind, *rng.choice(lines[1:])))
    return copies


def test_any_order_of_arrival_gives_the_same_verdict():
    rng = random.Random(1)
    outcomes = set()
    for _ in range(500):
        copies = random_files(rng)
        expected = outcome(after(copies))
        outcomes.add(expected)
        for _ in range(4):
            rng.shuffle(copies)
            assert outcome(after(*(copies[: n + 1] for n in range(len(copies))))) == expected
    assert {"forked", "retired", "unavailable", "Text a", "Text f", "Edit a1"} <= outcomes


def test_text_once_seen_replaced_is_never_returned_whatever_comes_and_goes():
    rng = random.Random(2)
    returned = 0
    for _ in range(1500):
        copies, history, replaced, corrected = random_files(rng), after(), set(), set()
        for _ in range(6):
            present = [copy for copy in copies if rng.random() < 0.75]
            for _, _, record in present:
                replaced.update(record.revisions if isinstance(record, Mark) else record.replaces)
                if isinstance(record, Revision) and record.body.startswith("Edit"):
                    corrected.add(f"Text {record.id}")
            history = settle(history, present)
            verdict = judge(history, rng.choice([WORLD, TEAM_OFFLINE]))
            if verdict and not verdict.reason:
                returned += 1
                assert verdict.revision.id not in replaced
                assert verdict.revision.body not in corrected
    assert returned > 500


def random_branches(rng):
    """Return revisions that are each about one of three branches, and those that were corrected."""
    lines, copies, corrected = [()], [], set()
    for id in "abcdef"[: rng.randint(2, 6)]:
        replaces = rng.choice(lines[1:] or lines)
        succeeds = tuple(old for old in replaces if rng.random() < 0.8)
        corrected.update(set(replaces) - set(succeeds))
        lines.append((*replaces, id))
        anchors = (f"a.py::{rng.choice('xyz')} s1:00",)
        copies.append(revision(id, *replaces, succeeds=succeeds, anchors=anchors))
    return copies, corrected


def on_branch(name):
    def check(anchor, commit):
        return Check("match" if anchor.symbol == name else "changed", anchor)

    return WORLD._replace(check=check, can_check=lambda tie: True)


def test_a_branch_is_served_only_uncorrected_text_about_its_code_whatever_the_order():
    rng, earlier = random.Random(3), 0
    for _ in range(600):
        copies, corrected = random_branches(rng)
        history, name = after(copies), rng.choice("xyz")
        verdict = judge(history, on_branch(name))
        if not verdict.reason:
            assert verdict.revision.id not in corrected
            assert f"::{name} " in verdict.revision.anchors[0]
            earlier += verdict.revision.id not in history.heads
        rng.shuffle(copies)
        one_by_one = after(*(copies[: n + 1] for n in range(len(copies))))
        assert outcome(one_by_one, on_branch(name)) == outcome(history, on_branch(name))
        fewer = settle(history, [copy for copy in copies if rng.random() < 0.6])
        assert outcome(fewer, on_branch(name)) not in {f"Text {id}" for id in corrected}
    assert earlier > 50


def test_without_a_checkout_a_retirement_holds_everywhere():
    old = revision("a", anchors=("a.py::x s1:00",))
    history = after([old, revision("b", "a", succeeds=("a",), status="retired")])
    assert outcome(history, on_branch("x")) == "Text a"
    assert outcome(history, on_branch("x")._replace(can_check=lambda tie: False)) == "retired"


A, B = revision("a"), revision("b", "a", vault="team")
CHANGED, MISSING, MATCH = (f"a.py::{state} s1:00" for state in ("changed", "missing", "match"))


@pytest.mark.parametrize(
    ("states", "world", "expected"),
    [
        ([[A, B]], WORLD, "Text b"),
        ([[B]], WORLD, "Text b"),
        ([[A, B]], TEAM_OFFLINE, "unavailable"),
        ([[A, B, B._replace(vault=BUILT_IN)]], TEAM_OFFLINE, "Text b"),
        ([[A, B], [A]], WORLD, "deleted"),
        ([[A, B], [A]], WORLD._replace(reachable=(BUILT_IN,)), "unavailable"),
        ([[A, A._replace(vault="team")], [A]], WORLD, "deleted"),
        ([[A, mark("withdraw", "a")]], WORLD, "unavailable"),
        ([[A, mark("withdraw", "a"), B]], WORLD, "Text b"),
        ([[A, mark("erase", "a")]], WORLD, "retired"),
        ([[A], [mark("erase", "a")]], WORLD, None),
        ([[A, B, revision("c", "a")]], WORLD, "forked"),
        ([[A, B, revision("c", "a", status="retired")]], WORLD, "forked"),
        ([[A, B, revision("c", "a", body="Text b")]], WORLD, "Text b"),
        ([[A, Copy("team", "b.md", Damage("b", "m", "shop", "Cut"))]], WORLD, "damaged"),
        ([[B, Copy("team", "a.md", Damage("a", "m", "shop", "Cut"))]], WORLD, "Text b"),
        ([[B]], WORLD._replace(obscured={("team", "shop")}), "damaged"),
        ([[A]], WORLD._replace(obscured={("team", "shop")}), "Text a"),
        ([[revision("a", expires="2027-01-02")]], WORLD, "Text a"),
        ([[revision("a", expires="2027-01-01", anchors=(CHANGED,))]], WORLD, "expired"),
        ([[revision("a", anchors=(MISSING, CHANGED))]], WORLD, "source-changed"),
        ([[revision("a", anchors=(MISSING, MATCH))]], WORLD, "source-missing"),
        (
            [[revision("a", anchors=(CHANGED,)), mark("confirm", "a", anchors=(MATCH,))]],
            WORLD,
            "Text a",
        ),
        ([[revision("a", anchors=(CHANGED,)), mark("confirm", "a")]], WORLD, "source-changed"),
    ],
)
def test_the_first_reason_that_applies_is_given(states, world, expected):
    assert outcome(after(*states), world) == expected
