"""Results as the text that a model reads."""

from collections.abc import Sequence

from pumice.memory.outcome import outcome_lines
from pumice.memory.results import Evidence, Hit, Recalled, Saved, Withheld
from pumice.privacy.fence import Fenced, fence
from pumice.records.model import LEARNED_LABEL, REPOSITORY_LABEL

_MAX_PLACES = 3


def recalled_text(recalled: Recalled, budget: int | None = None, note: str = "") -> Fenced:
    """Fence the results, then the withheld memories, then the diagnostics, then the note."""
    items = [
        *map(hit_text, recalled.results),
        *map(withheld_text, recalled.withheld),
        *(f"Diagnostic: {line}" for line in recalled.diagnostics),
    ]
    nothing = not (recalled.results or recalled.withheld or recalled.omitted)
    footer = "\n\n".join(filter(None, ["No memory matches." * nothing, note]))
    return fence(items, budget, footer=footer, left_out=recalled.omitted)


def hit_text(hit: Hit) -> str:
    lines = [f"[{hit.id}] {provenance(hit)}", titled(hit.title, hit.body)]
    if hit.abridged:
        lines.append("(Abridged: give its id to `read` or `pumice show`.)")
    if hit.key and (hit.key, hit.value) != (hit.title, hit.body):
        lines.append(f"{hit.key} = {hit.value}")
    if hit.signals:
        signals = ", ".join(f"{name} {value:.2f}" for name, value in hit.signals.items())
        lines.append(f"(score {hit.score:.2f}: {signals})")
    return "\n".join(lines)


def title_text(hit: Hit) -> str:
    return f"[{hit.id}] {_kind(hit)}{', learned' * hit.learned}, title only: {hit.title}"


def _kind(hit: Hit) -> str:
    return f"{'personal ' * hit.personal}{hit.kind}{f' {REPOSITORY_LABEL}' * hit.repository}"


def titled(title: str, body: str) -> str:
    """A short memory is its own title, and need not be said twice."""
    repeats = body.lstrip("#->* ").startswith(title.removesuffix("…"))
    return body if repeats else f"{title}\n{body}"


def provenance(hit: Hit) -> str:
    """Say what a memory is, when and by whom it was saved, and what vouches for it."""
    facts = [_kind(hit), hit.created[:10]]
    facts += [f"by {hit.author}" * bool(hit.shared and hit.author), LEARNED_LABEL * hit.learned]
    lines: dict[str, str] = {}
    for evidence in hit.evidence:
        # One line of each file is enough to find the code by.
        lines.setdefault(evidence.file, file_and_line(evidence))
    if places := list(lines.values()) or hit.anchors:
        places = places[:_MAX_PLACES] + ["…"] * (len(places) > _MAX_PLACES)
        facts.append(f"{'evidence at' if lines else 'anchored to'} {', '.join(places)}")
        facts.append("unchecked against the code" * (hit.freshness == "unchecked"))
    elif hit.commit:
        count = hit.commits_since
        moved = f", {count} commit{'s' * (count != 1)} ago" if count else ""
        facts.append(f"unverified since {hit.commit[:7]}{moved}")
    else:
        facts.append("unverified")
    return ", ".join(filter(None, facts))


def file_and_line(evidence: Evidence) -> str:
    return f"{evidence.file}:{evidence.line}" if evidence.line else evidence.file


def evidence_line(evidence: Sequence[Evidence]) -> str:
    return f"Evidence at {', '.join(map(file_and_line, evidence))}."


def withheld_text(item: Withheld) -> str:
    ids = " ".join(item.revisions) or item.id
    detail = f": {item.detail}" if item.detail else ""
    source = f"{REPOSITORY_LABEL}, " * item.repository
    return f'[{ids}] {source}withheld ({item.reason}{detail}), titled "{item.title}"'


def saved_lines(saved: Saved, done: str = "") -> list[str]:
    """Say what a write did, and what the caller may want to do next."""
    verb = "Already saved" if saved.duplicate else "Would save" if saved.preview else "Saved"
    lines = outcome_lines(saved, done or f"{verb} as {saved.id}: {saved.title}")
    lines += [evidence_line(saved.evidence)] if saved.evidence else []
    lines += [f"Similar: {near.id} {near.title}" for near in saved.similar]
    if saved.similar:
        lines.append("If one of those is now wrong, revise or retire it.")
    return [*lines, *saved.hints]
