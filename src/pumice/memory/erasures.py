"""`erase` marks: making them, and telling the user's own from anyone else's."""

from collections.abc import Iterator, Sequence
from functools import cached_property

from pumice.records.history import History, erases
from pumice.records.layout import BUILT_IN
from pumice.records.model import MAX_LISTED_IDS, PERSONAL, Copy, Mark, Record, Revision
from pumice.records.reasons import Reason
from pumice.system.files import write_file
from pumice.workspace.authorship import Signature, sign
from pumice.workspace.handoffs import all_filed, erased_ids
from pumice.workspace.workspace import Workspace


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
        copies, own = self._space.index.copies(ref), self._own_marks(ref)

        def is_erased(record: Record) -> bool:
            if not isinstance(record, Revision):
                return any(record.id in mark.revisions for mark in own)
            # A person may have typed the same note again, so only `forget` itself deletes one.
            return not record.typed and any(erases(m.id, m.revisions, record) for m in own)

        return [c for c in copies if not isinstance(c.record, Mark) and is_erased(c.record)]

    def is_own(self, ref: str) -> bool:
        """Tell whether this user has erased a memory or a handoff."""
        return bool(self._own_marks(ref))

    def _own_marks(self, ref: str) -> list[Mark]:
        copies = self._space.index.copies(ref)
        marks = [(c.vault, m) for c in copies if isinstance(m := c.record, Mark)]
        return [m for vault, m in marks if m.mark == "erase" and self._is_proven(vault, m)]

    def _marks(self, history: History) -> Iterator[Mark]:
        ids = sorted({*history.heads, *history.knowledge.replaced, *history.unknown_past})
        for start in range(0, len(ids) or 1, MAX_LISTED_IDS):
            mark = self._signature.mark("erase", history)
            yield mark._replace(revisions=tuple(ids[start : start + MAX_LISTED_IDS]))

    def _is_proven(self, vault: str, mark: Mark) -> bool:
        """Tell whether the mark lies where only the user can write. Anyone can copy a name."""
        # While the user runs a server, teammates write into the built-in vault too.
        if vault == BUILT_IN:
            return mark.id in self._made_here
        mount, own = self._space.mount(vault), self._space.destination(PERSONAL)
        # The user's own vault may be mounted a second time, as the project's connection.
        return own is not None and (mount.label, mount.root) == (own.label, own.root)

    @cached_property
    def _signature(self) -> Signature:
        return sign(self._space)

    @cached_property
    def _made_here(self) -> set[str]:
        try:
            return set(self._file.read_text(encoding="ascii").split())
        except OSError, ValueError:
            return set()


def left_behind(space: Workspace) -> list[str]:
    """Return the memories and handoffs that an `erase` has ended, but whose text is in reach."""
    verdicts = filter(None, map(space.verdict, space.index.find("state", "erased")))
    left = {
        verdict.history.memory
        for verdict in verdicts
        if verdict.reason == Reason.RETIRED
        and all(verdict.history.erasers(r.id, r.replaces) for r, _ in verdict.versions)
    }
    if erased := erased_ids(space):
        left |= erased & {found.note.id for found in all_filed(space, with_erased=True)}
    return sorted(left)
