"""Building the next revision of a memory from a draft. Nothing here writes."""

from collections.abc import Sequence

from pumice.code.anchors import parse_anchor
from pumice.errors import InvalidInput, LimitExceeded
from pumice.memory.names import todays_names
from pumice.memory.ties import new_anchors, new_evidence, new_ties, refreshed, with_ties
from pumice.privacy.credentials import redact, redacted_value
from pumice.records.cues import stays_inside
from pumice.records.drafts import Draft
from pumice.records.history import stand_in
from pumice.records.layout import MARKS_FOLDER
from pumice.records.memory_text import default_title, sealed, wording
from pumice.records.model import (
    ACTIVE,
    MAX_ANCHORS,
    MAX_LISTED_IDS,
    PERSONAL,
    RETIRED,
    Damage,
    Mark,
    Revision,
    new_id,
    owner_of,
    reference,
)
from pumice.records.verdict import CheckedCode, Verdict, best_check, is_expired, statement, ties_of
from pumice.workspace.authorship import Signature
from pumice.workspace.workspace import Workspace
lazy from pumice.memory.instructions import without_old_instructions
lazy from pumice.memory.review import require_as_shown
lazy from pumice.sharing import repository

_RETIREMENT = "No longer true."
# Each is checked wherever the newest text does not hold, and few branches lag further behind.
_MAX_SUCCEEDED = 20


def first_revision(space: Workspace, draft: Draft, signature: Signature) -> Revision:
    """Start a memory."""
    if draft.body is None:
        raise InvalidInput("There is no text to remember", hint="Give the text, as `body`.")
    if draft.status != ACTIVE:
        raise InvalidInput("There is nothing to retire", hint="Name it in `supersedes`.")
    if (draft.personal or draft.local) and PERSONAL not in space.built_in.projects:
        raise InvalidInput(
            "A server holds no personal or local memories", hint="Save it on your own machine."
        )
    id = new_id()
    blank = Revision(id, id, PERSONAL if draft.personal else space.project.key, "", "")
    first = _applied(_with_given_ties(space, blank, draft), draft, signature)
    first = first._replace(names=todays_names(space, first))
    # A bank's clients find their documents again by properties that a repository's file lacks.
    is_for_repository = space.repository_connection and not (draft.personal or draft.origin)
    if is_for_repository and not repository.refusal(space, first):
        return repository.placed(space, first)
    return first


def next_revision(
    space: Workspace, verdict: Verdict, draft: Draft, signature: Signature
) -> Revision:
    """Replace every current revision. What the draft leaves out is inherited."""
    history = verdict.history
    if draft.personal and history.project != PERSONAL:
        raise InvalidInput(
            "A project's memory cannot become personal",
            hint="Remember it with --personal, and retire this one.",
        )
    parent = _parent(space, verdict, draft.body)
    statements = {statement(version.revision) for version in verdict.versions}
    if draft.status == RETIRED:
        draft = draft._replace(body=draft.body or _RETIREMENT)
    elif draft.body is None and (len(statements) > 1 or parent.status != ACTIVE):
        raise InvalidInput("There is no one text to keep", hint="Give the new text with --text.")
    typed = [version.copies[0].path for version in verdict.versions if version.revision.typed]
    base = parent._replace(
        id=new_id(),
        project=owner_of(history, space.project.key),
        replaces=_lineage(verdict),
        expires="" if is_expired(parent, space.world.today) else parent.expires,
        local=history.knowledge.local,
        learned=history.awaits_keeping,
        adopts=redact(typed[0].encode("utf-8", "replace").decode()).text if typed else "",
        typed=False,
    )
    succeeds = () if draft.everywhere else _left_behind(space, verdict, base.replaces)
    branch = redact(space.world.branch()).text if succeeds else ""
    base = _with_given_ties(space, base._replace(succeeds=succeeds, branch=branch), draft)
    if draft.status == RETIRED:
        base = base._replace(evidence=(), names=(), when=(), applies_to=())
        draft = draft._replace(when=None)
    elif not vouches(verdict, draft):
        signature = signature._replace(commit=parent.commit)
    elif draft.evidence is None and (draft.anchors is None or _is_quoted(verdict)):
        require_as_shown(space, verdict)
        code = best_check(history, [parent], space.world)
        base = with_ties(base, ties := refreshed(space, code))
        for news in new_ties(code, ties):
            space.notice(f"The revision {news}")
        base = without_old_instructions(space, base, verdict)
    elif not base.evidence and draft.anchors is None and draft.body is not None:
        # The evidence is dropped, so the anchors decide from now on, and the text is about today.
        base = with_ties(base, refreshed(space, CheckedCode(parent.commit, ties_of(base))))
    new = _applied(base, draft, signature)
    if new.status == ACTIVE and vouches(verdict, draft):
        return new._replace(names=todays_names(space, new, verdict.code))
    return new


