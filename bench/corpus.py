"""Real code and prose that nothing was tuned to, and that every machine has: Python's library."""

import ast
import re
import sysconfig
from collections import Counter
from functools import cache
from pathlib import Path
from typing import NamedTuple

LIBRARY = Path(sysconfig.get_path("stdlib"))
_LEFT_OUT = {"site-packages", "test", "tests", "idle_test", "lib2to3", "encodings"}
_SENTENCE = re.compile(r"(?<=\. )[A-Z][a-z]+(?:,? [A-Za-z]+){6,30}\.")


class Corpus(NamedTuple):
    anchors: list[str]
    """One for each function, file by file."""
    sentences: list[str]
    """Those of the docstrings."""


@cache
def corpus():
    anchors, sentences = [], set()
    for file in sorted(LIBRARY.rglob("*.py")):
        path = file.relative_to(LIBRARY)
        if _LEFT_OUT.isdisjoint(path.parts):
            tree = ast.parse(file.read_bytes())
            names = Counter(_functions(tree))
            anchors += [f"{path.as_posix()}::{name}" for name in names if names[name] == 1]
            sentences.update(_sentences(tree))
    return Corpus(anchors, sorted(sentences))


def _functions(parent, prefix=""):
    for node in parent.body:
        if isinstance(node, ast.FunctionDef):
            yield prefix + node.name
        elif isinstance(node, ast.ClassDef):
            yield from _functions(node, f"{prefix}{node.name}.")


def _sentences(tree):
    for node in ast.walk(tree):
        if isinstance(node, ast.Module | ast.ClassDef | ast.FunctionDef):
            yield from _SENTENCE.findall(" ".join([".", *(ast.get_docstring(node) or "").split()]))
