"""Saving a record that is no part of a memory, such as a handoff, and sharing it."""

from typing import NamedTuple

from pumice.memory.saving import store_locally
from pumice.memory.sharing.delivery import Delivery, is_due
from pumice.memory.sharing.outbox import LOCAL, NOTE, PUBLISHED, Entry
from pumice.memory.workspace import Workspace


class Parcel(NamedTuple):
    id: str
    project: str
    path: str
    """Relative to the root folder."""
    note: bytes


class Placed(NamedTuple):
    path: str
    file: str
    publication: str
    reason: str


def send(space: Workspace, parcel: Parcel, *, share: bool = True) -> Placed:
    """Save the note in the built-in vault, then send it, with whatever else is queued."""
    mount, built_in = space.destination(parcel.project) if share else None, space.built_in
    others = [e for e in space.waiting() if is_due(space, e) and e.id != parcel.id]
    # A repeat must not redirect a waiting note to another connection.
    entry = space.waiting_entry(parcel.id) or (mount and entry_for(parcel, mount.id))
    entries = [entry] if entry else []
    store_locally(space, {f"{built_in.root}/{parcel.path}": parcel.note}, entries)
    delivery = Delivery(space)
    delivery.run([*others, *entries])
    entry = delivery.outcomes.get(parcel.id, entry)
    state, reason = (entry.state, entry.reason) if entry else (LOCAL, "")
    holder = mount if mount and state == PUBLISHED else built_in
    path = f"{holder.root}/{parcel.path}"
    file = holder.store.file(path) or built_in.store.file(f"{built_in.root}/{parcel.path}")
    return Placed(path, str(file), state, reason)


def entry_for(parcel: Parcel, connection: str) -> Entry:
    return Entry(parcel.id, NOTE, parcel.project, "", connection, parcel.path, parcel.note)
