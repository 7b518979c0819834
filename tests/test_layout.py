"""Rules of the source tree that the import contracts cannot state."""

import ast
from collections import Counter
from pathlib import Path

import pumice

SOURCE = Path(pumice.__file__).parent
TEXTS = {path: path.read_text(encoding="utf-8") for path in SOURCE.rglob("*.py")}


def test_no_public_class_name_has_two_meanings():
    nodes = (node for text in TEXTS.values() for node in ast.parse(text).body)
    names = Counter(node.name for node in nodes if isinstance(node, ast.ClassDef))

    assert [name for name, count in names.items() if count > 1 and name[0] != "_"] == []


def test_no_package_outgrows_what_one_reader_can_hold():
    sizes = Counter()
    for path, text in TEXTS.items():
        sizes[path.relative_to(SOURCE).parts[0]] += text.count("\n")

    assert {package: size for package, size in sizes.items() if size > 5500} == {}
