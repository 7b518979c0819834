"""Lint the GitHub Action, the pre-commit hook, and their examples in docs/ci.md."""

import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import yaml

ROOT = Path(__file__).parent.parent


def as_workflow(action):
    """actionlint reads only a workflow's steps, so the action's are put in one."""
    inputs = {name: {"type": "string"} for name in action["inputs"]}
    job = {"runs-on": "ubuntu-latest", "steps": action["runs"]["steps"]}
    return yaml.safe_dump({"on": {"workflow_call": {"inputs": inputs}}, "jobs": {"steps": job}})


def main():
    # Without shellcheck, actionlint would pass the scripts unread.
    if not (shutil.which("actionlint") and shutil.which("shellcheck")):
        sys.exit("Put actionlint and shellcheck on the PATH. conda-forge has both.")
    page = (ROOT / "docs/ci.md").read_text(encoding="utf-8")
    github, _, config = re.findall(r"```yaml\n(.*?)```", page, re.DOTALL)
    action = (ROOT / "action.yml").read_text(encoding="utf-8")
    files = {
        "action.yml": action,
        ".github/workflows/example.yml": github.replace("OWNER/pumice@main", "./"),
        ".github/workflows/steps.yml": as_workflow(yaml.safe_load(action)),
        "config.yaml": config,
    }
    pre_commit = (sys.executable, "-m", "pre_commit")
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, ".github/workflows").mkdir(parents=True)
        for name, text in files.items():
            Path(folder, name).write_text(text, encoding="utf-8")
        for command in (
            ("git", "init", "-q"),
            ("actionlint",),
            (*pre_commit, "validate-manifest", ROOT / ".pre-commit-hooks.yaml"),
            (*pre_commit, "validate-config", "config.yaml"),
        ):
            if status := subprocess.call(command, cwd=folder):
                sys.exit(status)


if __name__ == "__main__":
    main()
