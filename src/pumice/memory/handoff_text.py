"""Handoffs as the text that a model reads."""

from pumice.memory.handoffs import HandedOver, OpenHandoff
from pumice.memory.outcome import outcome_lines
from pumice.privacy.fence import cost
from pumice.records.handoff_format import parts_of

_SHORTENED = "(Shortened. `pumice handoff` has all of it.)"
_SHORTEST_PART = 24


def open_text(handoff: OpenHandoff, room: int | None = None, *, others: int = 0) -> str:
    """Describe a handoff. To fit in `room` bytes, its longest parts are cut first."""
    commit = handoff.commit and f"at {handoff.commit[:7]}"
    facts = ", ".join(filter(None, (handoff.created[:10], handoff.author, handoff.agent, commit)))
    parts = [f"[{handoff.id}] {facts}".strip(), handoff.title]
    # Two signs mark the headings of the brief itself.
    parts += [f"#{part}" if part.startswith("## ") else part for part in parts_of(handoff.text)]
    labels = {"changed": "Changed since", "missing": "Gone since", "match": "Unchanged"}
    for state, label in labels.items():
        if anchors := [source.anchor for source in handoff.sources if source.state == state]:
            parts.append(f"{label}: {', '.join(anchors)}")
    if others:
        parts.append(f"{others} more open: `pumice handoff`")
    text = "\n".join(parts)
    if room is None or cost(text) <= room:
        return text
    sizes = sorted(len(part.encode()) for part in parts)
    room -= cost(_SHORTENED) + len(parts)
    longest = max((room - sum(sizes[:n])) // (len(sizes) - n) for n in range(len(sizes)))
    return "\n".join([*(_cut(part, max(longest, _SHORTEST_PART)) for part in parts), _SHORTENED])


def handoff_lines(result: HandedOver, *, closing: bool) -> list[str]:
    """Say what leaving or closing a handoff did."""
    done, planned = ("closed", "close") if closing else ("left", "leave")
    verb = f"Would {planned}" if result.preview else done.capitalize()
    verb = f"Already {done}" if result.duplicate else verb
    lines = outcome_lines(result, f"{verb} {result.id}: {result.title}")
    if result.publication in ("queued", "blocked"):
        lines.append(f"Publication is {result.publication}. {result.reason}".strip())
    return lines


def _cut(text: str, size: int) -> str:
    if len(data := text.encode()) <= size:
        return text
    return data[: size - len("…".encode())].decode(errors="ignore").rstrip() + "…"
