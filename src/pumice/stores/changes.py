"""How an index follows its files: it compares a listing with its own, and reads what differs."""

from collections.abc import Iterator, Mapping
from itertools import batched
from typing import NamedTuple

from pumice.errors import PumiceError, Unavailable
from pumice.stores.port import MAX_NOTE_BYTES, UNSETTLED, NoSuchNote, NoteTooLarge, Stamp, Store

Changes = dict[str, Stamp | None]
"""The files to read again, each with its listed stamp, and None for those that are gone."""

# A remote store keeps what it has fetched ahead in memory.
_READ_AHEAD = 500


class ChangedFile(NamedTuple):
    """A file as it is now."""

    path: str
    stamp: Stamp | None
    """What the index should remember. None says that the file is gone."""
    data: bytes = b""
    error: PumiceError | None = None
    """Why a file that is there could not be read."""


def changes(listing: Mapping[str, Stamp], known: Mapping[str, Stamp]) -> Changes:
    """Return the files that are gone, then the new and changed ones in the order of their paths."""
    # Any difference counts: a sync client can deliver new text with an older time.
    changed = [(p, at) for p, at in listing.items() if at == UNSETTLED or known.get(p) != at]
    return {**dict.fromkeys(path for path in known if path not in listing), **dict(sorted(changed))}


def read_changes(
    store: Store, changed: Mapping[str, Stamp | None], limit: int = MAX_NOTE_BYTES
) -> Iterator[ChangedFile]:
    """Yield each file in order, read only when it is asked for. Raises Unavailable."""
    for batch in in_batches(changed, _READ_AHEAD):
        store.read_ahead([path for path, stamp in batch.items() if stamp is not None])
        for path, stamp in batch.items():
            yield ChangedFile(path, None) if stamp is None else _read(store, path, stamp, limit)


def in_batches(changed: Mapping[str, Stamp | None], size: int) -> Iterator[Changes]:
    return map(dict, batched(list(changed.items()), size, strict=False))


def _read(store: Store, path: str, stamp: Stamp, limit: int) -> ChangedFile:
    try:
        return ChangedFile(path, stamp, store.read(path, limit))
    except NoSuchNote:
        return ChangedFile(path, None)
    except Unavailable:
        raise
    except NoteTooLarge as error:
        return ChangedFile(path, stamp, error=error)
    except PumiceError as error:
        # A file that is locked or forbidden may become readable with no change to its stamp.
        return ChangedFile(path, UNSETTLED, error=error)
