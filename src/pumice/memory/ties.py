"""The quotes and anchors that a caller gives, checked against the working tree."""

import re
from collections.abc import Sequence

from pumice.code.anchors import parse_target
from pumice.code.quotes.quote import Quote, parse_quote
from pumice.code.ties import Tie
from pumice.errors import InvalidAnchor, InvalidInput
from pumice.privacy.credentials import redact
from pumice.records.drafts import Quoted
from pumice.records.format import credentials_in
from pumice.records.model import MAX_QUOTES, Mark, Revision
from pumice.records.verdict import CheckedCode
from pumice.workspace.workspace import Workspace


def new_anchors(space: Workspace, specs: Sequence[str]) -> tuple[str, ...]:
    """Return anchors as they are stored, with today's fingerprints."""
    if specs:
        require_code(space)
    if any(redact(spec).kinds for spec in specs):
        raise InvalidAnchor("An anchor's name holds a credential", hint="Rename the file first.")
    if specs and space.is_served:
        raise InvalidInput("Anchors cannot be set here", hint="Do it in a connected checkout.")
    return _stored([space.sources.anchor(spec, space.start) for spec in specs])


def new_evidence(space: Workspace, given: Sequence[Quoted], about: str) -> tuple[str, ...]:
    """Return quotes as they are stored. Of several copies, the words of `about` pick one."""
    hints = set(re.findall(r"\w+", about.lower()))
    return _stored([_new_quote(space, file, text, hints) for file, text in given])


def refreshed(space: Workspace, code: CheckedCode) -> list[Tie]:
    """Return the ties as today's code has them: new fingerprints, and the proposed quotes."""
    if space.is_served:
        # A new quote would hand today's code to a token, and a new fingerprint let it test guesses.
        if not all(check.holds for check in code.checks):
            raise InvalidAnchor(
                "Its code has changed, and a server vouches for none",
                hint="Give new evidence with --evidence PATH QUOTE, or do this in a checkout.",
            )
        return list(code.ties)
    ties = [space.changed_code.refresh(tie, code.commit) for tie in code.ties]
    for tie in ties:
        _require_no_credential(tie)
    return ties


def new_ties(code: CheckedCode, ties: Sequence[Tie]) -> list[str]:
    """Name each quote or symbol that is new, in words that follow a memory's id."""
    known = {check.tie.identity for check in code.checks}
    return [
        f"now quotes `{tie.text}` in {tie.target}."
        if isinstance(tie, Quote)
        else f"is now anchored to {tie.target}."
        for tie in ties
        if tie.identity not in known and (isinstance(tie, Quote) or "::" in tie.target)
    ]


def with_ties[R: (Revision, Mark)](record: R, ties: Sequence[Tie]) -> R:
    """Put quotes in a record's evidence, and anchors in its anchors."""
    if ties and isinstance(ties[0], Quote):
        return record._replace(evidence=_stored(ties))
    return record._replace(anchors=_stored(ties))


def joined_evidence(old: Sequence[str], new: Sequence[str]) -> tuple[str, ...]:
    """Add quotes to others. Where there is no room for all, the new ones stay."""
    return _stored([parse_quote(stored) for stored in (*old, *new)])[-MAX_QUOTES:]


def require_code(space: Workspace) -> None:
    if not space.has_code:
        raise InvalidAnchor(
            "This server has no checkout of the project", hint="Do this in a connected checkout."
        )


def _new_quote(space: Workspace, file: str, text: str, hints: set[str]) -> Quote:
    path, _, place = file.partition("::")
    _require_no_credential(Quote(path, text, place))
    if not space.is_served:
        quote = space.sources.quote(Quote(path, text, place), space.start, hints)
        _require_no_credential(quote)
        return quote
    # Refusing a misquote would tell the holder of a token what the code says. Clones check it.
    return parse_quote(str(Quote(parse_target(path).path, text, place)))


def _require_no_credential(tie: Tie) -> None:
    if isinstance(tie, Quote) and (kinds := credentials_in(tie)):
        raise InvalidAnchor(
            f"A quote holds a credential ({', '.join(kinds)})",
            hint="Quote the name or the code beside it, without the value.",
        )


def _stored(ties: Sequence[Tie]) -> tuple[str, ...]:
    return tuple({tie.identity: str(tie) for tie in ties}.values())
