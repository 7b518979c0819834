"""Do anchors withhold exactly the memories whose function changed between two releases?

A memory is anchored to every function of one release, a later release takes its place, and
Python's `ast` judges which functions changed. Exits 1 if a changed function is served, or if fewer
than 99% of the unchanged ones are.

    python bench/anchors.py [PACKAGE:OLD:NEW ...]
"""

import ast
import inspect
import os
import subprocess
import sys
import tempfile
import zipfile
from collections import Counter, defaultdict
from pathlib import Path

from pumice import Memory

RELEASES = [
    "flask:2.3.3:3.1.0",
    "httpx:0.24.1:0.28.1",
    "sqlite-utils:3.30:3.38",
    "click:8.0.4:8.1.8",
    "requests:2.27.1:2.32.3",
]
FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef)
SCOPES = (*FUNCTIONS, ast.ClassDef)
TARGET = 0.99


def download(package, version, folder):
    """Return the Python files of a release, by path."""
    options = ["--quiet", "--no-deps", "--only-binary=:all:", "--disable-pip-version-check"]
    command = [sys.executable, "-m", "pip", "download", *options, "--dest", folder]
    subprocess.run([*command, f"{package}=={version}"], check=True)
    with zipfile.ZipFile(next(folder.glob("*.whl"))) as wheel:
        return {name: wheel.read(name) for name in wheel.namelist() if name.endswith(".py")}


def functions(files):
    """Return the trees of all definitions of each function, by (path, qualified name)."""
    found = defaultdict(list)

    def visit(path, node, scope):
        if isinstance(node, SCOPES):
            scope = (*scope, node.name)
            if (docstring := ast.get_docstring(node, clean=False)) is not None:
                # A docstring's margin is layout: Python itself strips it.
                node.body[0].value.value = inspect.cleandoc(docstring).strip()
        for child in ast.iter_child_nodes(node):
            visit(path, child, scope)
        if isinstance(node, FUNCTIONS):
            found[path, ".".join(scope)].append(ast.dump(node))

    for path, source in files.items():
        visit(path, ast.parse(source), ())
    return dict(found)


def commit_release(repository, files):
    for file in repository.rglob("*.py"):
        file.unlink()
    for path, source in files.items():
        (repository / path).parent.mkdir(parents=True, exist_ok=True)
        (repository / path).write_bytes(source)
    identity = ["-c", "user.name=Bench", "-c", "user.email=bench@example.com"]
    for arguments in (["init", "-q"], ["add", "-A"], ["commit", "-qm", "Release"]):
        subprocess.run(["git", *identity, *arguments], cwd=repository, check=True)


def served_after_upgrade(repository, old, new, names):
    """Return the functions whose memory is still served once `new` has replaced `old`."""
    repository.mkdir()
    commit_release(repository, old)
    notes = [
        {"body": f"Note {number} is about {name}.", "anchors": [f"{path}::{name}"]}
        for number, (path, name) in enumerate(names)
    ]
    memory = Memory(repository)
    ids = [saved.id for saved in memory.remember_many(notes)]
    commit_release(repository, new)
    listing = memory.list()
    served = {item.id for item in listing.results}
    if len(served) + len(listing.withheld) != len(names):
        sys.exit("Some memories were neither served nor withheld.")
    return {name for name, id in zip(names, ids, strict=True) if id in served}


def own_name(key):
    return key[1].rpartition(".")[2]


def measure(release, folder):
    package, *versions = release.split(":")
    old, new = (download(package, version, folder / version) for version in versions)
    before, after = functions(old), functions(new)
    arrivals = [(own_name(key), trees) for key, trees in after.items() if key not in before]
    unchanged = {key for key, trees in before.items() if after.get(key) == trees}
    # A function that moved intact, to another file or class, has not changed either.
    gone = before.keys() - after.keys()
    unchanged |= {key for key in gone if (own_name(key), before[key]) in arrivals}
    served = served_after_upgrade(folder / "repository", old, new, list(before))
    for path, name in sorted(served ^ unchanged):
        print(f"  wrongly {'served' if (path, name) in served else 'withheld'}: {path}::{name}")
    return Counter(
        changed=len(before) - len(unchanged),
        stale=len(served - unchanged),
        unchanged=len(unchanged),
        kept=len(served & unchanged),
        kept_by_file=sum(old[path] == new.get(path) for path, _ in unchanged),
    )


def report(label, counts):
    kept, by_file = (counts[key] / max(counts["unchanged"], 1) for key in ("kept", "kept_by_file"))
    print(
        f"{label:<26}{counts['changed']:>8}{counts['stale']:>8}"
        f"{counts['unchanged']:>11}{kept:>8.1%}{by_file:>17.1%}"
    )
    return not counts["stale"] and kept >= TARGET


def main():
    print(f"{'':<26}{'changed':>8}{'served':>8}{'unchanged':>11}{'served':>8}  whole-file rule")
    total, passes = Counter(), []
    for release in sys.argv[1:] or RELEASES:
        with tempfile.TemporaryDirectory() as scratch:
            os.environ["PUMICE_HOME"] = str(Path(scratch, "home"))
            counts = measure(release, Path(scratch))
        passes.append(report(release, counts))
        total += counts
    report("all", total)
    return 0 if all(passes) else 1


if __name__ == "__main__":
    sys.exit(main())
