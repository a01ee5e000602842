"""Turns a reading into one moment, minding the zone's clock changes."""

from __future__ import annotations

from datetime import UTC, date, datetime, time, timedelta

from dateutil.relativedelta import relativedelta
from dateutil.tz import resolve_imaginary

from agent_todo_daemon.errors import Refused
from agent_todo_daemon.parsing.times.clock import (
    END_OF_DAY,
    END_OF_WORK,
    MORNING,
    WHOLE_DAY,
    DayPart,
)
from agent_todo_daemon.parsing.times.days import named_days
from agent_todo_daemon.parsing.times.durations import Span
from agent_todo_daemon.parsing.times.reading import Reading

# Whoever says "at 5" seldom means 05:00, but may.
_DOUBTFUL_HOURS = range(1, 7)


def resolve(reading: Reading, now: datetime, *, as_deadline: bool) -> datetime:
    if reading.span is not None and not (reading.clock or reading.part):
        moment = _after(reading, reading.span, now)
    else:
        # "After Friday" may or may not include Friday.
        if reading.says_after and not (reading.clock or reading.span or _is_instant(reading.part)):
            raise reading.not_a_time()
        day = _day(reading, now, as_deadline)
        moment = _on(day, _time_of_day(reading, as_deadline), reading, now)
    return moment.astimezone(now.tzinfo).replace(microsecond=0)


def _is_instant(part: DayPart | None) -> bool:
    return part is not None and part.start == part.end


def _after(reading: Reading, span: Span, now: datetime) -> datetime:
    """Move by the calendar first, keeping the wall-clock time, then let the seconds elapse."""
    if named_days(reading) or reading.weekday is not None or reading.edge or reading.zone:
        raise reading.not_a_time()
    if span.months or span.days:
        now = resolve_imaginary(now + relativedelta(months=span.months, days=span.days))
    return now.astimezone(UTC) + timedelta(seconds=span.seconds)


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
    end = _time_of_day(reading, as_deadline=True)
    this_minute = now.replace(second=0, microsecond=0).timestamp()
    # Yesterday's night, or its date in a zone further west, may not be over.
    days = (reading.today + timedelta(days=ahead) for ahead in range(-2, 10))
    return next(
        day
        for day in days
        if reading.weekday in (None, day.weekday())
        and _on(day, end, reading, now).timestamp() >= this_minute
    )


def _time_of_day(reading: Reading, as_deadline: bool) -> timedelta:
    part = reading.part or WHOLE_DAY
    if reading.clock is None:
        # agent-todo 1.2.1 made 明天 and 明早 18:00, and its users rely on that.
        if as_deadline and reading.says_tomorrow and part in (WHOLE_DAY, MORNING):
            return END_OF_WORK.end
        return part.end if as_deadline else part.start
    if reading.hour_is_bare and not reading.part and reading.clock.hour in _DOUBTFUL_HOURS:
        raise Refused(
            '"{text}" could be {hour}am or {hour}pm.',
            "Add am or pm.",
            text=reading.text,
            hour=reading.clock.hour,
        )
    time_of_day = reading.clock.within(part)
    if time_of_day is None:
        raise reading.contradiction()
    return time_of_day


def _on(day: date, time_of_day: timedelta, reading: Reading, now: datetime) -> datetime:
    midnight = datetime.combine(day, time(), reading.zone or now.tzinfo)
    return resolve_imaginary(midnight + time_of_day)
