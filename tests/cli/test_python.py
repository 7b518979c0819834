import pickle
from datetime import date
from pathlib import Path

import pytest

import pumice


@pytest.fixture
def memory(shop):
    return pumice.Memory(shop.root)


def test_paths_dates_and_any_collection_will_do(memory):
    tags = (tag for tag in ["money"])

    saved = memory.remember("Cents.", anchors=Path("money.py"), tags=tags, expires=date(2999, 1, 2))
    [hit] = memory.recall(file=Path("money.py"), tags={"money"}, since=date(2020, 1, 1)).results

    assert (hit.id, hit.anchors, hit.expires) == (saved.id, ["money.py"], "2999-01-02")
    assert memory.remember_many({"body": "One."})[0].title == "One"


@pytest.mark.parametrize("method", ["revise", "retire"])
def test_a_correction_of_nothing_saves_nothing(memory, method):
    with pytest.raises(pumice.PumiceError, match="No id"):
        getattr(memory, method)([], "Text.")

    assert memory.list(all=True)[:2] == ([], [])


def test_an_error_can_cross_between_processes(memory):
    with pytest.raises(pumice.PumiceError) as caught:
        memory.show("zzzz")

    copy = pickle.loads(pickle.dumps(caught.value))

    assert (type(copy), str(copy), copy.code) == (caught.type, str(caught.value), "not-found")
