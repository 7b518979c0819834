"""A file sync service at its worst: late, out of order, repeating itself, cutting files short."""

from typing import NamedTuple

CONFLICT_NAMES = (
    "{}.sync-conflict-20270102-{:06}-ABCDEFG.md",
    "{} (Conflicted copy laptop 202701{:06}).md",
    "{}-DESKTOP-{}.md",
    "{} {}.md",
)


class Change(NamedTuple):
    """One save of a path, or with no data its deletion."""

    serial: int
    path: str
    data: bytes | None
    follows: frozenset[int]


class Replica:
    """One machine's copy of the vault."""

    def __init__(self, folder):
        self.folder = folder
        self.files = {}
        self.partial = {}
        """Maps each path that is cut short to the whole file."""
        self.changes = {}
        self.incoming = []
        folder.mkdir(parents=True)

    def whole_files(self):
        return {path: data for path, data in self.files.items() if path not in self.partial}

    def put(self, path, data):
        file = self.folder / path
        self.partial.pop(path, None)
        if data is None:
            self.files.pop(path, None)
            file.unlink(missing_ok=True)
        else:
            self.files[path] = data
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_bytes(data)


class SyncService:
    """Of two saves that did not know of each other, the earlier becomes a conflict copy."""

    def __init__(self, random, replicas):
        self._random = random
        self._replicas = replicas
        self._serial = 0
        self._copied = set()

    def save(self, replica, path, data):
        """Change a file on one machine, and tell the others some day."""
        self._serial += 1
        known = replica.changes.setdefault(path, set())
        follows = frozenset(serial for c in known for serial in (c.serial, *c.follows))
        change = Change(self._serial, path, data, follows)
        known.add(change)
        replica.put(path, data)
        for other in self._replicas:
            if other is not replica:
                other.incoming.append(change)

    def scan(self, replica, may_go):
        """Pick up the files that a program added or was free to delete. It must change no other."""
        found = {
            file.relative_to(replica.folder).as_posix(): file.read_bytes()
            for file in sorted(replica.folder.rglob("*.md"))
        }
        for path in sorted(replica.files.keys() - found.keys()):
            if may_go(replica.partial.get(path, replica.files[path])):
                self.save(replica, path, None)
        assert replica.files.items() <= found.items(), "a note was overwritten or deleted"
        added = {path: data for path, data in found.items() if path not in replica.files}
        for path, data in added.items():
            self.save(replica, path, data)
        return added.values()

    def copy_as_conflict(self, replica, path, data):
        name = self._random.choice(CONFLICT_NAMES)
        self.save(replica, name.format(path.removesuffix(".md"), self._serial + 2), data)

    def deliver_some(self, replica):
        """Bring any of the waiting changes in any order, some twice and some only in part."""
        random = self._random
        share = random.choice((0.4, 0.7, 1))
        for change in random.sample(replica.incoming, len(replica.incoming)):
            if random.random() > share:
                continue
            # Nothing can tell the start of a typed note from a shorter note.
            if change.data and change.data.startswith(b"---") and random.random() < 0.12:
                self._deliver_part(replica, change)
                continue
            self._deliver(replica, change)
            if random.random() < 0.85:
                replica.incoming.remove(change)

    def evict(self, replica, path):
        """Take a file off one machine's disk, to fetch it again some day."""
        replica.put(path, None)
        replica.incoming.append(_latest(replica.changes[path])[0])

    def finish(self):
        while waiting := [replica for replica in self._replicas if replica.incoming]:
            for replica in waiting:
                self._deliver(replica, replica.incoming.pop())

    def _deliver_part(self, replica, change):
        if _latest({*replica.changes.get(change.path, ()), change})[0] == change:
            length = self._random.randrange(self._random.choice((16, len(change.data))))
            replica.put(change.path, change.data[:length])
            replica.partial[change.path] = change.data

    def _deliver(self, replica, change):
        known = replica.changes.setdefault(change.path, set())
        known.add(change)
        winner, *losers = _latest(known)
        replica.put(change.path, winner.data)
        for loser in losers:
            if loser.data not in (None, winner.data) and loser not in self._copied:
                self._copied.add(loser)
                self.copy_as_conflict(replica, loser.path, loser.data)


def _latest(changes):
    """Return the changes that no other follows, the winner first. A save beats a deletion."""
    followed = {serial for change in changes for serial in change.follows}
    latest = (change for change in changes if change.serial not in followed)
    return sorted(latest, key=lambda change: (change.data is None, -change.serial))
