"""One note or section, with the notes that it links to and that link to it."""

import re
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from pumice.errors import InvalidInput, NotFound
from pumice.notes.links import link_targets, note_name, resolve_link
from pumice.notes.sections import find_section, sections
from pumice.search.memories import VisibleNote
from pumice.search.reach import Place, Reach
from pumice.search.results import NoteText

MAX_LISTED = 50


def read(reach: Reach, path: str, section: str, offset: int, budget: int) -> NoteText:
    """Return up to `budget` bytes of a note's visible text, from the character at `offset` on."""
    name, heading = path, ""
    shown = _open(reach, name)
    if shown is None:
        # It may be written as a link.
        name, _, heading = path.strip("![]").partition("|")[0].partition("#")
        shown = _open(reach, name)
    if shown is None:
        # One answer for all causes, so that it tells nothing about what is out of reach.
        raise NotFound(
            f"There is no note {path[:200]} in reach",
            hint="Use a path that search returned. Other folders need the setting search.include,"
            " and withheld memories are shown by review.",
        )
    outline, text = sections(shown.body), shown.body
    if heading := section or heading:
        _, heading, start, end = find_section(outline, heading)
        text = text[start:end]
    text = text.strip("\n")
    part = _part(text, offset, budget)
    links = filter(None, (_resolve(reach, target, shown.path) for target in link_targets(text)))
    lists = {
        "sections": (section.name for section in outline),
        "links": iter(dict.fromkeys(link for link in links if link != shown.path)),
        "backlinks": _backlinks(reach, shown.path),
    }
    listed = {kind: list(islice(items, MAX_LISTED)) for kind, items in lists.items()}
    cut = [kind for kind, rest in lists.items() if next(rest, None)]
    return NoteText(
        path=shown.path,
        title=shown.title,
        section=heading,
        text=part,
        next_offset=offset + len(part) if offset + len(part) < len(text) else None,
        **listed,
        file=shown.file,
        learned=shown.learned,
        diagnostics=[f"Only the first {MAX_LISTED} {kind} are listed." for kind in cut],
    )


def _part(text: str, offset: int, budget: int) -> str:
    if not 0 <= offset <= len(text):
        raise InvalidInput(f"There is no offset {offset}", hint=f"Give 0 to {len(text)}.")
    if budget < 4:
        raise InvalidInput(f"A budget of {budget} bytes is too small", hint="Give 4 or more.")
    part = text[offset : offset + budget].encode()[:budget].decode(errors="ignore")
    if offset + len(part) == len(text):
        return part
    return part[: part.rfind("\n", len(part) // 2) + 1] or part


def _open(reach: Reach, name: str) -> VisibleNote | None:
    """Return the note at a path, absolute or not, or the one that a link so written opens."""
    for spelling in _spellings(reach, name):
        if memory := reach.memories.at(spelling):
            return memory
        for place, path in _locations(reach, _resolve(reach, spelling, "") or spelling):
            if shown := reach.memories.at(path) or reach.note(place, path):
                return shown
    # A result names its memory's id beside its path.
    paths = reach.memories.named(name) if name.isalnum() else []
    return reach.memories.at(paths[0]) if paths else None


def _spellings(reach: Reach, name: str) -> Iterator[str]:
    # No file name holds other surrogates than those that stand for undecodable bytes.
    if re.search("[\ud800-\udc7f\udd00-\udfff]", name):
        return
    yield name
    if Path(name).is_absolute():
        for place in reach.places:
            top = place.notes.folders.store.file("")
            if top and Path(name).is_relative_to(top):
                yield place.prefix + Path(name).relative_to(top).as_posix()
    elif "\\" in name:
        yield name.replace("\\", "/")


def _locations(reach: Reach, path: str) -> Iterator[tuple[Place, str]]:
    for place in reach.places:
        if path.startswith(place.prefix):
            yield place, path.removeprefix(place.prefix)


def _resolve(reach: Reach, target: str, source: str) -> str | None:
    """Return the note in reach that a link opens, looking first in the source's own folder tree."""
    for place in sorted(reach.places, key=lambda place: not _holds(place, source)):
        named = place.notes.rows.named(note_name(target))
        candidates = [path for path, card in named if reach.admits(place, card)]
        candidates += reach.memories.named(target) if place.mount else []
        inner = target.removeprefix(place.prefix)
        if found := resolve_link(inner, source.removeprefix(place.prefix), candidates):
            return place.prefix + found
    return None


def _holds(place: Place, path: str) -> bool:
    inside = path.startswith(place.prefix)
    return inside and place.notes.rows.card(path.removeprefix(place.prefix)) is not None


def _backlinks(reach: Reach, path: str) -> Iterator[str]:
    name, included = note_name(path), {path}
    for place in reach.places:
        for source, _ in place.notes.rows.linking_to(name):
            shown = reach.note(place, source)
            if shown and shown.path not in included:
                targets = (t for t in link_targets(shown.body) if note_name(t) == name)
                if any(_resolve(reach, target, shown.path) == path for target in targets):
                    included.add(shown.path)
                    yield shown.path
