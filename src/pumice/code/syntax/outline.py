"""The symbols of one source text."""

from functools import cache, cached_property
from importlib import import_module

import tree_sitter

from pumice.code.anchors import fingerprint_of
from pumice.code.syntax.definitions import Definition, find_definitions, last_name
from pumice.code.syntax.language import END, Language
from pumice.code.syntax.recovery import Recovery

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


class Outline:
    """A parsed file. Symbols are named by their scopes, as in `Class.method`."""

    def __init__(self, language: str, source: bytes) -> None:
        self._language, self._parser = _load(language)
        self._source = source
        self._root = self._parser.parse(source).root_node
        if self._root.has_error and (repaired := self._language.repaired(source)) != source:
            root = self._parser.parse(repaired).root_node
            if not root.has_error:
                self._source, self._root = repaired, root
        self._searches = 0

    def fingerprint(self, symbol: str) -> str:
        """Return the fingerprint of all the symbol's definitions, or "" if it has none."""
        forms = [d.raw or self._language.canonical(d.parts) for d in self._definitions(symbol)]
        if not self._language.order_matters:
            forms.sort()
        return fingerprint_of(END.join(forms)) if forms else ""

    def rows(self, symbol: str) -> list[int]:
        """Return the numbers, from 0, of the lines that define the symbol."""
        return sorted({row for found in self._definitions(symbol) for row in found.rows})

    def fitting(self, name: str) -> list[str]:
        """Return the symbol of that name, or else those that end with it."""
        symbols = dict.fromkeys(found.symbol for found in self._ending_like(name))
        return [name] if name in symbols else [s for s in symbols if s.endswith(f".{name}")]

    def nearest(self, name: str, limit: int) -> list[str]:
        """Return the symbols that are spelled most like the name."""
        from difflib import SequenceMatcher

        def likeness(symbol: str) -> float:
            pairs = ((symbol, name), (last_name(symbol), last_name(name)))
            return sum(SequenceMatcher(None, a.lower(), b.lower()).ratio() for a, b in pairs)

        symbols = dict.fromkeys(found.symbol for group in self._all.values() for found in group)
        return sorted(symbols, key=likeness, reverse=True)[:limit]

    def _definitions(self, symbol: str) -> list[Definition]:
        return [found for found in self._ending_like(symbol) if found.symbol == symbol]

    def _ending_like(self, name: str) -> list[Definition]:
        name = last_name(name)
        if not name or name.encode() not in self._source:
            return []
        if self._root.has_error:
            return self._recovery.definitions(name)
        self._searches += 1
        if self._searches > _MAX_SEARCHES:
            return self._all.get(name, [])
        return list(find_definitions(self._language, self._root, self._source, name))

    @cached_property
    def _recovery(self) -> Recovery:
        return Recovery(self._language, self._parser, self._source, self._root)

    @cached_property
    def _all(self) -> dict[str, list[Definition]]:
        groups: dict[str, list[Definition]] = {}
        for found in find_definitions(self._language, self._root, self._source):
            groups.setdefault(last_name(found.symbol), []).append(found)
        return groups


@cache
def _load(name: str) -> tuple[Language, tree_sitter.Parser]:
    module, class_name = _CLASSES[name]
    language: Language = getattr(import_module(f"pumice.code.syntax.{module}"), class_name)()
    return language, tree_sitter.Parser(tree_sitter.Language(language.grammar()))
