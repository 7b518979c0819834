"""Machines on different branches revise one memory, through an unreliable sync service."""

import os
import shutil
from random import Random

import pytest
from sharing.test_simulation import RATES, Machine
from sync_service import SyncService

STEPS = 24


class Branches:
    """Each rate stands for a branch. Every text says which rate it is about."""

    def __init__(self, seed, folder, monkeypatch):
        self.random, self.monkeypatch = Random(seed), monkeypatch
        monkeypatch.setattr(os, "urandom", Random(f"ids {seed}").randbytes)
        self.machines = [Machine(folder / name, "shop") for name in ("dana", "eli", "fay")]
        self.sync = SyncService(self.random, [machine.replica for machine in self.machines])
        self.rate_of = {}
        self.corrected = set()
        self.corrected_on = {machine: set() for machine in self.machines}
        self.log = []

    def call(self, machine, method, *arguments, **options):
        self.monkeypatch.setenv("PUMICE_HOME", str(machine.home))
        answer = getattr(machine.memory, method)(*arguments, **options)
        self.sync.scan(machine.replica, lambda _: False)
        return answer

    def look(self, machine):
        answer = self.call(machine, "list", all=True)
        for hit in answer.results:
            assert self.rate_of[hit.id] == machine.code
            assert hit.id not in self.corrected_on[machine]
        return answer

    def save(self, machine, method, *ids, **options):
        text = f"The rate is {machine.code}, as of step {len(self.log)}."
        if method != "retire":
            options["evidence"] = [("prices.py", f"RATE = {machine.code}")]
        saved = self.call(machine, method, *ids, text, **options)
        self.log.append(f"  {method} {ids} {options} gives {saved.id}")
        if method != "retire":
            self.rate_of[saved.id] = machine.code

    def revise(self, machine):
        answer = self.look(machine)
        [named] = [[hit.id] for hit in answer.results] or [w.revisions for w in answer.withheld]
        if not named:
            return
        everywhere = self.random.random() < 0.1
        method = "retire" if self.random.random() < 0.15 else "revise"
        known = {side.id for side in self.call(machine, "show", named[0]).history}
        self.save(machine, method, named, everywhere=everywhere)
        ended = {id for id in known if everywhere or self.rate_of.get(id) == machine.code}
        # A named revision that has only half arrived shows no code, so it is replaced everywhere.
        ended |= set(named) - known
        self.corrected |= ended
        self.corrected_on[machine] |= ended

    def switch(self, machine):
        machine.set_code(self.random.choice(RATES))

    def receive(self, machine):
        self.sync.deliver_some(machine.replica)

    def lose_index(self, machine):
        shutil.rmtree(machine.home / "cache", ignore_errors=True)

    def run(self):
        for machine in self.machines:
            self.call(machine, "connect", machine.replica.folder, project_id="shop")
            self.sync.finish()
        self.save(self.machines[0], "remember")
        self.sync.finish()
        actions = [self.revise, self.switch, self.receive, self.lose_index]
        for action in self.random.choices(actions, [3, 3, 6, 1], k=STEPS):
            machine = self.random.choice(self.machines)
            self.log.append(f"{machine.name} at {machine.code}: {action.__name__}")
            action(machine)
            self.look(machine)
        self.sync.finish()
        for rate in RATES:
            self.check_branch(rate)

    def check_branch(self, rate):
        answers = []
        for machine in self.machines:
            machine.set_code(rate)
            answer = self.look(machine)
            answers.append(([h.id for h in answer.results], [w.reason for w in answer.withheld]))
        assert answers == answers[:1] * len(answers)
        served, reasons = answers[0]
        still_true = {id for id, of in self.rate_of.items() if of == rate} - self.corrected
        assert still_true.issuperset(served)
        assert served or not still_true or reasons == ["forked"], f"{still_true} is lost"


@pytest.mark.parametrize("seed", range(int(os.environ.get("BRANCH_SEEDS", "30"))))
def test_every_branch_keeps_its_true_text_and_gets_no_other(seed, tmp_path, monkeypatch):
    simulation = Branches(seed, tmp_path, monkeypatch)
    try:
        simulation.run()
    finally:
        print(*simulation.log, sep="\n")
