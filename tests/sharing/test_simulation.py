"""Three machines share a vault through an unreliable sync service.

SIMULATION_SEEDS=200-9999 chooses other seeds, and SIMULATION_SEEDS=17 replays one.
"""

import os
import shutil
import tempfile
from pathlib import Path
from random import Random

import pytest
from sharing_oracle import Oracle, Text, Witness, text_in
from support import edit
from sync_service import Replica, SyncService

from pumice import Memory, PumiceError

STEPS = 27
SEEDS_PER_TEST = 10


class Machine:
    def __init__(self, folder, checkout):
        self.name = folder.name
        self.home = folder / "home"
        self.replica = Replica(folder / "vault")
        self.unmounted = folder / "unmounted"
        self.online = True
        self.witness = Witness()
        (folder / checkout).mkdir()
        self.memory = Memory(folder / checkout)

    def set_online(self, online):
        if online != self.online:
            here, away = self.replica.folder, self.unmounted
            os.rename(*((away, here) if online else (here, away)))
            self.online = online


class Simulation:
    def __init__(self, seed, folder, monkeypatch):
        self.random = Random(seed)
        self.monkeypatch = monkeypatch
        # Ids decide the order of files, so a replay needs the same ones.
        monkeypatch.setattr(os, "urandom", Random(f"ids {seed}").randbytes)
        checkouts = {"desktop": "shop", "laptop": "shop-main", "tablet": "My Store"}
        self.machines = [Machine(folder / name, checkout) for name, checkout in checkouts.items()]
        self.sync = SyncService(self.random, [machine.replica for machine in self.machines])
        self.oracle = Oracle()
        self.log = []

    def run(self):
        for machine in self.machines:
            self.call(machine, "connect", machine.replica.folder, project_id="shop")
            self.sync.finish()
        self.remember(self.machines[0])
        self.sync.finish()
        weights = {
            self.remember: 0.5,
            self.type_note: 0.7,
            self.correct: 3,
            self.forget: 0.4,
            self.read: 1,
            self.receive: 10,
            self.edit: 5,
            self.rename: 1.5,
            self.leave_conflict_copy: 2,
            self.evict: 2,
            self.unmount: 1,
            self.lose_index: 1,
        }
        # Each seed has its own mix, as some faults need many edits and no revision between them.
        mix = [weight * self.random.choice((0.1, 1, 2)) for weight in weights.values()]
        for action in self.random.choices(list(weights), mix, k=STEPS):
            machine = self.random.choice(self.machines)
            if action not in (self.remember, self.correct, self.forget, self.read, self.lose_index):
                machine.set_online(True)
            self.log.append(f"{machine.name}: {action.__name__}")
            action(machine)
        self.settle()

    def call(self, machine, method, *arguments, **options):
        self.monkeypatch.setenv("PUMICE_HOME", str(machine.home))
        if machine.online:
            self.oracle.show(machine.witness, machine.replica.whole_files().values())
        answer = getattr(machine.memory, method)(*arguments, **options)
        if machine.online and method not in ("list", "recall"):
            self.sync.scan(machine.replica, self.oracle.is_forgotten)
        return answer

    def fresh(self, words):
        return f"{words} {len(self.log)}"

    def remember(self, machine):
        body, title = self.fresh("Prices follow rule"), self.fresh("Pricing")
        saved = self.call(machine, "remember", body, title=title)
        self.acknowledge(machine, saved, Text(saved.id, title, body, "active"), [])

    def acknowledge(self, machine, saved, text, named):
        self.log.append(f"  {saved.publication} {text}, replacing {named}")
        assert saved.publication != "local", f"{text} is not meant to reach the others"
        self.oracle.acknowledge(machine.witness, saved.memory, text, named)

    def read(self, machine):
        self.checked(machine, self.call(machine, "recall", "Which rule do prices follow?"))

    def checked(self, machine, answer):
        self.log.append(f"  {machine.name} answers {states(answer)}")
        self.oracle.check_answer(machine.witness, answer.results)
        return answer

    def listing(self, machine):
        return self.checked(machine, self.call(machine, "list", all=True))

    def type_note(self, machine):
        body, key = self.fresh("Prices follow note"), self.call(machine, "status").project.key
        self.oracle.typed[body] = ""
        path = f"Pumice/Memories/{key}/{self.fresh('Typed')}.md"
        self.sync.save(machine.replica, path, f"{body}\n".encode())

    def some_memory(self, machine):
        """Return a memory that the machine has not seen erased, and its current revisions."""
        answer = self.listing(machine)
        heads = {hit.memory: [hit.id] for hit in answer.results}
        heads |= {item.memory: item.revisions or [item.id] for item in answer.withheld}
        known = [id for id in dict.fromkeys(self.oracle.memory_of.values()) if id in heads]
        known = [id for id in known if id not in machine.witness.erased]
        return (memory := self.random.choice(known), heads[memory]) if known else (None, [])

    def forget(self, machine):
        memory, named = self.some_memory(machine)
        if memory is not None:
            self.log.append(f"  {memory}")
            self.oracle.forgotten.add(memory)
            self.call(machine, "forget", named)
            machine.witness.erased.add(memory)

    def correct(self, machine):
        """Revise or retire a memory, naming all that is current: with a fork, that resolves it."""
        memory, named = self.some_memory(machine)
        if memory is None:
            return
        body, title = self.fresh("Prices follow rule"), self.fresh("Pricing")
        if self.random.random() < 0.2:
            saved, status = self.call(machine, "retire", named, body), "retired"
        else:
            saved, status = self.call(machine, "revise", named, body, title=title), "active"
        if not saved.duplicate:
            self.acknowledge(machine, saved, Text(saved.id, saved.title, body, status), named)

    def receive(self, machine):
        self.sync.deliver_some(machine.replica)
        self.log.append(f"  has {list(map(text_in, machine.replica.whole_files().values()))}")
        self.listing(machine)

    def some_note(self, machine):
        """Return the path and bytes of a memory note, more likely a recent one."""
        notes = [item for item in machine.replica.whole_files().items() if text_in(item[1])]
        return self.random.choice([*notes, *notes[-2:] * 2]) if notes else (None, None)

    def edit(self, machine):
        path, data = self.some_note(machine)
        if path is None:
            return
        old = text_in(data)
        guidance = (f"-->\n{old.body}\n", f"-->\n{self.fresh('Prices follow edit')}\n")
        # Undoing an edit is no edit, so a memory comes out of retirement with new guidance.
        revive = [("status: retired", "status: active"), guidance]
        choices = (
            [guidance],
            [(old.title, self.fresh("Retitled"))],
            [("status: active", "status: retired")] if old.status == "active" else revive,
            [("\ndigest:", "\ntags:\n  - money\ndigest:")] * (b"\ntags:" not in data),
        )
        for before, after in self.random.choice(choices):
            data = data.replace(before.encode(), after.encode(), 1)
        self.log.append(f"  {path}: {old} becomes {text_in(data)}")
        if text_in(data) != old:
            self.oracle.note_edit(old, text_in(data))
        self.sync.save(machine.replica, path, data)

    def rename(self, machine):
        path, data = self.some_note(machine)
        if path is not None:
            renamed = f"{path.rpartition('/')[0]}/{self.fresh('Note')}.md"
            self.log.append(f"  {path} to {renamed}")
            self.sync.save(machine.replica, renamed, data)
            self.sync.save(machine.replica, path, None)

    def leave_conflict_copy(self, machine):
        path, data = self.some_note(machine)
        if path is not None:
            self.sync.copy_as_conflict(machine.replica, path, data)

    def evict(self, machine):
        path, _ = self.some_note(machine)
        if path is not None:
            self.sync.evict(machine.replica, path)
            self.listing(machine)

    def unmount(self, machine):
        machine.set_online(False)
        self.correct(machine)

    def lose_index(self, machine):
        shutil.rmtree(machine.home / "cache", ignore_errors=True)
        self.listing(machine)

    def settle(self):
        for machine in self.machines:
            machine.set_online(True)
        for machine in self.machines:
            self.sync.finish()
            for item in self.call(machine, "retry").outbox.items:
                self.log.append(f"{machine.name}: publish {item.id}")
                assert "history changed" in item.reason
                if item.memory not in self.oracle.forgotten:
                    self.call(machine, "publish", item.id)
        self.sync.finish()
        if self.oracle.forgotten:
            self.check_purging()
        self.listing(self.machines[0])
        expected = self.oracle.outcome(self.machines[0].replica.files.values())
        for machine in self.machines:
            assert machine.replica.files == self.machines[0].replica.files
            found = states(self.listing(machine))
            # A typed note that was out of reach is only retired, as it may have been typed again.
            for memory in self.oracle.forgotten - self.oracle.written.keys():
                assert found.pop(memory, ["retired"])[0] == "retired"
            assert found == expected, f"{machine.name} disagrees"

    def check_purging(self):
        """One more write on each machine must leave no revision of what was forgotten."""
        for machine in self.machines:
            self.call(machine, "retry")
            self.sync.finish()
        for machine in self.machines:
            notes = [file.read_bytes() for file in machine.home.parent.rglob("*.md")]
            left = [text_in(data) for data in notes if self.oracle.is_forgotten(data)]
            assert not any(left), f"{machine.name} still has {left}"


