"""`erase` marks: making them, and telling the user's own from anyone else's."""

from collections.abc import Iterator, Sequence
from functools import cached_property

from pumice.files import write_file
from pumice.memory.authorship import Signature, sign
from pumice.memory.history import History, erases
from pumice.memory.mounts import BUILT_IN
from pumice.memory.records import MAX_LISTED_IDS, PERSONAL, Copy, Mark, Record, Revision, digest_of
from pumice.memory.workspace import Workspace


class Erasures:
    """The user's `erase` deletes this machine's copies. Anyone else's only retires the memory."""

    def __init__(self, space: Workspace) -> None:
        self._space = space
        self._file = space.home.state / "erasures.txt"

    def begin(self, histories: Sequence[History]) -> list[Mark]:
        """Return the marks that erase these memories, which this machine will know as its own."""
        marks = [mark for history in histories for mark in self._marks(history)]
        self._made_here.update(mark.id for mark in marks)
        write_file(self._file, "\n".join(sorted(self._made_here)).encode())
        return marks

    def to_purge(self, ref: str) -> list[Copy]:
        """Return the files of a memory that this user erased, here or on another machine."""
        copies = self._space.catalog.copies(ref)
        marks = [(c.vault, m) for c in copies if isinstance(m := c.record, Mark)]
        marks = [(vault, mark) for vault, mark in marks if mark.mark == "erase"]
        proven = [mark for vault, mark in marks if self._is_proven(vault, mark)]
        claimed = [m for vault, m in marks if m not in proven and self._is_claimed(vault, m)]

        def is_erased(record: Record) -> bool:
            own = [*proven, *claimed]
            if not isinstance(record, Revision):
                return any(record.id in mark.revisions for mark in own)
            # No other machine has a local text, so a claim that may be false must not take it.
            own = proven if record.local else own
            # A typed note may have been typed again, so it goes only when it is asked for.
            return not record.typed and any(erases(m.id, m.revisions, record) for m in own)

        return [c for c in copies if not isinstance(c.record, Mark) and is_erased(c.record)]

    def is_own(self, ref: str) -> bool:
        """Tell whether this user has erased a memory or a handoff."""
        copies = self._space.catalog.copies(ref)
        marks = [(c.vault, m) for c in copies if isinstance(m := c.record, Mark)]
        return any(m.mark == "erase" and self._is_proven(vault, m) for vault, m in marks)

    def _marks(self, history: History) -> Iterator[Mark]:
        ids = sorted({*history.heads, *history.knowledge.replaced, *history.unknown_past})
        for start in range(0, len(ids) or 1, MAX_LISTED_IDS):
            mark = self._signature.mark("erase", history)
            mark = mark._replace(revisions=tuple(ids[start : start + MAX_LISTED_IDS]))
            yield mark._replace(user=self._seal(mark))

    def _is_proven(self, vault: str, mark: Mark) -> bool:
        """Tell whether the mark lies where only the user can have put it."""
        # While the user runs a server, teammates write into the built-in vault too.
        if vault == BUILT_IN:
            return mark.id in self._made_here
        return PERSONAL in self._space.mount(vault).projects

    def _is_claimed(self, vault: str, mark: Mark) -> bool:
        """Tell whether the mark is in the user's name, for machines that share no private vault."""
        if vault == BUILT_IN or self._space.second_vault is not None:
            return False
        return bool(mark.user) and mark.user == self._seal(mark)

    def _seal(self, mark: Mark) -> str:
        """Digest the user with what the mark says, so that it is no use on any other mark."""
        user = self._signature.user
        return user and digest_of(user, mark.id, mark.memory, *sorted(mark.revisions))

    @cached_property
    def _signature(self) -> Signature:
        return sign(self._space)

    @cached_property
    def _made_here(self) -> set[str]:
        try:
            return set(self._file.read_text(encoding="ascii").split())
        except (OSError, ValueError):
            return set()
