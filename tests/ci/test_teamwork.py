"""Two people and a CI job share memory through a bare remote, with the shipped action and hook."""

import os
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import manual
import pytest
import yaml
from support import Outcome, Repo

pytestmark = pytest.mark.skipif(not shutil.which("bash"), reason="needs bash")

CENTS, MILLS = "Prices are integer cents.", "Prices are integer mills."


def shipped(name):
    return yaml.safe_load((manual.ROOT / name).read_text(encoding="utf-8"))


class Person(Repo):
    """A clone of the remote, with a Pumice home of its own."""

    def __init__(self, remote, name):
        super().__init__(remote.root.with_name(name))
        self.home = self.root.with_name(f"{name}-home")
        remote.git("clone", "-q", ".", str(self.root))

    def shell(self, script, **variables):
        path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
        done = subprocess.run(
            ["bash", "--noprofile", "--norc", "-eo", "pipefail", "-c", script],
            cwd=self.root,
            env=os.environ | {"PATH": path, "PUMICE_HOME": str(self.home)} | variables,
            capture_output=True,
            encoding="utf-8",
        )
        return Outcome(done.returncode, done.stdout, done.stderr)

    def pumice(self, *arguments):
        done = self.shell(shlex.join(["pumice", *arguments, "--json"]))
        assert done.status == 0, done
        return done.json

    def knows(self):
        return [hit["body"] for hit in self.pumice("list")["results"]]

    def push(self):
        self.commit()
        self.git("push", "-q", "origin", "HEAD")


class Job(Person):
    def merge(self, branch):
        """Check out the commit that a host makes for a pull request."""
        self.git("fetch", "-q")
        self.git("switch", "-q", "--detach", "origin/main")
        self.git("merge", "-q", "--no-ff", "--no-edit", f"origin/{branch}")

    def action(self, **event):
        """Run the action's last step, and return its outcome and its summary."""
        step, summary = shipped("action.yml")["runs"]["steps"][-1], self.root.with_name("summary")
        summary.write_bytes(b"")
        variables = dict.fromkeys(step["env"], "") | {"DEFAULT_BRANCH": "main"}
        variables |= {"RUNNER_TEMP": str(self.home), "GITHUB_STEP_SUMMARY": str(summary)}
        done = self.shell(step["run"], **variables | event)
        assert not self.home.exists() and not self.git("status", "--porcelain")
        return done, summary.read_text(encoding="utf-8")

    def pull_request(self, branch):
        self.merge(branch)
        return self.action(GITHUB_REF="refs/pull/1/merge", GITHUB_BASE_REF="main")


@pytest.fixture
def remote(shop, tmp_path):
    shop.git("clone", "-q", "--bare", ".", str(tmp_path / "shop.git"))
    return Repo(tmp_path / "shop.git")


@pytest.fixture
def ada(remote):
    ada = Person(remote, "ada")
    ada.pumice("connect", "--repo")
    ada.pumice("remember", CENTS, "--evidence", "money.py", "round(amount * 100)")
    ada.push()
    return ada


@pytest.fixture
def ben(remote, ada):
    """He has broken Ada's memory on a branch, and not yet committed."""
    ben = Person(remote, "ben")
    assert ben.knows() == [CENTS]
    ben.git("switch", "-qc", "mills")
    ben.edit("money.py", "* 100", "* 1000")
    return ben


def test_a_memory_goes_through_break_failed_check_revision_merge_and_revert(remote, ada, ben):
    ben.push()
    job = Job(remote, "job")
    failed, summary = job.pull_request("mills")
    assert failed.status == 1 and "file=money.py,line=2::" in failed.out
    assert "This change broke 1 memory." in summary and CENTS in summary

    ben.pumice("connect", "--repo")
    [item] = ben.pumice("review", "--base", "origin/main")["items"]
    ben.pumice("revise", item["id"], "--text", MILLS, "--evidence", "money.py", "amount * 1000")
    ben.push()
    passed, summary = job.pull_request("mills")
    assert passed.status == 0 and "This change broke no memories." in summary
    ada.git("pull", "-q")
    assert (ada.knows(), ben.knows()) == ([CENTS], [MILLS])

    job.git("push", "-q", "origin", "HEAD:main")
    ada.git("pull", "-q")
    assert ada.knows() == [MILLS]

    ada.git("switch", "-qc", "undo")
    ada.git("revert", "--no-edit", "-m1", "HEAD")
    ada.push()
    assert job.pull_request("undo")[0].status == 0
    job.git("push", "-q", "origin", "HEAD:main")
    ben.git("switch", "-q", "main")
    ben.git("pull", "-q")
    assert ada.knows() == ben.knows() == job.knows() == [CENTS]


def test_the_action_finds_the_base_of_each_kind_of_event(remote, ben):
    before = ben.git("rev-parse", "HEAD")
    ben.push()
    job = Job(remote, "job")
    job.merge("mills")

    new_branch = job.action(GITHUB_REF="refs/heads/mills", BEFORE="0" * 40)
    job.git("push", "-q", "origin", "HEAD:main")
    push = job.action(GITHUB_REF="refs/heads/main", BEFORE=before)
    given = job.action(GITHUB_REF="refs/heads/main", BEFORE=before, BASE="HEAD")
    unknown, _ = job.action(GITHUB_REF="refs/heads/main", BASE="origin/trunk")

    assert "broke 1 memory" in new_branch[1] and "broke 1 memory" in push[1]
    assert [done.status for done, _ in (new_branch, push, given, (unknown, ""))] == [1, 1, 0, 1]
    assert "has no commit 'origin/trunk'" in unknown.err


def test_the_hook_stops_the_commit_that_breaks_a_memory_and_no_later_one(ben):
    [hook] = shipped(".pre-commit-hooks.yaml")
    script = f"#!/bin/sh\n{hook['entry']} {shlex.join(hook['args'])}\n"
    ben.write(".git/hooks/pre-commit", script).chmod(0o755)

    refused = ben.shell("git commit -qam Mills")

    assert refused.status == 1 and CENTS in refused.err
    assert ben.shell("git commit -qnam Mills; git commit -qm Later --allow-empty").status == 0


def test_the_gitlab_example_fails_the_merge_request(ben):
    examples = (yaml.safe_load(b.text) for b in manual.blocks("docs/ci.md") if b.language == "yaml")
    [script] = next(example["pumice"]["script"] for example in examples if "pumice" in example)
    base = ben.git("rev-parse", "HEAD")
    ben.commit()

    done = ben.shell(script, CI_MERGE_REQUEST_DIFF_BASE_SHA=base)

    assert done.status == 1 and "This change broke 1 memory." in done.out
