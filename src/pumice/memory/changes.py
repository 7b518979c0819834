"""What became of the code that a memory is tied to, and what could take its place."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from pumice.code.anchors import Anchor
from pumice.code.names import ANYWHERE, Name
from pumice.code.proposals import lasting_quote
from pumice.code.quotes.quote import Quote
from pumice.code.relevant_lines import (
    WORD,
    Line,
    LineEdit,
    Weights,
    edits,
    lines_at,
    lost_words,
    lowercase_words,
    weight_of,
)
from pumice.code.ties import Check
from pumice.memory.results import Change, Evidence
from pumice.privacy.credentials import redact
from pumice.ranking.english import STOP_WORDS
from pumice.records.model import digest_of
from pumice.records.verdict import Verdict
from pumice.workspace.workspace import Workspace

_NAME, _PLAIN_WORD = 3, 1
_MAX_EDITS = 6
_MAX_LINE = 300


class Weighed(NamedTuple):
    """A change, and what it means for the memory's place in the queue."""

    change: Change
    doubt: float
    """The weight of the memory's words that the code lost."""
    causes: set[object]
    """Memories that have one of these in common were broken by one change."""
    offer: str = ""
    """Names the code that confirming would accept."""


def weighed_changes(space: Workspace, verdict: Verdict, *, full: bool) -> list[Weighed]:
    """Describe each broken tie. Unless `full`, a diff has only the lines that bear on the text."""
    found = []
    for tie, check in verdict.code.broken:
        change = Change(check.tie.target, check.state, "", check.tie.path, problem=check.problem)
        if isinstance(tie, Name):
            file = "" if space.is_served or tie.path == ANYWHERE else tie.path
            change = change._replace(file=file, problem="is nowhere in the code", can_confirm=True)
            found.append(Weighed(change, 3 * _NAME, {change.anchor}))
            continue
        # An anchor has a problem only if its record is superseded, and then there is no diff.
        if space.is_served or (check.problem and isinstance(tie, Anchor)):
            found.append(Weighed(change._replace(can_confirm=False), 0, set()))
            continue
        weights = _weights(f"{verdict.revision.title}\n{verdict.revision.body}")
        if isinstance(tie, Quote):
            found.append(_of_quote(space, tie, check, verdict.code.commit, change, weights))
        else:
            found.append(_of_anchor(space, tie, verdict.code.commit, change, weights, full=full))
    return found


def _weights(text: str) -> Weights:
    """A word that is spelled as code is, or a number, says more than a word of English."""
    weights: dict[str, float] = {}
    for found in WORD.finditer(text):
        word, start, end = found[0], *found.span()
        is_name = (
            re.search(r"[_\d]|.[A-Z]", word)
            or re.match(r"[(=`]|\.\w", text[end : end + 2])
            or re.search(r"[`.@]$", text[max(0, start - 1) : start])
        )
        if is_name or (len(word) > 2 and word.lower() not in STOP_WORDS):
            weight = _NAME if is_name else _PLAIN_WORD
            weights[word.lower()] = max(weight, weights.get(word.lower(), 0))
    return weights


def _of_quote(
    space: Workspace, quote: Quote, check: Check, commit: str, change: Change, weights: Weights
) -> Weighed:
    lines, proposed = space.changed_code.successor(quote, commit)
    old = redact(quote.text).text
    had, has = lowercase_words(old), lowercase_words(" ".join(line.text for line in lines))
    diff = [f"-{text}" for text in old.splitlines()] + [_marked("+", line) for line in lines]
    change = change._replace(
        diff=_headed(change, diff),
        line=lines[0].number if lines else None,
        quote=old,
        can_confirm=proposed is not None,
        proposal=proposed
        and Evidence(proposed.path, proposed.text, lines[0].number, proposed.place),
    )
    # A quote was chosen as what would have to change, so its loss tells even if no word is shared.
    doubt = weight_of(had - has, weights) + (_PLAIN_WORD if proposed else 2 * _NAME)
    where = (change.file, change.line) if lines else change.anchor
    is_replacement = had - has and has - had and proposed
    how = (
        (had - has, lowercase_words(proposed.text) - had) if proposed and is_replacement else where
    )
    return Weighed(change, doubt, {where, how}, str(proposed))


def _of_anchor(
    space: Workspace, anchor: Anchor, commit: str, change: Change, weights: Weights, *, full: bool
) -> Weighed:
    then, now = space.changed_code.passages(anchor, commit)
    before, after = (lines_at(*v) if v else [] for v in (then, now))
    change = change._replace(line=after[0].number if after else None, can_confirm=bool(now))
    if now and change.state == "missing" and after:
        change = change._replace(new_anchor=now.anchor.target)
    offer = digest_of(*(line.text for line in after))
    if then is None:
        shown = sorted(after, key=lambda line: -weight_of(line.words, weights))
        shown = sorted(shown if full else shown[:_MAX_EDITS])
        change = change._replace(problem="changed, and its old text is not here" * bool(after))
        diff = _headed(change, [_marked(" ", line) for line in shown])
        return Weighed(change._replace(diff=diff), _NAME, {change.anchor}, offer)
    found, lost = edits(before, after, weights), lost_words(before, after, weights)
    bearing = [edit for edit in found if edit.bearing] or found
    if len(found) <= _MAX_EDITS // 2:
        bearing = found
    bearing = bearing[:_MAX_EDITS]
    if not found:
        change = change._replace(problem="changed only in layout, or in a credential")
    if full or not found:
        diff = redact(space.changed_code.diff(anchor, commit)).text
    else:
        diff = _headed(change, [text for edit in bearing for text in _hunk(edit)])
        first = bearing[0].new
        change = change._replace(
            line=first.number if first else change.line, omitted=len(found) - len(bearing)
        )
    # No quote of a decision record would notice its being superseded.
    could_be_quoted = not (lost or anchor.is_decision)
    if now and could_be_quoted and (lasting := lasting_quote(now.file, before, after, weights)):
        quote, line = lasting
        change = change._replace(lasting=Evidence(quote.path, quote.text, line, quote.place))
    # Where no word is lost, the nearness of the change to the text still orders the queue.
    nearness = found[0].bearing if found else 0
    doubt = weight_of(lost, weights) + 2 * _NAME * (not after) + nearness / (nearness + _NAME)
    causes = {change.anchor if now or anchor.symbol else change.file, *_replacements(bearing[:1])}
    return Weighed(change._replace(diff=diff, lost=sorted(lost)), doubt, causes, offer)


def _replacements(found: Sequence[LineEdit]) -> list[object]:
    """Return the words that went and those that came, as a rename leaves them in every file."""
    pairs = [(old.words, new.words) for old, new, _ in found if old and new]
    return [(had - has, has - had) for had, has in pairs if had - has and has - had]


def _hunk(edit: LineEdit) -> list[str]:
    where = f"line {edit.new.number}" if edit.new else "removed"
    sides = zip("-+", (edit.old, edit.new), strict=True)
    return [f"@@ {where} @@", *(_marked(mark, line) for mark, line in sides if line)]


def _marked(mark: str, line: Line) -> str:
    return mark + (line.text if len(line.text) <= _MAX_LINE else f"{line.text[:_MAX_LINE]}…")


def _headed(change: Change, lines: Sequence[str]) -> str:
    names = [f"--- {change.anchor}", f"+++ {change.new_anchor or change.anchor}"]
    return "\n".join([*names, *lines]) if lines else ""
