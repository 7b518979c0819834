"""Fitting what was found into one answer, less what the session has been shown."""

from _thread import allocate_lock
from collections.abc import Sequence
from typing import NamedTuple

from pumice.agents.events import Event, Reaction
from pumice.agents.hooks.concerns import CUED
from pumice.agents.hooks.session_log import SessionLog
from pumice.memory.abridge import longest_that_fit
from pumice.memory.results import BriefContents
from pumice.privacy.fence import cost, fence, overhead

# With the invitation to save what was learned, an answer stays under 9,000 bytes.
BUDGET = 8500


class Item(NamedTuple):
    id: str
    key: str
    """Each key is shown once a session: the id, alone or followed by what is said of it."""
    text: str
    why: str
    short: str = ""
    """What is given if `text` has no room."""


class Answer:
    """What has been found so far. The lookup gives it when done, or the deadline before that."""

    def __init__(self, event: Event, session: SessionLog, reaction: Reaction) -> None:
        self.items: list[Item] = []
        self.contents: BriefContents | None = None
        self.has_paid = False
        """It holds all that the session was owed."""
        self._event, self._session, self._reaction = event, session, reaction
        self._giving = allocate_lock()
        self._is_given = False

    def give(self) -> None:
        with self._giving:
            if not self._is_given:
                self._is_given = True
                self._fill_in(self.has_paid, self.contents, [*self.items])

    def _fill_in(self, has_paid: bool, contents: BriefContents | None, items: list[Item]) -> None:
        session, reaction = self._session, self._reaction
        reaction.notice = f"Pumice: {contents.brief.summary}" if contents else ""
        if not self._event.takes_context:
            session.note("owed", [i.key for i in items if i.key.removesuffix(CUED) == i.id])
            return
        if has_paid:
            session.note("paid")
        opening = _claimed_brief(contents, session, reaction) if contents else ""
        room = BUDGET - len(opening.encode())
        found = _claimed(_unshown(items, session), room, session, reaction)
        reaction.context = "\n\n".join(filter(None, [opening, found]))


def _claimed_brief(contents: BriefContents, session: SessionLog, reaction: Reaction) -> str:
    """Return the brief's text, and note its memories so that none is injected a second time."""
    session.claim([*contents.ids, *(f"{id} withheld" for id in contents.withheld)])
    reaction.injected += [
        {"id": id, "why": "in the brief"} for id in (*contents.ids, *contents.withheld)
    ]
    return "" if contents.brief.is_empty else contents.brief.text


def _unshown(items: Sequence[Item], session: SessionLog) -> list[Item]:
    """Return the first of each item that the session has not been shown."""
    unshown: dict[str, Item] = {}
    for item in items:
        if not session.was_shown(item.key):
            unshown.setdefault(item.key.removesuffix(CUED), item)
    return list(unshown.values())


def _claimed(items: Sequence[Item], room: int, session: SessionLog, reaction: Reaction) -> str:
    """Fence the items that fit, less any that a hook running beside this one has taken."""
    if not items or room < 500:
        return ""
    short = [item._replace(text=item.short or item.text) for item in items]
    items = longest_that_fit(items, short, lambda item: cost(item.text), room - overhead())
    fitting = [items[n] for n in fence([item.text for item in items], room).kept]
    left_out = len(items) - len(fitting)
    # Items too large to fit are marked as shown, or every prompt would say they were left out.
    ours = session.claim(item.key for item in fitting or items)
    session.claim(f"{item.id} withheld" for item in fitting if item.key.endswith("broken"))
    session.claim(item.id for item in fitting if item.key.endswith(CUED))
    shown = [item for item in fitting if item.key in ours]
    reaction.injected += [{"id": item.id, "why": item.why} for item in shown]
    return fence([item.text for item in shown], room, left_out=left_out).text if ours else ""
