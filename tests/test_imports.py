import os
import time

HEAVY = {"yaml", "tree_sitter", "msgspec", "mcp", "pyromark"}


def imported(pumice_process, *arguments):
    done = pumice_process(*arguments, env={"PYTHONPROFILEIMPORTTIME": "1"})
    assert done.status == 0
    return {line.split("|")[-1].strip().split(".")[0] for line in done.err.splitlines()}, done.out


def test_a_recall_on_a_warm_cache_imports_nothing_heavy(pumice, pumice_process, shop, home):
    saving, _ = imported(pumice_process, "remember", "Cents.", "--anchor", "money.py::to_cents")
    # A file that has only just been written is not trusted to be unchanged.
    for path in [*(home / "vault").rglob("*"), shop.root / "money.py"]:
        os.utime(path, (time.time() - 60,) * 2)
    pumice.json("recall", "cents")

    recalling, answer = imported(pumice_process, "recall", "cents")

    assert "tree_sitter" in saving
    assert "anchored to money.py::to_cents" in answer
    assert not recalling & HEAVY
