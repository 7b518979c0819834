"""The symbols of one source text."""

from collections.abc import Iterator
from contextlib import suppress
from functools import cache, cached_property, partial
from importlib import import_module
lazy from difflib import SequenceMatcher

from pumice.syntax.budget import Budget, TooIntricate
from pumice.syntax.context import alias_target, conditions
from pumice.syntax.definitions import Definition, find_definitions, last_name
from pumice.syntax.fingerprints import SCHEME, STRICTER_SCHEME, fingerprint_of
from pumice.syntax.language import END, Language, Piece
from pumice.syntax.parsing import parse
from pumice.syntax.recovery import Finder, Recovery
from pumice.syntax.writes import find_writes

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
_MAX_ALIASES = 16
_STEPS_PER_COMPARISON = 10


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
        if self._all is None:
            raise TooIntricate
        return list(dict.fromkeys(found.symbol for group in self._all.values() for found in group))

    def fingerprint(self, symbol: str, scheme: str = STRICTER_SCHEME) -> str:
        """Return the symbol's fingerprint, or "" if it is not defined.

        `s1:` covers its definitions. `s2:` adds the code elsewhere that decides what it is.
        """
        definitions, budget = self._definitions(symbol), Budget()
        forms = [d.raw or self._language.canonical(d.parts, budget) for d in definitions]
        if not self._language.order_matters:
            forms.sort()
        if not forms or scheme == SCHEME:
            return fingerprint_of(END.join(forms)) if forms else ""
        forms += [self._language.canonical(c, budget) for c in self._context(symbol, budget) if c]
        return fingerprint_of(END.join(forms)).replace(SCHEME, STRICTER_SCHEME)

    def rows(self, symbol: str) -> list[int]:
        """Return the numbers, from 0, of the lines that define the symbol."""
        return sorted({row for found in self._definitions(symbol) for row in found.rows})

    def covered_rows(self, symbol: str) -> list[int]:
        """Add the lines of the other code that the symbol's fingerprint covers."""
        rows = set(self.rows(symbol))
        for pieces in self._context(symbol, Budget()):
            rows.update(Definition(symbol, [p for p in pieces if not isinstance(p, bytes)]).rows)
        return sorted(rows)

    def fitting(self, name: str) -> list[str]:
        """Return the symbol of that name, or else those that end with it."""
        symbols = dict.fromkeys(found.symbol for found in self._ending_like(name))
        return [name] if name in symbols else [s for s in symbols if s.endswith(f".{name}")]

    def nearest(self, name: str, limit: int) -> list[str]:
        """Return the symbols that are spelled most like the name."""

        def likeness(symbol: str) -> float:
            budget.step(_STEPS_PER_COMPARISON)
            pairs = ((symbol, name), (last_name(symbol), last_name(name)))
            return sum(SequenceMatcher(None, a.lower(), b.lower()).ratio() for a, b in pairs)

        symbols, budget = self.symbols(), Budget()
        return sorted(symbols, key=likeness, reverse=True)[:limit]

    def _context(self, symbol: str, budget: Budget) -> Iterator[list[Piece]]:
        """Yield the code besides its definitions that decides what a symbol is."""
        symbols = [symbol]
        for name in symbols:
            definitions = self._definitions(name)
            for n, found in enumerate([*definitions, *self._writes(name, definitions, budget)]):
                if name != symbol or n >= len(definitions):
                    yield [found.raw] if found.raw else [*found.parts]
                if not found.raw:
                    yield conditions(found.parts[-1], budget)
                    yield [*self._language.implied_by(found.parts[-1])]
                    meant = [other for other in self._aliased(found) if other not in symbols]
                    symbols += meant[: _MAX_ALIASES - len(symbols)]

    def _writes(
        self, symbol: str, definitions: list[Definition], budget: Budget
    ) -> list[Definition]:
        # An assignment such as `exports.a = 1` is a definition already.
        own = {found.parts[-1].start_point for found in definitions}
        find: Finder = partial(find_writes, self._language, budget=budget, symbol=symbol)
        if self._parsed.root.has_error:
            writes = self._recovery.definitions(last_name(symbol), find, budget)
        else:
            writes = list(find(self._parsed))
        return [write for write in writes if definitions and write.parts[0].start_point not in own]

    def _aliased(self, alias: Definition) -> list[str]:
        """Return the symbols of this file that a definition may be just another name for."""
        target = alias_target(alias)
        named = sorted({found.symbol for found in self._ending_like(target)} - {alias.symbol})
        scopes = alias.symbol.split(".")
        for length in reversed(range(len(scopes))):
            if (exact := ".".join([*scopes[:length], target])) in named:
                return [exact]
        # `slice.actions.add` may be any `add` here, but `os.path.join` is none of ours.
        return named if "." in target and self._ending_like(target.partition(".")[0]) else []

    def _definitions(self, symbol: str) -> list[Definition]:
        return [found for found in self._ending_like(symbol) if found.symbol == symbol]

    def _ending_like(self, name: str) -> list[Definition]:
        name = last_name(name)
        if not name or name.encode() not in self._parsed.source:
            return []
        budget = Budget()
        find: Finder = partial(find_definitions, self._language, budget=budget, name=name)
        if self._parsed.root.has_error:
            return self._recovery.definitions(name, find, budget)
        self._searches += 1
        if self._searches > _MAX_SEARCHES and self._all is not None:
            return self._all.get(name, [])
        return list(find(self._parsed))

    @cached_property
    def _recovery(self) -> Recovery:
        return Recovery(self._language, self._parsed)

    @cached_property
    def _all(self) -> dict[str, list[Definition]] | None:
        groups: dict[str, list[Definition]] = {}
        with suppress(TooIntricate):
            for found in find_definitions(self._language, self._parsed, Budget()):
                groups.setdefault(last_name(found.symbol), []).append(found)
            return groups
        return None


@cache
def _load(name: str) -> Language:
    module, class_name = _CLASSES[name]
    language: Language = getattr(import_module(f"pumice.syntax.{module}"), class_name)()
    return language
