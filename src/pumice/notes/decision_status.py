"""Where a decision record stands, and which others it supersedes, in the words that people use."""

import re
from collections.abc import Iterator
from itertools import chain
from typing import NamedTuple

from pumice.notes.document import MarkdownFile
from pumice.notes.layout import layout_of, without_spans
from pumice.notes.sections import sections

DECIDED, UNDECIDED, ENDED, PARTLY_ENDED = "decided", "undecided", "ended", "partly ended"
# adr-tools long spelled it "superceded".
_REPLACED = r"super[sc]eded|replaced|obsoleted"
_WORDS = {
    ENDED: rf"{_REPLACED}|deprecated|rejected|obsolete|withdrawn|abandoned|retired|declined"
    r"|reverted|rolled[ -]back|reversed|revoked|cancell?ed|outdated|archived"
    r"|not (?:accepted|adopted)|no longer (?:valid|current|applies|applicable)",
    UNDECIDED: r"proposed|proposal|draft|pending|open|wip|in review|under \w+|deferred|postponed",
    DECIDED: r"accepted|approved|adopted|decided|implemented|done|active|final",
}
OUTCOME = r"(\d+\.? )?(the )?decisions?( outcome)?"
_LABEL = r"status|state|estado|statut|état|stato|статус|ステータス|状態|状态"
# "Accepted" in other languages. It counts only alone, as a "not" beside it would go unnoticed.
_ACCEPTED_ABROAD = (
    r"(?i)[\W\d_]*+(?:aceptad[oa]|aprobad[oa]|aceit[oa]|aprovad[oa]|acceptée?|accettat[oa]"
    r"|akzeptiert|angenommen|geaccepteerd|принято?|承認済み?|已接受|已采纳)[\W\d_]*+"
)
# These take back an "accepted" in the same status.
_RESERVATION = (
    r"(?i)\b(?:on[ -]hold|suspended|paused|frozen|shelved|parked|reopened|disputed|inactive)\b"
    rf"|\b(?:{_WORDS[DECIDED]})\b[ *_]*+(?:\?|\(?(?:pending|if|draft|review|discussion)\b)"
)
# Fields that are known not to be a status. Any other might be one under an unknown name.
_METADATA = (
    r"(?i)[\W_]*+(?:title|id|date|created|updated|tags|type|aliases|parent|nav_order|authors?"
    r"|deciders|decision[ -]makers|consulted|informed|technical story"
    r"|super[sc]ede[sd](?:[ _-]by)?)[*_ ]*+(?::.*)?"
)
_CONTENTS = (
    rf"(?i){OUTCOME}|.*\b(?:context|problem|drivers|options?|alternatives|consequences|rationale"
    r"|confirmation|more information|related|links|references)\b.*"
)
_FILLER = r"this|adr|decision|record|status|is|was|has|been|now|later|then|since|fully|but|and"
_LEAD = rf"(?:[\W\d_]++|(?:{_FILLER})\b)*+"
# After the first word of a status, "deprecated endpoints go" is about something else.
_SEQUEL = r"[\W\d_]*+(?:\Z|(?:by|in|on|as|since|because|due|see|for|with|after)\b)"
_CLAUSE_END = r"\n|[.,;(|·→]|->| [–—-] | (?=(?:but|and|then) )"
_PARTLY = r"(?i)\b(?:in part|partly|partial(?:ly)?|only|except)\b"
_LINK = r"\[[^][\n]*+\]\(([^()\n]*+)\)|\[\[([^][|#\n]*+)[^][\n]*+\]\]"
_REFERENCE = rf"(?i){_LINK}|`?([\w./-]+\.md)`?|\[?((?:adr[-_ ]?|#)?\d[\w-]*+)\]?"
_BETWEEN = r"(?i)[\s,&*_]*+(?:and\s++)?"
# A section of up to this many characters may be a status under a heading that is not known.
_SHORT_SECTION = 120
_NOT_CHOSEN = r"~~[^~]*+~~|(?m:^[-* ]*+\[ \].*)"


