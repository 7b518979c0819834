"""Check that importing takes time in proportion to the records: `python bench/importing.py`."""

import sys
import tempfile
from pathlib import Path

from harness import PUMICE, Project, guidance

SMALL, LARGE = 1_000, 10_000
TARGET = 1.5


def seconds(size):
    """Return the time of a first import of that many decision records, and of a second."""
    with tempfile.TemporaryDirectory() as scratch:
        project = Project(Path(scratch), 1)
        (records := project.root / "adr").mkdir()
        for n in range(size):
            text = f"# {n}. Rule {n}\n\n## Status\n\nAccepted\n\n## Decision\n\n{guidance(n)}\n"
            (records / f"{n:05}-rule.md").write_text(text, encoding="utf-8")
        return [
            project.time(PUMICE, "import", "adr", ".", "--json", expect=f'"{count}": {size},')
            for count in ("imported", "unchanged")
        ]


def main():
    ratios = []
    for name, small, large in zip(("First", "Second"), seconds(SMALL), seconds(LARGE), strict=True):
        ratios.append(large / LARGE / (small / SMALL))
        print(
            f"{name} import: {SMALL:,} in {small:.1f} s, {LARGE:,} in {large:.1f} s;"
            f" {ratios[-1]:.2f}x for each record (target {TARGET}x)"
        )
    return max(ratios) > TARGET


if __name__ == "__main__":
    sys.exit(main())
