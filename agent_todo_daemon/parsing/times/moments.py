"""Turns a reading into one moment, minding the zone's clock changes."""

from __future__ import annotations

from calendar import SATURDAY
from copy import copy
from datetime import UTC, date, datetime, time, timedelta

from dateutil.relativedelta import relativedelta
from dateutil.tz import resolve_imaginary

from agent_todo_daemon.errors import Refused
from agent_todo_daemon.parsing.times.clock import (
    AFTERNOON,
    END_OF_DAY,
    END_OF_WORK,
    WHOLE_DAY,
    DayPart,
)
from agent_todo_daemon.parsing.times.days import named_days
from agent_todo_daemon.parsing.times.durations import Span
from agent_todo_daemon.parsing.times.reading import Reading

# Whoever says "at 5" seldom means 05:00, but may.
_DOUBTFUL_HOURS = range(1, 7)


def resolve(reading: Reading, now: datetime, *, as_deadline: bool) -> datetime:
    if reading.end:
        start, end = _range(reading, reading.end, now)
        moment = end if as_deadline else start
    elif reading.span is not None and not (reading.names_time_of_day or reading.span.workdays):
        moment = _after(reading, reading.span, now)
    else:
        # "After Friday" may or may not include Friday.
        if reading.says_after and not (reading.clock or reading.span or _is_instant(reading.part)):
            raise reading.not_a_time()
        day = _day(reading, now, as_deadline)
        moment = _on(day, time_of_day(reading, as_deadline), reading, now)
    if reading.shift:
        if reading.shift.seconds and not (reading.clock or _is_instant(reading.part)):
            raise reading.not_a_time()
        moment = moved(moment, reading.shift)
    return moment.astimezone(now.tzinfo).replace(microsecond=0)


def _range(reading: Reading, end: Reading, now: datetime) -> tuple[datetime, datetime]:
    """Each end takes what it leaves unsaid from the other, as in "2 to 4pm ET tomorrow"."""
    first, last = copy(reading), copy(end)
    first.end = first.shift = None
    last.takes_daytime = first.takes_daytime
    if first.span is not None and not first.names_time_of_day:
        start, finish = resolve(first, now, as_deadline=False), resolve(last, now, as_deadline=True)
    else:
        first.zone = last.zone = first.zone or last.zone
        if not first.names_day:
            for name in ("year", "month", "day", "monday", "weekday"):
                setattr(first, name, getattr(last, name))
                setattr(last, name, None)
        elif first.day and not first.month:
            first.year, first.month = last.year, last.month
        _share_half_of_day(first, last)
        start = resolve(first, now, as_deadline=False)
        last.today = start.astimezone(last.zone or now.tzinfo).date()
        finish = resolve(last, start, as_deadline=True)
        day = timedelta(days=1)
        if not (first.names_day or first.span) and finish - day > now:  # Today's is under way.
            start, finish = start - day, finish - day
    if finish.timestamp() < start.timestamp():
        raise reading.contradiction()
    return start, finish


def _share_half_of_day(first: Reading, last: Reading) -> None:
    """Choose am or pm for an end that has neither, so that the range is as short as can be."""
    if not (first.names_time_of_day and last.names_time_of_day):
        return
    if _lacks_half(first) and not _lacks_half(last):
        unsure, sure, way = first, last, -1
    elif _lacks_half(last):
        unsure, sure, way = last, first, 1
    else:
        return
    assert unsure.clock
    known = time_of_day(sure, as_deadline=way < 0) / timedelta(hours=1)
    minutes = unsure.clock.minute / 60
    hours = (unsure.clock.hour % 12, unsure.clock.hour % 12 + 12)
    hour = min(hours, key=lambda hour: way * (hour + minutes - known) % 24 or 24)
    unsure.clock = unsure.clock._replace(hour=hour, half_is_known=True)


def _lacks_half(reading: Reading) -> bool:
    clock = reading.clock
    if not clock or clock.half_is_known or reading.part:
        return False
    return reading.hour_is_bare and 1 <= clock.hour <= 12


def _is_instant(part: DayPart | None) -> bool:
    return part is not None and part.start == part.end


def _after(reading: Reading, span: Span, now: datetime) -> datetime:
    has_stray_zone = reading.zone and not reading.names_time_of_day
    if named_days(reading) or reading.weekday is not None or reading.edge or has_stray_zone:
        raise reading.not_a_time()
    return moved(now, span)


def moved(moment: datetime, span: Span) -> datetime:
    """Move by the calendar first, keeping the wall-clock time, then let the seconds elapse."""
    if span.months or span.days or span.workdays:
        moment += relativedelta(months=span.months, days=span.days)
        step = timedelta(days=1 if span.workdays > 0 else -1)
        for _ in range(abs(span.workdays)):
            moment += step
            while moment.weekday() >= SATURDAY:
                moment += step
        moment = resolve_imaginary(moment)
    return (moment.astimezone(UTC) + timedelta(seconds=span.seconds)).astimezone(moment.tzinfo)


def _day(reading: Reading, now: datetime, as_deadline: bool) -> date:
    if reading.span is not None:
        if reading.span.seconds:
            raise reading.contradiction()
        return _after(reading, reading.span, now).astimezone(now.tzinfo).date()
    days = named_days(reading)
    if days and days.first != days.last:
        takes_last = reading.edge == "end" if reading.edge else as_deadline
        return days.last if takes_last else days.first
    if reading.edge:
        if reading.edge == "start" or (days is None and reading.weekday is None):
            raise reading.not_a_time()
        reading.learn_part(END_OF_DAY)
    return days.first if days else _coming_day(reading, now)


def _coming_day(reading: Reading, now: datetime) -> date:
    """Return the first day on which the weekday or time of day has not yet passed."""
    if reading.weekday is None and not (reading.clock or reading.part):
        raise reading.not_a_time()
    end = time_of_day(reading, as_deadline=True)
    this_minute = now.replace(second=0, microsecond=0).timestamp()
    # Yesterday's night, or its date in a zone further west, may not be over.
    days = (reading.today + timedelta(days=ahead) for ahead in range(-2, 10))
    return next(
        day
        for day in days
        if reading.weekday in (None, day.weekday())
        and _on(day, end, reading, now).timestamp() >= this_minute
    )


def time_of_day(reading: Reading, as_deadline: bool) -> timedelta:
    part = reading.part or WHOLE_DAY
    if reading.clock is None:
        # agent-todo 1.2.1 made 明天 18:00, and its users rely on that.
        if as_deadline and reading.says_tomorrow and part == WHOLE_DAY:
            return END_OF_WORK.end
        return part.end if as_deadline else part.start
    if _lacks_half(reading) and reading.clock.hour in _DOUBTFUL_HOURS and not reading.uses_24_hours:
        if not reading.takes_daytime:
            raise Refused(
                '"{text}" could be {hour}am or {hour}pm.',
                "Add am or pm.",
                text=reading.text,
                hour=reading.clock.hour,
            )
        part = AFTERNOON
    since_midnight = reading.clock.within(part)
    if since_midnight is None:
        raise reading.contradiction()
    return since_midnight


def _on(day: date, since_midnight: timedelta, reading: Reading, now: datetime) -> datetime:
    midnight = datetime.combine(day, time(), reading.zone or now.tzinfo)
    return resolve_imaginary(midnight + since_midnight)
