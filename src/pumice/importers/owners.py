"""Which project an imported session belongs to, given that its source knows only names."""

from collections.abc import Sequence

from pumice.code.project import Projects, key_of
from pumice.memory.pages.project_pages import name_of
from pumice.memory.workspace import Workspace

_MAX_NAMED = 10


class Owners:
    """The projects that this machine has seen, by name. The caller's own wins over a namesake."""

    def __init__(self, space: Workspace) -> None:
        self._keys: dict[str, set[str]] = {}
        for ids in Projects(space.home.state).folders().values():
            self._keys.setdefault(name_of(key_of(ids[0])), set()).add(key_of(ids[0]))
        self._keys |= {name_of(key): {space.project.key} for key in space.project.keys}
        self._unknown: set[str] = set()

    def key(self, names: Sequence[str]) -> str:
        """Return the key of the first name that is known here, or "" if there are no names.

        Any other name gets a key that no checkout has, which keeps its session from every agent.
        """
        keys = [key_of(name) for name in names if name]
        for key in keys:
            if len(known := self._keys.get(name_of(key), ())) == 1:
                return min(known)
        self._unknown.update(map(name_of, keys[:1]))
        return next(iter(keys), "")

    def diagnostics(self) -> list[str]:
        if not self._unknown:
            return []
        names, more = sorted(self._unknown)[:_MAX_NAMED], len(self._unknown) > _MAX_NAMED
        return [
            f"No checkout here goes by {', '.join(names)}{' and others' * more}, so no agent sees"
            " those sessions yet. Import again from the project's checkout."
        ]