def vouches(verdict: Verdict, draft: Draft) -> bool:
    """Tell whether a draft says something of today's code. A new tag or title does not."""
    if draft.evidence is not None or (draft.anchors is not None and not _is_quoted(verdict)):
        return True
    texts = {wording(version.revision.body) for version in verdict.versions}
    return draft.body is not None and wording(draft.body) not in texts


def carried_confirmations(verdict: Verdict, revision: Revision) -> list[Mark]:
    """Return the memory's confirmations again, for a revision that keeps its text and its ties."""
    alike = {old.id for old, _ in verdict.versions if ties_of(old) == ties_of(revision)}
    return [
        mark._replace(id=new_id(), revisions=(revision.id,))
        for mark in verdict.history.marks("confirm")
        if alike.intersection(mark.revisions)
        or (mark.evidence and verdict.heads == [*mark.revisions])
    ]


def _is_quoted(verdict: Verdict) -> bool:
    return verdict.code.is_quoted or any(revision.evidence for revision, _ in verdict.versions)


def _with_given_ties(space: Workspace, base: Revision, draft: Draft) -> Revision:
    if draft.anchors is not None:
        base = base._replace(anchors=new_anchors(space, draft.anchors))
    if draft.applies_to is not None:
        base = base._replace(applies_to=tuple(_from_root(space, g) for g in draft.applies_to))
    if draft.evidence is not None:
        symbols = (parse_anchor(anchor).symbol for anchor in base.anchors)
        about = " ".join([draft.title or base.title, draft.body or base.body, *symbols])
        base = base._replace(evidence=new_evidence(space, draft.evidence, about))
    return base


def _from_root(space: Workspace, glob: str) -> str:
    """Agents give absolute paths, which would match in no other clone."""
    if stays_inside(glob):
        return glob
    # A token must not learn where a server's checkout lies.
    if space.is_served or not (inside := space.sources.relative(glob, space.start)):
        raise InvalidInput(
            f"The glob {glob} is outside the checkout",
            hint="Write it from the checkout's root, as in migrations/*.sql.",
        )
    return inside


def _lineage(verdict: Verdict) -> tuple[str, ...]:
    """Return what the next revision replaces, oldest first, less the oldest that do not fit."""
    history = verdict.history
    memory, known = history.memory, history.knowledge
    listed = [id for revision, _ in verdict.versions for id in revision.replaces]
    erasers = sorted({mark for mark, _ in known.erased})
    # Listing an `erase` under `replaces` brings the memory back. If the mark's file is damaged the
    # user never saw it, so a placeholder is listed and the mark still applies once it is whole.
    unread = {
        record.id
        for _, path, record in history.copies
        if isinstance(record, Damage) and f"/{MARKS_FOLDER}/erase--" in path
    }
    heads = [stand_in(id) if id in unread else id for id in verdict.heads]
    earlier = sorted(known.replaced.difference(listed))
    ids = [*history.unknown_past, *earlier, *listed, *erasers, *heads]
    ids = [*dict.fromkeys(reversed(ids))][::-1]
    if len(ids) <= MAX_LISTED_IDS:
        return tuple(ids)
    # The first revision always stays in the list, since that is the id which every `erase` names.
    return memory, *[id for id in ids if id != memory][1 - MAX_LISTED_IDS :]


