"""Dates and clock times in figures, which read the same in either language."""

from __future__ import annotations

from re import Match

from agent_todo_daemon.errors import Refused
from agent_todo_daemon.parsing.times.clock import Clock
from agent_todo_daemon.parsing.times.english import MONTHS
from agent_todo_daemon.parsing.times.reading import Reading, Rule, refuse

_ISO_DAY = r"\d{4}-\d\d-\d\d|\d{8}|\d{4}-?w\d\d-?\d|\d{4}-\d{3}"
_ISO_CLOCK = r"\d\d(?::?\d\d(?::?\d\d(?:[.,]\d+)?)?)?"
_ISO_OFFSET = r"z|[+-]\d\d(?::?\d\d)?"
_ISO_MOMENT = (
    rf"(?:{_ISO_DAY}|\d{{7}}(?=t))"
    rf"(?:t{_ISO_CLOCK}(?:{_ISO_OFFSET})?| (?=\d\d:){_ISO_CLOCK}(?:{_ISO_OFFSET}))?"
)


def _iso_8601(reading: Reading, match: Match[str]) -> None:
    # Unlike datetime.fromisoformat, this knows ordinal dates and 24:00.
    from dateutil.parser import isoparse

    day_text, _, clock_text = match[0].upper().replace(" ", "T").partition("T")
    try:
        day = isoparse(day_text)
    except (ValueError, OverflowError):
        raise reading.no_such_day() from None
    # isoparse lets week 53 of a short year run on into the next.
    if "W" in day_text and day.isocalendar().year != int(day_text[:4]):
        raise reading.no_such_day()
    if not clock_text:
        reading.learn_date(day)
        reading.learn(uses_24_hours=True)
        return
    try:
        moment = isoparse(f"{day_text}T{clock_text}")
    except (ValueError, OverflowError):
        raise reading.no_such_time() from None
    reading.learn_date(moment)
    reading.learn_clock(Clock(moment.hour, moment.minute, moment.second, half_is_known=True))
    reading.learn(zone=moment.tzinfo)


def _year_first(reading: Reading, match: Match[str]) -> None:
    reading.learn(year=int(match["year"]), month=int(match["month"]), uses_24_hours=True)
    if day := match.groupdict().get("day"):
        reading.learn(day=int(day))


def _day_and_month(reading: Reading, match: Match[str]) -> None:
    first, second = int(match["first"]), int(match["second"])
    year = match.groupdict().get("year")
    if first != second and 1 <= first <= 12 and 1 <= second <= 12:
        raise Refused(
            '"{text}" could be {day_first} or {month_first}.',
            "Put the year first: {one_date} or {other_date}.",
            text=reading.text,
            day_first=f"{first} {MONTHS[second - 1].title()}",
            month_first=f"{MONTHS[first - 1].title()} {second}",
            one_date=f"{year or reading.today.year}-{second:02}-{first:02}",
            other_date=f"{year or reading.today.year}-{first:02}-{second:02}",
        )
    reading.learn(month=min(first, second), day=max(first, second))
    if year:
        reading.learn(year=int(year), uses_24_hours=True)


def _clock(reading: Reading, match: Match[str]) -> None:
    clock = Clock(int(match[1]), int(match[2]), int(match[3] or 0))
    reading.learn_clock(clock, is_bare=len(match[1]) == 1 and not match[3])


RULES = (
    Rule(r"[ ,、()@]| - "),
    Rule(r"-|(?<=\S)~|~(?= )", refuse),  # Unless it joins a range.
    Rule(_ISO_MOMENT, _iso_8601),
    Rule(r"(?P<year>\d{4})([-/.])(?P<month>\d\d?)\2(?P<day>\d\d?)", _year_first),
    Rule(r"(?P<year>\d{4})[-/](?P<month>\d\d?)", _year_first),
    Rule(r"(?P<first>\d\d?)([-/.])(?P<second>\d\d?)\2(?P<year>\d{4})", _day_and_month),
    Rule(r"(?P<first>\d\d?)[-/](?P<second>\d\d?)", _day_and_month),
    Rule(r"(\d\d?):(\d\d)(?::(\d\d)(?:\.\d+)?)?", _clock),
)