def states(answer):
    returned = {hit.memory: (hit.title, hit.body, hit.id) for hit in answer.results}
    return returned | {item.memory: (item.reason, item.revisions) for item in answer.withheld}


def batches():
    first, _, last = os.environ.get("SIMULATION_SEEDS", "0-199").partition("-")
    seeds = range(int(first), int(last or first) + 1)
    return [seeds[n : n + SEEDS_PER_TEST] for n in range(0, len(seeds), SEEDS_PER_TEST)]


@pytest.mark.parametrize("seeds", batches(), ids=lambda seeds: f"{seeds[0]}-{seeds[-1]}")
def test_machines_agree_lose_nothing_and_never_repeat_what_was_corrected(seeds, monkeypatch):
    # Every write waits for the disk, which a folder in memory spares.
    scratch = "/dev/shm" if os.access("/dev/shm", os.W_OK) else None
    failures = {}
    for seed in seeds:
        with tempfile.TemporaryDirectory(dir=scratch) as folder:
            simulation = Simulation(seed, Path(folder), monkeypatch)
            try:
                simulation.run()
            except (AssertionError, PumiceError) as error:
                print(f"Seed {seed}", *simulation.log, sep="\n")
                failures[seed] = str(error)
    assert not failures, "\n".join(f"Seed {seed} failed: {why}" for seed, why in failures.items())


def test_an_edit_that_returns_as_a_conflict_copy_forks_although_it_seemed_overtaken(tmp_path):
    memory = Memory(tmp_path)
    note = Path(memory.remember("Wait 5 seconds.", title="Pause").file)
    edit(note, "Wait 5", "Wait 2")
    ours = note.read_bytes()
    assert [hit.body for hit in memory.list().results] == ["Wait 2 seconds."]
    edit(note, "Wait 2", "Wait 3")
    assert [hit.body for hit in memory.list().results] == ["Wait 3 seconds."]

    note.with_stem(f"{note.stem} 2").write_bytes(ours)

    [item] = memory.review().items
    assert {side.body for side in item.sides} == {"Wait 2 seconds.", "Wait 3 seconds."}


def test_no_beginning_of_a_renamed_note_is_taken_for_a_memory_of_its_own(tmp_path):
    memory = Memory(tmp_path)
    saved = memory.remember("Wait a second.")
    note = Path(saved.file)

    for length in range(20):
        note.with_stem(f"Pause {length}").write_bytes(note.read_bytes()[:length])

    assert [hit.id for hit in memory.list().results] == [saved.id]
