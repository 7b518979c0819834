"""The symbols of one source text."""

from functools import cache, cached_property
from importlib import import_module
lazy from difflib import SequenceMatcher

from pumice.code.anchors import fingerprint_of
from pumice.code.budget import Budget
from pumice.code.syntax.definitions import Definition, find_definitions, last_name
from pumice.code.syntax.language import END, Language
from pumice.code.syntax.parsing import parse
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
    """A parsed file. Symbols are named by their scopes, as in `Class.method`.

    Making one, and each question put to it, may raise TooIntricate.
    """

    def __init__(self, language: str, source: bytes) -> None:
        self._language = _load(language)
        self._parsed = parse(self._language, source, Budget())
        self._searches = 0

    def symbols(self) -> list[str]:
        """Return the name of every symbol."""
        return list(dict.fromkeys(found.symbol for group in self._all.values() for found in group))

    def fingerprint(self, symbol: str) -> str:
        """Return the fingerprint of all the symbol's definitions, or "" if it has none."""
        definitions, budget = self._definitions(symbol), Budget()
        forms = [d.raw or self._language.canonical(d.parts, budget) for d in definitions]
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

        def likeness(symbol: str) -> float:
            budget.step()
            pairs = ((symbol, name), (last_name(symbol), last_name(name)))
            return sum(SequenceMatcher(None, a.lower(), b.lower()).ratio() for a, b in pairs)

        symbols, budget = self.symbols(), Budget()
        return sorted(symbols, key=likeness, reverse=True)[:limit]

    def _definitions(self, symbol: str) -> list[Definition]:
        return [found for found in self._ending_like(symbol) if found.symbol == symbol]

    def _ending_like(self, name: str) -> list[Definition]:
        name = last_name(name)
        if not name or name.encode() not in self._parsed.source:
            return []
        if self._parsed.root.has_error:
            return self._recovery.definitions(name, Budget())
        self._searches += 1
        if self._searches > _MAX_SEARCHES:
            return self._all.get(name, [])
        return list(find_definitions(self._language, self._parsed, Budget(), name))

    @cached_property
    def _recovery(self) -> Recovery:
        return Recovery(self._language, self._parsed)

    @cached_property
    def _all(self) -> dict[str, list[Definition]]:
        groups: dict[str, list[Definition]] = {}
        for found in find_definitions(self._language, self._parsed, Budget()):
            groups.setdefault(last_name(found.symbol), []).append(found)
        return groups


@cache
def _load(name: str) -> Language:
    module, class_name = _CLASSES[name]
    language: Language = getattr(import_module(f"pumice.code.syntax.{module}"), class_name)()
    return language
