import re
from datetime import UTC, date, datetime

import pytest

from pumice.notes.dates import parse_day, timestamp


@pytest.mark.parametrize("time", ["", "T09:30", " 09:30:00", "T09:30:00.000Z", "T23:30:00-08:00"])
def test_a_date_or_date_time_gives_its_day(time):
    assert parse_day(f"2027-01-02{time}") == date(2027, 1, 2)


@pytest.mark.parametrize(
    "text", ["", "soon", "2027-02-30", "2027-01-02T25:00", "20270102", "2027-W01-6", "２027-01-02"]
)
def test_anything_else_gives_none(text):
    assert parse_day(text) is None


def test_a_timestamp_is_the_present_in_utc():
    before = datetime.now(UTC).replace(microsecond=0)

    stamp = timestamp()

    assert re.fullmatch(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\dZ", stamp)
    assert before <= datetime.fromisoformat(stamp) <= datetime.now(UTC)
