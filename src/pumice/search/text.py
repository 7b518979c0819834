"""Search results and notes as the text that a model reads."""

from pumice.privacy.fence import fence
from pumice.records.model import LEARNED_LABEL, REPOSITORY_LABEL
from pumice.search.results import Found, NoteText, SearchResult
from pumice.stores.repository import FOLDER

_MAX_DIAGNOSTICS = 4


def abridged(found: Found) -> Found:
    """Cut the diagnostics short, as a large vault has the same ones at every search."""
    if len(found.diagnostics) <= _MAX_DIAGNOSTICS:
        return found
    more = "There are more of these, which `pumice search --json` lists."
    return found._replace(diagnostics=[*found.diagnostics[: _MAX_DIAGNOSTICS - 1], more])


def found_text(found: Found) -> str:
    notices = (f"Diagnostic: {line}" for line in abridged(found).diagnostics)
    items = [*map(result_text, found.results), *notices]
    return fence(items, footer="" if found.results else "No note matches.").text


def result_text(result: SearchResult) -> str:
    memory = f" (memory {result.memory})" if result.memory else ""
    lines = [f"{result.path}{memory}{_label(result)}", result.title, result.excerpt]
    if result.signals:
        signals = ", ".join(f"{name} {value:.2f}" for name, value in result.signals.items())
        lines.append(f"(score {result.score:.2f}: {signals})")
    return "\n".join(filter(None, lines))


def reading_text(reading: NoteText) -> str:
    heading = reading.path + _label(reading)
    return fence([heading, reading.text, *surroundings(reading), *reading.diagnostics]).text


def surroundings(reading: NoteText) -> list[str]:
    """Say how to read on, and where the note leads."""
    lists = {"Links": reading.links, "Backlinks": reading.backlinks}
    lines = []
    if reading.next_offset is not None:
        lines.append(f"Cut to fit the budget. Go on with offset {reading.next_offset}.")
        lists = {"Sections": [name[:80] for name in reading.sections], **lists}
    return lines + ["\n- ".join([f"{kind}:", *names]) for kind, names in lists.items() if names]


def _label(note: SearchResult | NoteText) -> str:
    is_the_repositorys = note.path.startswith(f"{FOLDER}/")
    return f" ({REPOSITORY_LABEL})" * is_the_repositorys + f" ({LEARNED_LABEL})" * note.learned
