"""Works out which days of the calendar a reading names."""

from __future__ import annotations

from calendar import monthrange
from collections.abc import Iterator
from datetime import date, timedelta
from typing import NamedTuple

from agent_todo_daemon.parsing.times.reading import Reading

# A year inside each limit of datetime and of the system's zone tables.
_YEARS = range(1971, 9999)
# The longest wait for a 29 February.
_YEARS_TO_SEARCH = 8
_SATURDAY, _SUNDAY = 5, 6


class Days(NamedTuple):
    """A stretch of days, both ends included."""

    first: date
    last: date


def named_days(reading: Reading) -> Days | None:
    """Return the day, week, month or year named; None for a weekday alone or for no date."""
    if reading.day is not None:
        return _one_day(reading, reading.day)
    if reading.month is None and reading.year is None:
        return None if reading.monday is None else _week(reading, reading.monday)
    is_bare_number = reading.year_is_bare and reading.month is None and not reading.edge
    lacks_its_day = (reading.clock or reading.part) and not reading.edge
    if is_bare_number or lacks_its_day or reading.monday or reading.weekday is not None:
        raise reading.not_a_time()
    if reading.year is not None and reading.year not in _YEARS:
        raise reading.no_such_day()
    if reading.month is None and reading.year is not None:
        return Days(date(reading.year, 1, 1), date(reading.year, 12, 31))
    for year, month in _months(reading):
        return Days(date(year, month, 1), date(year, month, monthrange(year, month)[1]))
    raise reading.no_such_day()


def _week(reading: Reading, monday: date) -> Days:
    first, last = (_SATURDAY if reading.says_weekend else 0), _SUNDAY
    if reading.weekday is not None:
        if reading.weekday < first:
            raise reading.contradiction()
        first = last = reading.weekday
    return Days(monday + timedelta(days=first), monday + timedelta(days=last))


def _one_day(reading: Reading, day_of_month: int) -> Days:
    if reading.year is not None and reading.month is None:
        raise reading.not_a_time()
    candidates = (
        date(year, month, day_of_month)
        for year, month in _months(reading)
        if year in _YEARS and 1 <= day_of_month <= monthrange(year, month)[1]
    )
    day = next((d for d in candidates if reading.year is not None or d >= reading.today), None)
    if day is None:
        raise reading.no_such_day()
    monday = day - timedelta(days=day.weekday())
    if reading.weekday not in (None, day.weekday()) or reading.monday not in (None, monday):
        raise reading.contradiction()
    return Days(day, day)


def _months(reading: Reading) -> Iterator[tuple[int, int]]:
    """Yield the months that fit, in order. With no year given, they start from this month."""
    today = reading.today
    months = [month for month in range(1, 13) if reading.month in (None, month)]
    if reading.year is not None:
        yield from ((reading.year, month) for month in months)
        return
    for year in range(today.year, today.year + _YEARS_TO_SEARCH + 1):
        yield from ((year, month) for month in months if (year, month) >= (today.year, today.month))