class RecordStatus(NamedTuple):
    text: str
    """As it is written."""
    state: str
    """One of the four states, or "" if it is not known."""
    is_blank: bool
    """It lists the choices, as a template does."""
    supersedes: list[str]
    superseded_by: list[str]
    """Both are file names or numbers, as they are written."""


def status_of(record: MarkdownFile) -> RecordStatus:
    head = _head(record)
    status = _status(record, "status") or _status(record, _LABEL)
    states = [*_states(status), *_banner(head)]
    # A record in a folder such as `superseded/` may still say that it was accepted.
    folder = record.path.rpartition("/")[0].rpartition("/")[2]
    filed = next((s for s, words in _WORDS.items() if re.fullmatch(f"(?i){words}", folder)), "")
    state = state_of(status) if status else filed or (DECIDED if _is_plain(record, head) else "")
    if ENDED in (*states, filed):
        state = ENDED
    elif re.search(_RESERVATION, folder):
        state = ""
    elif state == DECIDED and PARTLY_ENDED in states:
        state = PARTLY_ENDED
    properties = (f"{name}: {', '.join(record.texts(name))}" for name in record.properties)
    links = record.section(r"(\d+\.? )?(links|related( \w+)?|more information|references)")
    claims = "\n".join([status, head, links, *properties])
    return RecordStatus(
        status,
        state,
        {UNDECIDED, DECIDED, ENDED} <= set(states) and not re.search(r"\d{4}-\d\d|→|->", status),
        list(_references(claims, r"super[sc]edes|replaces|obsoletes")),
        list(_references(claims, rf"(?:{_REPLACED})[ _-]?by")),
    )


def state_of(status: str) -> str:
    """Return the state that a status names, or "" if it is not understood."""
    if ENDED in (states := list(_states(status))):
        return ENDED
    if re.fullmatch(_ACCEPTED_ABROAD, status):
        return DECIDED
    said = re.sub(_LINK, "", re.sub(_NOT_CHOSEN, "", status))
    last_step = re.split("→|->", said)[-1]
    return "" if re.search(_RESERVATION, said) or not any(_states(last_step)) else _latest(states)


def ending_words(text: str) -> list[str]:
    """Return each word that could end a record, wherever it stands."""
    return re.findall(rf"\b(?:{_WORDS[ENDED]})\b", text.lower())


def field(record: MarkdownFile, name: str) -> str:
    """Return a value at the top of a record: `Date: …`, `* **Date:** …`, or a table's cell."""
    head = _head(record)
    for titles, cells in re.findall(r"(?m)^(.*+)\n(?=.*\|)(?=.*-)[ |:-]++\n(.*)", head):
        names = [title.strip("*_: ").lower() for title in titles.strip("| ").split("|")]
        values = cells.strip().removeprefix("|").split("|")
        # A table whose first column holds the names has its first value where a title would be.
        is_by_rows = len(names) == 2 and names[0] == name and not names[1].startswith("date")
        if name in names[: len(values)] and not (is_by_rows and _is_value(names[1])):
            return str(values[names.index(name)].strip())
    lead = r"(?:^[^\w\n]{0,8}|[·|] {0,8}[*_]{0,2})"
    found = re.search(
        rf"(?im){lead}_{{0,2}}{name}[*_ ]{{0,40}}[:：|][*_ ]*+(.*(?:\n +\S.*)*)", head
    )
    return found[1].strip("| ") if found else ""


def _status(record: MarkdownFile, labels: str) -> str:
    """Return the status under one of these labels, which are written `a|b`."""
    named = (record.text(name) for name in record.properties if re.fullmatch(labels, name.lower()))
    fields = (field(record, label) for label in labels.split("|"))
    return next(filter(None, chain(named, fields)), "") or _status_section(record, labels)


