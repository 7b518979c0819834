"""Dates as notes hold them."""

import re
from datetime import UTC, date, datetime

from pumice.errors import InvalidInput

# fromisoformat alone would also take 20270102 and 2027-W01-6.
_ISO = r"\d{4}-\d\d-\d\d([T ]\d\d:\d\d(:\d\d(\.\d+)?)?(Z|[+-]\d\d(:?[0-5]\d)?)?)?"
# 2026-03-01, 2026/03/01, 20260301, and a Zettelkasten's 202603011200.
_DAY_IN_PATH = (
    r"(?<![0-9])(?P<year>(?:19|20)[0-9]{2})(?P<gap>[-_./]?)(?P<month>[01][0-9])(?P=gap)"
    r"(?P<day>[0-3][0-9])(?:[0-9]{4}|[0-9]{6})?(?![0-9])"
)


def parse_day(text: str) -> date | None:
    """Return the day that an ISO date or date-time names, in its own time zone."""
    text = text.strip()
    if not re.fullmatch(_ISO, text):
        return None
    try:
        return datetime.fromisoformat(text).date()
    except ValueError:
        return None


def day_in_path(path: str) -> date | None:
    """Return the day in a file's name, else in the nearest folder that names one."""
    for found in reversed(list(re.finditer(_DAY_IN_PATH, path))):
        if day := parse_day(f"{found['year']}-{found['month']}-{found['day']}"):
            return day
    return None


def timestamp() -> str:
    """Return the present moment in UTC, to the second."""
    return datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%SZ")


def checked_day(text: str) -> str:
    if (day := parse_day(text)) is None:
        raise InvalidInput(f"{text[:40]!r} is not a date", hint="Write it as 2027-03-01.")
    return day.isoformat()
