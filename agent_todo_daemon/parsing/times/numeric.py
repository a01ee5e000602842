"""Dates, clock times and zones in figures, which read the same in either language."""

from __future__ import annotations

from datetime import UTC, timedelta, timezone
from re import Match

from agent_todo_daemon.errors import Refused
from agent_todo_daemon.parsing.times.clock import Clock
from agent_todo_daemon.parsing.times.english import MONTHS
from agent_todo_daemon.parsing.times.reading import Reading, Rule, states

_ISO_DAY = r"\d{4}-\d\d-\d\d|\d{8}|\d{4}-?w\d\d-?\d|\d{4}-\d{3}"
_ISO_CLOCK = r"\d\d(?::?\d\d(?::?\d\d(?:[.,]\d+)?)?)?"
_ISO_OFFSET = r"z|[+-]\d\d(?::?\d\d)?"
_ISO_MOMENT = (
    rf"(?:{_ISO_DAY}|\d{{7}}(?=t))"
    rf"(?:t{_ISO_CLOCK}(?:{_ISO_OFFSET})?| (?=\d\d:){_ISO_CLOCK}(?:{_ISO_OFFSET}))?"
)
_ZONE_COMMENT = r"(?: \([a-z]{2,5}\))?"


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
        return
    try:
        moment = isoparse(f"{day_text}T{clock_text}")
    except (ValueError, OverflowError):
        raise reading.no_such_time() from None
    reading.learn_date(moment)
    reading.learn_clock(Clock(moment.hour, moment.minute, moment.second, half_is_known=True))
    reading.learn(zone=moment.tzinfo)


def _year_first(reading: Reading, match: Match[str]) -> None:
    reading.learn(year=int(match["year"]), month=int(match["month"]))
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
        reading.learn(year=int(year))


def _clock(reading: Reading, match: Match[str]) -> None:
    reading.learn_clock(Clock(int(match[1]), int(match[2]), int(match[3] or 0)))


def _offset(reading: Reading, match: Match[str]) -> None:
    offset = timedelta(hours=int(match[2]), minutes=int(match[3] or 0))
    reading.learn(zone=timezone(-offset if match[1] == "-" else offset))


def _refuse_zone_name(reading: Reading, match: Match[str]) -> None:
    raise Refused(
        'The time zone in "{text}" is not known.',
        "Use UTC or an offset such as +08:00, or leave it out for local time.",
        text=reading.text,
    )


RULES = (
    Rule(r"[ ,、()@]| - "),
    Rule(_ISO_MOMENT, _iso_8601),
    Rule(r"(?P<year>\d{4})([-/.])(?P<month>\d\d?)\2(?P<day>\d\d?)", _year_first),
    Rule(r"(?P<year>\d{4})[-/](?P<month>\d\d?)", _year_first),
    Rule(r"(?P<first>\d\d?)([-/.])(?P<second>\d\d?)\2(?P<year>\d{4})", _day_and_month),
    Rule(r"(?P<first>\d\d?)[-/](?P<second>\d\d?)", _day_and_month),
    Rule(r"(\d\d?):(\d\d)(?::(\d\d)(?:\.\d+)?)?", _clock),
    Rule(r"utc|gmt|ut|z", states(zone=UTC)),
    Rule(rf"(?:utc|gmt) ?([+-])(\d\d?)(?::?([0-5]\d))?{_ZONE_COMMENT}", _offset),
    # A minus with no space before it is more likely a range, as in 9:00-10:00.
    Rule(rf"(\+|(?<= )-)(\d\d):?([0-5]\d){_ZONE_COMMENT}", _offset),
    # Abbreviations clash: CST is both Shanghai and Chicago.
    Rule(r"[a-z][sd]t|[acew]e[sd]?t|[cemp]t|hkt|sgt", _refuse_zone_name),
)
