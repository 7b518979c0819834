from functools import partial

from support import MONEY, Repo


def machine(pumice_process, device, checkout):
    """Return `pumice --json` as run in a clone of the project, with a home of its own."""
    repo = Repo.create(device.vault.parent / checkout)
    repo.git("remote", "add", "origin", "https://example.com/acme/shop.git")
    repo.write("money.py", MONEY)
    repo.commit()
    home = {"PUMICE_HOME": str(device.vault.parent / "pumice")}
    return partial(pumice_process.json, cwd=repo.root, env=home)


def answer(pumice):
    recalled = pumice("recall", "how are prices rounded to cents?")
    return [hit["body"] for hit in recalled["results"]], [w["reason"] for w in recalled["withheld"]]


def test_a_fork_made_offline_is_seen_on_both_machines_and_resolved_on_one(devices, pumice_process):
    here, there = devices
    desktop = machine(pumice_process, here, "shop")
    laptop = machine(pumice_process, there, "shop-main")
    rule = "Prices are rounded {} to whole cents.".format

    first = desktop("remember", rule("down"), "--anchor", "money.py::to_cents")["id"]
    desktop("connect", here.vault)
    assert [item["publication"] for item in desktop("publish", first)["results"]] == ["published"]
    here.wait_until_level_with(there)
    laptop("connect", there.vault)
    assert answer(laptop) == ([rule("down")], [])

    there.stop()
    sides = [
        desktop("revise", first, "--text", rule("up"))["id"],
        laptop("revise", first, "--text", rule("half up"))["id"],
    ]
    assert answer(desktop) == ([rule("up")], [])
    assert answer(laptop) == ([rule("half up")], [])

    there.start()
    here.wait_until_level_with(there)
    for pumice in (desktop, laptop):
        assert answer(pumice) == ([], ["forked"])
        [item] = pumice("review")["items"]
        assert {side["body"] for side in item["sides"]} == {rule("up"), rule("half up")}

    laptop("revise", *sides, "--text", rule("half to even"))
    here.wait_until_level_with(there)
    for pumice in (desktop, laptop):
        assert answer(pumice) == ([rule("half to even")], [])
        assert pumice("review")["items"] == []
        assert len(pumice("show", first)["history"]) == 4