def _is_plain(record: MarkdownFile, head: str) -> bool:
    """Tell whether a record states a decision, and holds nothing that could be an unread status."""
    last = record.body.rpartition("\n")[2]
    footer = [last] if re.fullmatch(r"(?i)\W*+(?!chosen)\w[\w ]{0,30}[*_]*:.{1,40}", last) else []
    lines = [*record.properties, *filter(str.strip, head.splitlines()), *footer]
    tops = (found for found in sections(record.body) if len(found.trail) == 1)
    unknown = (top for top in tops if not re.fullmatch(_CONTENTS, top.trail[0][:200]))
    texts = (record.body[top.start : top.end] for top in unknown)
    outcome = record.section(OUTCOME)
    return (
        bool(outcome)
        and all(re.fullmatch(_METADATA, line) for line in lines)
        and all(len(text) > _SHORT_SECTION for text in texts)
    )


def _status_section(record: MarkdownFile, labels: str) -> str:
    """Return the text under a `Status` heading, up to any subheading, or the rest of its line."""
    name = rf"(?:\d+\.? )?(?:current |decision )?(?:{labels})"
    for found in sections(record.body):
        if inline := re.fullmatch(rf"(?i)\W*{name}\W*:(.*\w.*)", found.trail[-1][:500]):
            return inline[1]
    return re.split(r"\n#+ ", record.section(name), maxsplit=1)[0]


def _banner(head: str) -> list[str]:
    """Return the state in a notice above the status, such as `> **Deprecated:** see 12`."""
    notice = re.match(r"(?:>\W*+\[!\w++\])?[>*][\W_]*+(?:(?:note|warning)\W++)?(.*)", head, re.I)
    if not notice or re.search(r"(?i)\bby\W*(none|n/a|$)", notice[1]):
        return []
    clause = re.split(r":|\*\*", notice[1])[0]
    return [state for state in _states(f"note, {clause}") if state in (ENDED, PARTLY_ENDED)]


def _is_value(cell: str) -> bool:
    return cell[:1].isdecimal() or any(_states(cell))


def _head(record: MarkdownFile) -> str:
    """Return the text, less code, before the context begins: options have statuses of their own."""
    found = sections(record.body)
    inside = r"(?i)\W*(\d+\W+)?(meta\w*|summary|overview|details|changelog|(document )?info\w*)\W*"
    end = next((s.start for s in found if not re.fullmatch(inside, s.trail[-1])), None)
    head = record.body[:end].replace("\xa0", " ")
    blocks = [span for span in layout_of(head).code if "\n" in head[span.start : span.end]]
    return without_spans(head, blocks)


def _states(status: str) -> Iterator[str]:
    """Yield the state that each clause opens with. A link's text is another record's title."""
    words = re.sub(_LINK, " 0 ", re.sub(_NOT_CHOSEN, "", status.lower()).replace("[x]", ""))
    clauses = re.split(_CLAUSE_END, re.sub(r"[^\S\n]+", " ", words))
    is_first = True
    for clause in clauses:
        rest = re.sub(rf"\A{_LEAD}", "", clause)
        if re.search(_REPLACED, rest) and re.search(_PARTLY, rest):
            yield PARTLY_ENDED
            continue
        for state, names in _WORDS.items():
            if re.match(rf"(?:{names})(?![a-z]){'' if is_first else _SEQUEL}", rest):
                yield state
        is_first = is_first and not rest


def _latest(states: list[str]) -> str:
    """A status may be a history, in either order, so a decision outweighs a proposal."""
    return next((state for state in (PARTLY_ENDED, DECIDED, UNDECIDED) if state in states), "")


def _references(text: str, verb: str) -> Iterator[str]:
    """Yield the records that follow the verb, unless words after them narrow it to some part."""
    reference, between = re.compile(_REFERENCE), re.compile(_BETWEEN)
    lead = rf"(?im)(?:^|[.,;(|·–—])[^\w\n]{{0,8}}(?:this (?:adr|decision|record) )?(?:{verb})\b"
    for claim in re.findall(rf"{lead}[*_:| \xa0]*+(?=(.{{0,1000}}))", text):
        found, end = [], 0
        while one := reference.match(claim, end):
            found.append(next(filter(None, one.groups()), ""))
            end = gap.end() if (gap := between.match(claim, one.end())) else one.end()
        rest = claim[end:]
        if not re.match(r"(?i)(?!on \d|as of )[a-z'’]", rest) and not re.search(_PARTLY, rest):
            yield from found
