"""Dates as notes hold them."""

import re
from datetime import UTC, date, datetime

# fromisoformat alone would also take 20270102 and 2027-W01-6.
_ISO = r"\d{4}-\d\d-\d\d([T ]\d\d:\d\d(:\d\d(\.\d+)?)?(Z|[+-]\d\d(:?[0-5]\d)?)?)?"


def parse_day(text: str) -> date | None:
    """Return the day that an ISO date or date-time names, in its own time zone."""
    text = text.strip()
    if not re.fullmatch(_ISO, text):
        return None
    try:
        return datetime.fromisoformat(text).date()
    except ValueError:
        return None


def timestamp() -> str:
    """Return the present moment in UTC, to the second."""
    return datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%SZ")
