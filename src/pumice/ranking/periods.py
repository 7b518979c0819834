"""Dates that a query names, from a closed set of phrases: looser parsers misread "we" and 8080."""

import re
from datetime import date, timedelta
from typing import NamedTuple

_MONTHS = "january february march april may june july august september october november december"
_MONTH_NAMES = _MONTHS.split()
_MONTH = f"(?P<month>{'|'.join(_MONTH_NAMES)}|jan|feb|mar|apr|jun|jul|aug|sept?|oct|nov|dec)"
_YEAR = r"(?P<year>(?:19|20)\d\d)"
_DAY = r"(?P<day>\d\d?)(?:st|nd|rd|th)?"
_UNIT = "(?P<unit>day|week|month|year)"
_COUNTS = ("a", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten")
_COUNT = rf"(?P<count>\d{{1,3}}|one|{'|'.join(_COUNTS)})"
_DAYS_IN = {"day": 1, "week": 7, "month": 30, "year": 365}

_CUES = frozenset({*_MONTH_NAMES, "yesterday", "today", "ago", "last", "past", "this"})
_PHRASES = (
    rf"{_YEAR}-(?P<month>\d\d)(?:-(?P<day>\d\d))?",
    rf"{_DAY} (?:of )?{_MONTH},? {_YEAR}",
    rf"{_MONTH}\.? {_DAY},? {_YEAR}",
    rf"{_MONTH},? (?:of )?{_YEAR}",
    rf"(?:on|in|during|of|last|early|late) {_MONTH}(?: {_DAY})?",
    rf"(?:in|during) {_YEAR}",
    "(?P<named>today|yesterday)",
    rf"{_COUNT} {_UNIT}s? (?P<ago>ago)",
    rf"(?:last|past) {_COUNT} {_UNIT}s",
    rf"(?P<which>this|last|past) {_UNIT}",
)


class Period(NamedTuple):
    """The first and last day, inclusive."""

    first: date
    last: date

    def nearness(self, day: str) -> float:
        """Return 1 for a day in the period, fading to 0 over the days around it."""
        try:
            when = date.fromisoformat(day)
        except ValueError:
            return 0.0
        # Notes are written after what they tell of, rarely before.
        gap = max(3 * (self.first - when).days, (when - self.last).days)
        return 1.0 if gap <= 0 else max(0.0, 0.6 - gap / 20)


def named_period(query: str, today: date) -> Period | None:
    """Return the first period that the query names, the most exact phrases first."""
    text = " ".join(query.lower().split())
    if _CUES.isdisjoint(re.findall("[a-z]+", text)) and not re.search(_YEAR, text):
        return None
    for phrase in _PHRASES:
        if found := re.search(rf"(?<![\w.-]){phrase}(?![\w-]|\.\d)", text):
            parts = {name: value for name, value in found.groupdict().items() if value}
            try:
                relative = "unit" in parts or "named" in parts
                return _relative(parts, today) if relative else _calendar(parts, today)
            except ValueError, OverflowError:
                continue
    return None


def _calendar(parts: dict[str, str], today: date) -> Period:
    if "month" not in parts:
        return _year(int(parts["year"]))
    name = parts["month"]
    month = int(name) if name.isdigit() else [m[:3] for m in _MONTH_NAMES].index(name[:3]) + 1
    year = int(parts.get("year", today.year - (month > today.month)))
    if "day" not in parts:
        return _month(date(year, month, 1))
    day = date(year, month, int(parts["day"]))
    return Period(day, day)


def _relative(parts: dict[str, str], today: date) -> Period:
    if "named" in parts:
        day = today - timedelta(parts["named"] == "yesterday")
        return Period(day, day)
    unit, word = parts["unit"], parts.get("count", "a").replace("one", "a")
    span = timedelta(_DAYS_IN[unit] * (int(word) if word.isdigit() else _COUNTS.index(word) + 1))
    if "ago" in parts:
        slack = timedelta(_DAYS_IN[unit] // 2)
        return Period(today - span - slack, today - span + slack)
    if parts.get("which", "past") == "past":
        return Period(today - span, today)
    current = _holding(unit, today)
    return current if parts["which"] == "this" else _holding(unit, current.first - timedelta(1))


def _holding(unit: str, day: date) -> Period:
    if unit == "week":
        monday = day - timedelta(day.weekday())
        return Period(monday, monday + timedelta(6))
    return {"day": Period(day, day), "month": _month(day), "year": _year(day.year)}[unit]


def _month(day: date) -> Period:
    following = (day.replace(day=28) + timedelta(4)).replace(day=1)
    return Period(day.replace(day=1), following - timedelta(1))


def _year(year: int) -> Period:
    return Period(date(year, 1, 1), date(year, 12, 31))
