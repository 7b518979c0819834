"""The symbols of one source text."""

from collections.abc import Iterator
from functools import cache, cached_property
from importlib import import_module
from typing import NamedTuple

import tree_sitter
from tree_sitter import Node

from pumice.code.anchors import fingerprint_of
from pumice.code.syntax.language import END, Language

_CLASSES = {
    "python": ("python", "Python"),
    "javascript": ("javascript", "JavaScript"),
    "typescript": ("javascript", "TypeScript"),
    "tsx": ("javascript", "Tsx"),
    "go": ("go", "Go"),
    "rust": ("rust", "Rust"),
    "java": ("java", "Java"),
}
# After this many searches for single names, one walk of the whole tree is the cheaper way.
_MAX_SEARCHES = 16


class Definition(NamedTuple):
    """One place where a symbol is defined."""

    symbol: str
    parts: list[Node]


class Outline:
    """A parsed file. Symbols are named by their scopes, as in `Class.method`."""

    def __init__(self, language: str, source: bytes) -> None:
        self._language, self._parser = _load(language)
        self._source = source
        self._root = self._parser.parse(source).root_node
        self._searches = 0

    def fingerprint(self, symbol: str) -> str:
        """Return the fingerprint of all the symbol's definitions, or "" if it has none."""
        forms = [self._language.canonical(found.parts) for found in self._definitions(symbol)]
        if not self._language.order_matters:
            forms.sort()
        return fingerprint_of(END.join(forms)) if forms else ""

    def rows(self, symbol: str) -> list[int]:
        """Return the numbers, from 0, of the lines that define the symbol."""
        parts = (part for found in self._definitions(symbol) for part in found.parts)
        return sorted({r for p in parts for r in range(p.start_point[0], p.end_point[0] + 1)})

    def fitting(self, name: str) -> list[str]:
        """Return the symbol of that name, or else those that end with it."""
        symbols = dict.fromkeys(found.symbol for found in self._ending_like(name))
        return [name] if name in symbols else [s for s in symbols if s.endswith(f".{name}")]

    def nearest(self, name: str, limit: int) -> list[str]:
        """Return the symbols that are spelled most like the name."""
        from difflib import SequenceMatcher

        def likeness(symbol: str) -> float:
            pairs = ((symbol, name), (_last(symbol), _last(name)))
            return sum(SequenceMatcher(None, a.lower(), b.lower()).ratio() for a, b in pairs)

        symbols = dict.fromkeys(found.symbol for group in self._all.values() for found in group)
        return sorted(symbols, key=likeness, reverse=True)[:limit]

    def _definitions(self, symbol: str) -> list[Definition]:
        return [found for found in self._ending_like(symbol) if found.symbol == symbol]

    def _ending_like(self, name: str) -> list[Definition]:
        self._searches += 1
        if self._searches > _MAX_SEARCHES:
            return self._all.get(_last(name), [])
        return list(_walk(self._language, self._root, self._source, _last(name).encode()))

    @cached_property
    def _all(self) -> dict[str, list[Definition]]:
        groups: dict[str, list[Definition]] = {}
        for found in _walk(self._language, self._root, self._source, b""):
            groups.setdefault(_last(found.symbol), []).append(found)
        return groups


def _walk(language: Language, root: Node, source: bytes, word: bytes) -> Iterator[Definition]:
    """Yield definitions in source order, skipping every subtree that lacks the word."""
    pending = [(root, "", False)]
    while pending:
        node, scope, local = pending.pop()
        declared = language.declared(node, local=local, scoped=bool(scope))
        if declared and declared.names:
            if declared.parts:
                for name in dict.fromkeys(declared.names):
                    yield Definition(scope + name, declared.parts)
            scope += f"{declared.names[0]}."
        local = language.is_local(node, local)
        pending += [
            (child, scope, local)
            for child in reversed(node.named_children)
            if source.find(word, child.start_byte, child.end_byte) >= 0
        ]


@cache
def _load(name: str) -> tuple[Language, tree_sitter.Parser]:
    module, class_name = _CLASSES[name]
    language: Language = getattr(import_module(f"pumice.code.syntax.{module}"), class_name)()
    return language, tree_sitter.Parser(tree_sitter.Language(language.grammar()))


def _last(symbol: str) -> str:
    return symbol.rpartition(".")[2]
