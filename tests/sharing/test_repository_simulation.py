"""Random work on branches: what `.pumice/` says depends only on the files that are checked out."""

import random
import shutil

import pytest
from sharing.machines import Machine, new_folder

STEPS = 40


class Team:
    """One long-lived home, in which each branch changes only the memories that it started."""

    def __init__(self, folder, seed):
        self.folder, self.chance = folder, random.Random(seed)
        self.machine = Machine(new_folder(folder / "dana"))
        self.repo = self.machine.repo
        self.repo.commit()
        self.machine.connect(repo=True)
        self.branches = ["main", "left", "right"]
        for branch in self.branches[1:]:
            self.repo.git("branch", branch)
        self.branch, self.number = "main", 0

    def step(self):
        self.number += 1
        acts = [self.remember, self.change, self.change, self.switch, self.switch, self.join]
        self.chance.choice(acts)()
        if self.repo.git("status", "--porcelain"):
            self.repo.commit(f"Step {self.number}")

    def remember(self):
        code, quote = f"rule_{self.number}.py", f"LIMIT_{self.number} = 1"
        self.repo.write(code, f"{quote}\n")
        text = f"Rule {self.number} of {self.branch}."
        self.machine.remember(text, title="One title", evidence=[(code, quote)], tags=[self.branch])

    def change(self):
        listed, machine = self.machine.list(), self.machine
        shown = [machine.show(item.id) for item in (*listed.results, *listed.withheld)]
        if not (own := sorted((s.body, s.id, s.evidence) for s in shown if self.branch in s.tags)):
            return self.remember()
        _, id, [evidence] = self.chance.choice(own)
        act = self.chance.choice(["break", "confirm", "revise", "retire", "forget", "revert"])
        if act in ("retire", "forget", "revert"):
            getattr(machine, act.replace("revert", "retire"))([id])
            if act == "revert":
                self.repo.commit()
                self.repo.git("revert", "--no-edit", "HEAD")
                assert machine.show(id).body
            return None
        quote = f"{evidence.quote.split()[0]} = {self.number + 1}"
        self.repo.write(evidence.file, f"{quote}\n")
        if act == "confirm":
            machine.confirm([id], evidence=[(evidence.file, quote)])
        elif act == "revise":
            machine.revise([id], f"Rule {self.number}, revised.", evidence=[(evidence.file, quote)])
        assert machine.show(id).state == ("source-changed" if act == "break" else "anchored")
        return None

    def switch(self):
        self.branch = self.chance.choice(self.branches)
        self.repo.git("checkout", "-q", self.branch)

    def join(self):
        """A conflict would fail git, and so the test."""
        self.repo.git("merge", "-q", "--no-edit", self.chance.choice(self.branches))

    def verdicts_of_a_newcomer(self):
        """Return what a new home makes of the same files, without their history."""
        newcomer = Machine(new_folder(self.folder / f"newcomer-{self.number}"))
        ignored = shutil.ignore_patterns(".git")
        shutil.copytree(self.repo.root, newcomer.repo.root, ignore=ignored, dirs_exist_ok=True)
        return verdicts(newcomer)


def verdicts(machine):
    listed = machine.list(all=True)
    served = {hit.id: (hit.title, hit.body, hit.freshness) for hit in listed.results}
    return served | {item.id: (item.title, item.reason) for item in listed.withheld}


@pytest.mark.parametrize("seed", range(3))
def test_verdicts_depend_only_on_the_files_and_memories_never_conflict(tmp_path, seed):
    team = Team(tmp_path, seed)
    for _ in range(STEPS):
        team.step()
        assert verdicts(team.machine) == team.verdicts_of_a_newcomer()
    for branch in team.branches:
        team.repo.git("merge", "-q", "--no-edit", branch)
    team.number += 1
    assert verdicts(team.machine) == team.verdicts_of_a_newcomer() != {}


@pytest.mark.parametrize("command", [("rebase", "main"), ("cherry-pick", "main")])
def test_rewritten_history_keeps_both_sides_memories(tmp_path, command):
    team = Team(tmp_path, 0)
    for branch in ("main", "left"):
        team.repo.git("checkout", "-q", branch)
        team.branch, team.number = branch, team.number + 1
        team.remember()
        team.repo.commit()
    team.repo.git(*command)

    assert team.machine.told() == ["Rule 1 of main.", "Rule 2 of left."]
    assert verdicts(team.machine) == team.verdicts_of_a_newcomer()
