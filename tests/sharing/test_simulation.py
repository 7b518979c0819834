"""Three machines share a vault through an unreliable sync service.

SIMULATION_SEEDS=200-9999 chooses other seeds, and SIMULATION_SEEDS=17 replays one.
"""

import os
import re
import shutil
import tempfile
from pathlib import Path
from random import Random

import pytest
from sharing_oracle import Oracle, Witness, field, text_in
from support import edit
from sync_service import Replica, SyncService

from pumice import Memory, PumiceError

STEPS = 27
SEEDS_PER_TEST = 10
ANCHOR, RATES = "prices.py::RATE", (1, 2, 3)


class Machine:
    def __init__(self, folder, checkout):
        self.name = folder.name
        self.home = folder / "home"
        self.replica = Replica(folder / "vault")
        self.unmounted = folder / "unmounted"
        self.online = True
        self.witness = Witness()
        (folder / checkout).mkdir()
        self.source = folder / checkout / "prices.py"
        self.set_code(RATES[0])
        self.memory = Memory(folder / checkout)
        self.notes = {}
        """Maps each file that was written here, and not forgotten here, to its memory."""

    def set_code(self, rate):
        self.code = rate
        self.source.write_text(f"RATE = {rate}\n", encoding="utf-8")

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
        self.is_own_vault = self.random.random() < 0.5
        self.unshared = {}
        self.code_of = {}
        self.just_sent = set()
        self.log = []

    def run(self):
        for machine in self.machines:
            self.call(machine, "connect", machine.replica.folder, project_id="shop")
            if self.is_own_vault:
                self.call(machine, "connect", machine.replica.folder, default=True)
            self.sync.finish()
        self.remember(self.machines[0])
        self.sync.finish()
        weights = {
            self.remember: 0.7,
            self.type_note: 0.7,
            self.correct: 3,
            self.forget: 0.4,
            self.read: 1,
            self.receive: 10,
            self.edit: 5,
            self.rename: 1.5,
            self.leave_conflict_copy: 2,
            self.evict: 2,
            self.unmount: 2,
            self.lose_index: 1,
            self.change_code: 2.5,
            self.confirm: 2.5,
        }
        offline = {self.remember, self.correct, self.forget, self.read, self.lose_index}
        offline |= {self.change_code, self.confirm}
        # Each seed has its own mix, as some faults need many edits and no revision between them.
        mix = [weight * self.random.choice((0.1, 1, 2)) for weight in weights.values()]
        for action in self.random.choices(list(weights), mix, k=STEPS):
            machine = self.random.choice(self.machines)
            if action not in offline:
                machine.set_online(True)
            self.log.append(f"{machine.name}: {action.__name__}")
            action(machine)
        self.settle()

    def call(self, machine, method, *arguments, **options):
        self.monkeypatch.setenv("PUMICE_HOME", str(machine.home))
        if machine.online:
            self.oracle.show(machine.witness, machine.replica.whole_files())
        answer = getattr(machine.memory, method)(*arguments, **options)
        self.just_sent = set()
        if machine.online and method not in ("list", "recall", "status"):
            added = self.sync.scan(machine.replica, self.oracle.is_forgotten)
            self.just_sent = {text.id for text in map(text_in, added) if text}
            self.oracle.check_sent(machine.witness, self.just_sent)
        return answer

    def fresh(self, words):
        return f"{words} {len(self.log)}"

    def guidance(self):
        """Return a text, now and then one that is blocked, and its title and anchors."""
        words = "Prices at 10.4.7.9 follow" if self.random.random() < 0.1 else "Prices follow rule"
        anchors = [ANCHOR] * (self.random.random() < 0.6)
        return self.fresh(words), {"title": self.fresh("Pricing"), "anchors": anchors}

    def remember(self, machine):
        body, options = self.guidance()
        saved = self.call(machine, "remember", body, **options)
        self.acknowledge(machine, saved, [], options["anchors"])
        assert self.oracle.written[saved.id][1:] == (options["title"], body, "active")

    def acknowledge(self, machine, saved, named, anchors):
        [note] = (machine.home / "vault").rglob(f"*--{saved.memory}-{saved.id}.md")
        text = text_in(note.read_bytes())
        self.log.append(f"  {saved.publication} {text}, replacing {named}, anchored to {anchors}")
        if saved.publication == "local":
            assert text.status == "retired", f"{text} is not meant to reach the others"
            self.unshared[text.id] = machine
        stored = re.search(rf"{ANCHOR}.*", note.read_text(encoding="utf-8"))
        if text.status == "active":
            assert bool(stored) == bool(anchors)
        if anchors:
            assert self.code_of.setdefault(stored[0], machine.code) == machine.code
        # A retirement inherits its anchors, which count again if a person revives the note.
        if stored:
            self.oracle.true_of[text.id] = [self.code_of[stored[0]]]
        machine.notes[note] = saved.memory
        self.oracle.acknowledge(machine.witness, saved.memory, text, named)
        self.oracle.check_sent(machine.witness, self.just_sent)

    def change_code(self, machine):
        machine.set_code(self.random.choice([rate for rate in RATES if rate != machine.code]))
        self.log.append(f"  to {machine.code}")

    def confirm(self, machine):
        stale = [i.id for i in self.listing(machine).withheld if i.reason == "source-changed"]
        if stale:
            self.vouch(machine, self.random.choice(sorted(stale)))

    def vouch(self, machine, id):
        self.log.append(f"  confirms {id} for {machine.code}")
        self.call(machine, "confirm", id)
        self.oracle.true_of[id].append(machine.code)
        machine.witness.confirmed.add((id, machine.code))

    def read(self, machine):
        self.checked(machine, self.call(machine, "recall", "Which rule do prices follow?"))

    def checked(self, machine, answer):
        self.log.append(f"  {machine.name} answers {states(answer)}")
        self.oracle.check_answer(machine.witness, answer, machine.code)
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
            machine.notes = {note: of for note, of in machine.notes.items() if of != memory}

    def correct(self, machine):
        """Revise or retire a memory everywhere, naming all that is current, which ends a fork."""
        memory, named = self.some_memory(machine)
        if memory is None:
            return
        if self.random.random() < 0.25:
            saved = self.call(
                machine, "retire", named, self.fresh("Prices left rule"), everywhere=True
            )
            if not saved.duplicate:
                self.acknowledge(machine, saved, named, [])
                assert self.oracle.written[saved.id].status == "retired"
        else:
            body, options = self.guidance()
            saved = self.call(machine, "revise", named, body, everywhere=True, **options)
            self.acknowledge(machine, saved, named, options["anchors"])
            assert self.oracle.written[saved.id][1:] == (options["title"], body, "active")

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
            [(field(data.decode(), "title"), self.fresh("Retitled"))],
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
            self.unblock(machine)
        self.sync.finish()
        if self.oracle.forgotten:
            self.check_purging()
        self.listing(self.machines[0])
        files = self.machines[0].replica.files
        self.oracle.check_unsent(files)
        for machine in self.machines:
            assert machine.replica.files == files
            expected = self.oracle.outcome(files.values(), machine.code, self.unshared)
            for id, writer in self.unshared.items():
                memory = self.oracle.memory_of[id]
                if writer is machine and memory not in self.oracle.forgotten:
                    expected.setdefault(memory, ("retired", [id]))
            assert states(self.listing(machine)) == expected, f"{machine.name} disagrees"

    def unblock(self, machine):
        """Take the way out that each blocked entry names. Another obstacle may lie behind it."""
        for _ in range(4):
            blocked = self.call(machine, "retry").outbox.items
            if not (blocked := [i for i in blocked if i.memory not in self.oracle.forgotten]):
                return
            for item in blocked:
                self.log.append(f"{machine.name}: {item.id} is blocked: {item.reason}")
                assert item.id not in self.oracle.sent
                if "code that it describes" in item.reason:
                    assert not self.oracle.holds(item.id, machine.code)
                    self.vouch(machine, item.id)
                elif "private address" in item.reason:
                    assert "10.4.7.9" in self.oracle.written[item.id].body
                    self.call(machine, "publish", item.id, allow_private=True)
                else:
                    assert "history changed" in item.reason
                    self.call(machine, "publish", item.id)
        raise AssertionError(f"{machine.name} cannot unblock {blocked}")

    def check_purging(self):
        """A machine purges at its next write if the erase is provably the user's, else if asked."""
        for machine in self.machines:
            self.call(machine, "retry")
            self.sync.finish()
        for machine in self.machines:
            if not self.is_own_vault:
                lost = [note.name for note in machine.notes if not note.exists()]
                assert not lost, f"another machine's erase deleted {lost} on {machine.name}"
            offered = self.call(machine, "status").erased
            self.log.append(f"{machine.name} is offered {offered}")
            assert self.oracle.forgotten.issuperset(offered)
            if self.is_own_vault:
                # A typed note is only retired, as it may have been typed again.
                assert self.oracle.written.keys().isdisjoint(offered)
            if offered:
                self.call(machine, "forget", offered)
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


def test_an_edit_that_sync_sets_aside_wins_again_when_its_copy_arrives(tmp_path):
    memory = Memory(tmp_path)
    note = Path(memory.remember("Wait 5 seconds.", title="Pause").file)
    theirs = note.read_bytes().replace(b"\ndigest:", b"\ntags: [time]\ndigest:")
    edit(note, "Wait 5", "Wait 2")
    ours = note.read_bytes()
    assert [hit.body for hit in memory.list().results] == ["Wait 2 seconds."]
    note.write_bytes(theirs)
    assert [hit.body for hit in memory.list().results] == ["Wait 5 seconds."]

    note.with_stem(f"{note.stem} 2").write_bytes(ours)

    assert [hit.body for hit in memory.list().results] == ["Wait 2 seconds."]


def test_no_beginning_of_a_renamed_note_is_taken_for_a_memory_of_its_own(tmp_path):
    memory = Memory(tmp_path)
    saved = memory.remember("Wait a second.")
    note = Path(saved.file)

    for length in range(20):
        note.with_stem(f"Pause {length}").write_bytes(note.read_bytes()[:length])

    assert [hit.id for hit in memory.list().results] == [saved.id]
