"""Changed files as batches of entries. Many are read by a second process, beside the indexing."""

import os
import sys
from collections.abc import Generator, Iterator, Mapping
from contextlib import suppress
from hashlib import sha256
lazy import pickle
lazy from subprocess import DEVNULL, PIPE, Popen

from pumice.notes.links import linked_names
from pumice.notes.names import original_name
from pumice.search.index_rows import IndexedFile
from pumice.search.indexed_folders import IndexedFolders
from pumice.search.note import Card, read_note
from pumice.stores.changes import ChangedFile, Changes, read_changes
from pumice.stores.folder import FolderStore
from pumice.stores.port import NoteTooLarge

Batch = dict[str, IndexedFile | None]

# Batches grow, so that the indexing starts early and later pays few commits.
_FIRST_BATCH, _LARGEST_BATCH = 250, 2000
_BATCH_CHARACTERS = 8_000_000
# Parsing beside the indexing takes over a quarter off the first index of a large vault.
_WORTH_A_PROCESS = 1000


def batches(
    folders: IndexedFolders, changed: Changes, indexed: Mapping[str, bytes]
) -> Generator[Batch]:
    """Yield an entry for each change, or None for a file that is gone. `indexed` has digests."""
    done: set[str] = set()
    if len(changed) >= _WORTH_A_PROCESS and isinstance(folders.store, FolderStore):
        for batch in _from_another_process(folders, changed, indexed):
            done.update(batch)
            yield batch
    rest = {path: stamp for path, stamp in changed.items() if path not in done}
    yield from _read_in_batches(folders, rest, indexed)


def digest(data: bytes) -> bytes:
    return sha256(data).digest()[:16]


def _from_another_process(
    folders: IndexedFolders, changed: Changes, indexed: Mapping[str, bytes]
) -> Iterator[Batch]:
    """Yield as many batches as the process delivers, which is none if it cannot be started."""
    # In an application that embeds Python, the executable is that application.
    if os.cpu_count() == 1 or not os.path.basename(sys.executable).lower().startswith("python"):
        return
    command = [sys.executable, "-P", "-c", f"from {__name__} import serve; serve()"]
    with (
        suppress(OSError, EOFError, pickle.UnpicklingError),
        Popen(command, stdin=PIPE, stdout=PIPE, stderr=DEVNULL) as process,
    ):
        try:
            assert process.stdin and process.stdout
            with process.stdin:
                pickle.dump((folders, changed, indexed), process.stdin)
            while True:
                yield pickle.load(process.stdout)
        finally:
            process.kill()


def serve() -> None:
    """Be the second process. A full pipe keeps it one batch ahead, and a closed one ends it."""
    for batch in _read_in_batches(*pickle.load(sys.stdin.buffer)):
        sys.stdout.buffer.write(pickle.dumps(batch))
        sys.stdout.buffer.flush()


def _read_in_batches(
    folders: IndexedFolders, changed: Changes, indexed: Mapping[str, bytes]
) -> Iterator[Batch]:
    batch: Batch = {}
    size, characters = _FIRST_BATCH, 0
    for file in read_changes(folders.store, changed):
        entry = batch[file.path] = _entry(folders, file, indexed[file.path])
        characters += len(entry.document.body) if entry and entry.document else 0
        if len(batch) >= size or characters >= _BATCH_CHARACTERS:
            yield batch
            batch, size, characters = {}, min(size * 3 // 2, _LARGEST_BATCH), 0
    if batch:
        yield batch


def _entry(folders: IndexedFolders, file: ChangedFile, known_digest: bytes) -> IndexedFile | None:
    path, stamp, data, error = file
    if stamp is None:
        return None
    if isinstance(error, NoteTooLarge):
        return IndexedFile(stamp, card=Card(problem="It is over the limit of 10 MiB"))
    if error:
        cause = error.message.rpartition(": ")[2].encode("utf-8", "replace").decode()
        return IndexedFile(stamp, card=Card(problem=f"It cannot be read ({cause})"))
    if (content := digest(data)) == known_digest:
        return IndexedFile(stamp, content, only_touched=True)
    if (note := read_note(path, data, in_root=folders.in_root(path))) is None:
        return IndexedFile(stamp, content)
    card, document = note
    if original_name(path) != path:
        card = card._replace(problem="It is a conflict copy: merge it into the original")
    return IndexedFile(stamp, content, card, document, frozenset(linked_names(document.body)))