def _left_behind(space: Workspace, verdict: Verdict, lineage: Sequence[str]) -> tuple[str, ...]:
    """Return the revisions whose code is not in this checkout, and so may be on another branch."""
    history = verdict.history
    at_hand = [revision for revision, _ in (*verdict.versions, *history.earlier_versions)]
    broken = {
        revision.id
        for revision in at_hand
        if revision.status == ACTIVE and best_check(history, [revision], space.world).broken
    }
    # Nothing is known against a text that has not arrived, so it stays as it was.
    unseen = history.knowledge.succeeded - {revision.id for revision in at_hand}
    return tuple(id for id in lineage if id in broken or id in unseen)[-_MAX_SUCCEEDED:]


def _parent(space: Workspace, verdict: Verdict, text: str | None) -> Revision:
    """Return the revision to inherit from: the one with this text, else the newest known."""
    history = verdict.history
    known = [version.revision for version in verdict.versions] or [*filter(None, [history.last])]
    known = [r for r in known if text and wording(r.body) == wording(text)] or known
    if known:
        return max(known, key=lambda revision: (revision.status == ACTIVE, revision.created))
    records = [copy.record for copy in space.index.copies(reference(history))]
    past = [record for record in records if isinstance(record, Revision)]
    blank = Revision("", history.memory, history.project, "", "")
    # Only replaced revisions are left. Their tags and kind are inherited, but not their old text.
    return max(past, key=lambda r: len(r.replaces), default=blank)._replace(title="", body="")


def _titled(base: Revision, draft: Draft, body: str) -> tuple[str, bool]:
    """Return the title, and whether it was cut from guidance."""
    if draft.title:
        return draft.title, draft.title == default_title(body)
    was_cut = not base.title or base.auto_title or base.title == default_title(base.body)
    # A title that was cut from the old text would keep that text alive.
    if not base.title or (was_cut and draft.status == ACTIVE):
        return default_title(body), True
    return base.title, was_cut


def _applied(base: Revision, draft: Draft, by: Signature) -> Revision:
    body = draft.body or base.body
    if not body:
        raise InvalidInput("Its text is not on this machine", hint="Give the new text with --text.")
    title, auto_title = _titled(base, draft, body)
    key = base.key if draft.key is None else draft.key
    value = base.value if draft.value is None and key == base.key else draft.value or ""
    if bool(key) != bool(value):
        raise InvalidInput("A key and a value go together", hint="Give both --key and --value.")
    if len(base.anchors) > MAX_ANCHORS:
        raise LimitExceeded(f"The limit is {MAX_ANCHORS} anchors", hint="Give fewer.")
    if (base.anchors or base.evidence) and base.project == PERSONAL:
        raise InvalidInput(
            "A personal memory holds in every project, so it cannot be tied to this one's code",
            hint="Leave out either --personal, or --evidence and --anchor.",
        )
    if draft.origin:
        base = base._replace(**draft.origin._asdict())
    return sealed(
        base._replace(
            title=title,
            auto_title=auto_title,
            body=body,
            kind=draft.kind or base.kind,
            status=draft.status,
            tags=base.tags if draft.tags is None else tuple(draft.tags),
            when=base.when if draft.when is None else tuple(draft.when),
            key=key,
            value=redacted_value(key, value).text,
            expires=base.expires if draft.expires is None else draft.expires,
            local=base.local or draft.local,
            # Only a person's revision clears `learned`, or an agent could approve its own guess.
            learned=draft.learned or (base.learned and bool(by.agent)),
            created=by.created,
            author=by.author,
            agent=by.agent,
            commit="" if base.project == PERSONAL else by.commit,
        )
    )
