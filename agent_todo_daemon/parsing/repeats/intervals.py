"""The stored repeats that cron cannot say. Each carries its anchor, so that runs never drift.

every 90 minutes from 2027-01-04T14:00:00+08:00
every 2 weeks on Mon,Fri at 09:00 from 2027-01-08
every 5 months on day 15 at 09:00,17:30 America/New_York from 2027-01-15
3 days after done
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from datetime import UTC, date, datetime, time, timedelta, timezone, tzinfo
from itertools import count, takewhile

from agent_todo_daemon.errors import Refused
from agent_todo_daemon.parsing import cron

SECONDS_IN = {"second": 1, "minute": 60, "hour": 3600}
_LENGTH = r"(?P<count>[1-9][0-9]{0,8}) (?P<unit>second|minute|hour|day|week|month|business day)s?"
_AFTER_DONE = rf"{_LENGTH} after done"
_ELAPSED = (
    r"every (?P<count>[1-9][0-9]{0,8}) (?P<unit>second|minute|hour)s? from (?P<start>\S+T\S+)"
)
_CALENDAR = (
    r"every (?P<count>[1-9][0-9]{0,4}) (?P<unit>day|week|month)s?"
    r"(?: on day (?P<days>[0-9LW,]+)| on (?P<weekdays>[A-Za-z0-9#,]+))?"
    r" at (?P<times>\d\d:\d\d(?:,\d\d:\d\d)*)(?: (?P<zone>\S+))? from (?P<start>[0-9-]{10})"
)
_LAST_YEAR = 9000
_LONGEST = 2000


class Interval:
    """A count of some unit between runs."""

    def __init__(self, match: re.Match[str]) -> None:
        self.count = int(match["count"])
        self.unit = match["unit"]
        days = {"day": 1, "business day": 1, "week": 7, "month": 30}.get(self.unit)
        if self.count * (days or SECONDS_IN[self.unit] / 86400) > 36600:
            raise ValueError(self.count)

    def runs_after(self, after: datetime) -> Iterator[datetime]:
        raise NotImplementedError


class AfterDone(Interval):
    """Counts from the end of the last run."""

    def runs_after(self, after: datetime) -> Iterator[datetime]:
        from agent_todo_daemon.parsing.times.durations import add_up
        from agent_todo_daemon.parsing.times.moments import moved

        span = add_up(f"{self.count} {self.unit}", "")
        while after.year < _LAST_YEAR:
            after = moved(after, span)
            yield after


class Elapsed(Interval):
    """Counts real time from a moment, whatever the clocks do."""

    def __init__(self, match: re.Match[str]) -> None:
        super().__init__(match)
        self.start = datetime.fromisoformat(match["start"])
        if not self.start.tzinfo or not 1970 < self.start.year < _LAST_YEAR:
            raise ValueError(self.start)

    def runs_after(self, after: datetime) -> Iterator[datetime]:
        step = timedelta(seconds=self.count * SECONDS_IN[self.unit])
        start = self.start.astimezone(UTC)
        first = max(0, (after.astimezone(UTC) - start) // step + 1)
        runs = ((start + steps * step).astimezone(after.tzinfo) for steps in count(first))
        return takewhile(lambda run: run.year < _LAST_YEAR, runs)


class Calendar(Interval):
    """Runs by the wall clock, in every so many days, weeks or months counted from a date."""

    def __init__(self, match: re.Match[str]) -> None:
        super().__init__(match)
        self.start = date.fromisoformat(match["start"])
        self.times = sorted({time.fromisoformat(text) for text in match["times"].split(",")})
        self.days = f"{match['days'] or '*'} * {match['weekdays'] or '*'}"
        self.zone_name: str = match["zone"] or ""
        self.zone = _zone(self.zone_name) if self.zone_name else None
        cron.checked_expression(f"0 0 {self.days}")
        if not 1970 < self.start.year < _LAST_YEAR or not next(self._days_from(self.start), None):
            raise ValueError(self.start)

    def runs_after(self, after: datetime) -> Iterator[datetime]:
        zone = self.zone or after.tzinfo
        latest = after.timestamp()
        for day in self._days_from(max(self.start, after.astimezone(zone).date())):
            for clock in self.times:
                run = _existing(datetime.combine(day, clock, zone))
                if run.timestamp() > latest:
                    latest = run.timestamp()
                    yield run.astimezone(after.tzinfo)

    def _days_from(self, first: date) -> Iterator[date]:
        eve = datetime.combine(first - timedelta(days=1), time(), UTC)
        last_found = first
        for midnight in cron.runs_after(f"0 0 {self.days}", eve):
            day = midnight.date()
            if day.year - last_found.year > 100 or day.year > _LAST_YEAR:
                return
            if (self._period(day) - self._period(self.start)) % self.count == 0:
                last_found = day
                yield day

    def _period(self, day: date) -> int:
        if self.unit == "month":
            return day.year * 12 + day.month
        # Day 1 of the ordinals is a Monday.
        return (day.toordinal() - 1) // (7 if self.unit == "week" else 1)


_FORMS = ((_AFTER_DONE, AfterDone), (_ELAPSED, Elapsed), (_CALENDAR, Calendar))


def is_stored_form(text: str) -> bool:
    return len(text) <= _LONGEST and any(re.fullmatch(form, text) for form, _ in _FORMS)


def load(stored: str) -> Interval | None:
    """Return the interval that the text stores, or None if it is not in one of these forms."""
    for form, kind in _FORMS if len(stored) <= _LONGEST else ():
        if match := re.fullmatch(form, stored):
            try:
                return kind(match)
            except (ValueError, KeyError, OSError):
                raise not_a_repeat(stored) from None
    return None


def not_a_repeat(text: str) -> Refused:
    return Refused(
        "'{expression}' is not a schedule.",
        'Write it like "every weekday at 8", "every 90 minutes" or "*/5 * * * *".',
        expression=text[:200],
    )


def _zone(name: str) -> tzinfo:
    if offset := re.fullmatch(r"UTC([+-])(\d\d):(\d\d)", name):
        size = timedelta(hours=int(offset[2]), minutes=int(offset[3]))
        return timezone(-size if offset[1] == "-" else size)
    from zoneinfo import ZoneInfo

    return ZoneInfo(name)


def _existing(moment: datetime) -> datetime:
    """A time that a clock change skips runs right after the gap, as in cron."""
    while moment.astimezone(UTC).astimezone(moment.tzinfo).time() != moment.time():
        moment += timedelta(minutes=1)
    return moment
