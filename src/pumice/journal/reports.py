"""Daily to annual pages, on request."""

import json
from collections.abc import Sequence
from datetime import date, datetime, timedelta
from pathlib import Path
from typing import Any

from pumice.errors import InvalidInput
from pumice.journal.derived.entries import SUMMARY
from pumice.journal.derived.refresh import DerivedPages, Page
from pumice.journal.input import admit_object, as_line, as_moment, item_names, other_fields
from pumice.journal.open_vault import own_vault
from pumice.journal.synthesis import record_properties
from pumice.journal.vault import OwnVault, Written
from pumice.pages.purge import review_names
from pumice.pages.replaceable_records import Replaceable
from pumice.records.layout import Mount, check_format
from pumice.records.model import derived_id
from pumice.workspace.workspace import Workspace

PERIODS = ("daily", "weekly", "monthly", "quarterly", "annual")
_MONTHS = {"monthly": 1, "quarterly": 3, "annual": 12}


def report(space: Workspace, period: str, day: object, folder: Path | None = None) -> Written:
    """Write the page of the period that includes the day, which is today unless given."""
    if period not in PERIODS:
        raise InvalidInput(f"There is no {period!r} report", hint=f"Use {', '.join(PERIODS)}.")
    when = _day(day, "The report")
    with own_vault(space, folder) as vault:
        return _write(vault, period, when)


def log_days(space: Workspace, items: Sequence[Any], folder: Path | None = None) -> list[Written]:
    """Refresh the page of each object's `date`. Its other fields are kept, and shown there."""
    days = []
    for item, name in zip(items, item_names(items), strict=True):
        redactions: list[str] = []
        fields = admit_object(item, name, redactions)
        days.append((_day(fields.pop("date", None), name), fields, redactions))
    results = []
    with own_vault(space, folder) as vault:
        for day, fields, redactions in days:
            saved = vault.replace(_summary(vault, day, fields)) if fields else None
            written = _write(vault, "daily", day)._replace(redactions=redactions)
            if saved:
                preview = "\n".join(filter(None, (saved.preview, written.preview)))
                written = written._replace(publication=saved.publication, preview=preview)
            results.append(written)
    return results


def _write(vault: OwnVault, period: str, day: date) -> Written:
    def page(mount: Mount) -> Page:
        check_format(mount)
        derived = DerivedPages(mount, vault.index, dry_run=vault.space.dry_run)
        derived.scan()
        if period == "daily":
            return derived.day(day.isoformat())
        title, first, after = _span(period, day)
        days = [(first + timedelta(n)).isoformat() for n in range((after - first).days)]
        return derived.review(review_names(day)[period], title, period, days)

    return vault.written(vault.in_each(page))


def _span(period: str, day: date) -> tuple[str, date, date]:
    """Return the page's title, the period's first day, and the day after its last."""
    if period == "weekly":
        monday = day - timedelta(day.weekday())
        title = f"Week of {monday.day} {monday:%B %Y}"
        return title, monday, monday + timedelta(7)
    months = _MONTHS[period]
    before = (day.month - 1) // months * months
    first = date(day.year, before + 1, 1)
    after = date(day.year + (before + months) // 12, (before + months) % 12 + 1, 1)
    title = {
        "monthly": f"{day:%B %Y}",
        "quarterly": f"Q{before // 3 + 1} {day.year}",
        "annual": f"{day.year} in review",
    }[period]
    return title, first, after


def _summary(vault: OwnVault, day: date, fields: dict[str, Any]) -> Replaceable:
    """A page is derived, so what a caller has to add to it is kept in a record."""
    id = derived_id(SUMMARY, day.isoformat(), json.dumps(fields, sort_keys=True))
    now = datetime.now().astimezone()
    moment = vault.state.summaries.get(id) or datetime.combine(day, now.timetz()).isoformat()
    vault.state.summaries.put(moment, id)
    properties = record_properties(SUMMARY, id, datetime.fromisoformat(moment), {})
    text = "\n\n".join([f"# Notes on {day}", *other_fields(fields)])
    return Replaceable(id, f"Daily/Summaries/{day}--{id}.md", properties, text, [])


def _day(given: object, name: str) -> date:
    if given is None:
        return date.today()
    if (moment := as_moment(given)) is None:
        raise InvalidInput(
            f"{name} has the date {as_line(given)[:40]!r}", hint="Give a date such as 2026-03-01."
        )
    return moment.date()
