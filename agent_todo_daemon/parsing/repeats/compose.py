"""Turns the words of a repeat into its stored form."""

from __future__ import annotations

import re
from datetime import UTC, datetime, time, timedelta, tzinfo
from itertools import groupby

from agent_todo_daemon.errors import Refused
from agent_todo_daemon.parsing import cron
from agent_todo_daemon.parsing.repeats import intervals, words
from agent_todo_daemon.parsing.repeats.words import WEEKDAYS, Repeat
from agent_todo_daemon.parsing.times import grammar
from agent_todo_daemon.parsing.times.clock import MIDNIGHT, USUAL_HOUR
from agent_todo_daemon.parsing.times.durations import ENGLISH_SPAN, Span
from agent_todo_daemon.parsing.times.moments import resolve, time_of_day
from agent_todo_daemon.parsing.times.reading import Reading
from agent_todo_daemon.parsing.times.spelling import normalise

_DAY = 24 * 60
_START = re.compile(
    r"\b(?:starting|beginning(?! of)|from(?= tomorrow| today| next | \d{4}-))(?: on| from)? "
    r"(?P<english>.+?)(?=,? every\b|$)|(?:从|^(?!每))(?P<chinese>[^每]+?)(?:开始|起)"
)
_BETWEEN_TIMES = re.compile(r"(?:,|\band\b|[和与及、&])+")
_SHORTHAND = {
    r"(?:business|working|work|office) hours": "9am to 5pm",
    r"\bnightly": "every night",
    rf"^(?=(?:{ENGLISH_SPAN})$)": "every ",
    "早晚": "早上和晚上",
}


def stored_form(text: str, now: datetime, *, takes_daytime: bool) -> str:
    try:
        return _compose(text, now, takes_daytime)
    except (ValueError, StopIteration):
        raise intervals.not_a_repeat(text) from None


def _compose(text: str, now: datetime, takes_daytime: bool) -> str:
    plain, start = normalise(text), None
    if starting := _START.search(plain):
        start = grammar.read(starting["english"] or starting["chinese"], now)
        start.takes_daytime = takes_daytime
        plain = plain.replace(starting[0], " ", 1).strip()
    repeat, readings = _read(plain, text, now)
    for reading in readings:
        # In "at 2 and 5pm" the pm goes for both.
        reading.takes_daytime = takes_daytime or any(
            r.clock and r.clock.half_is_known for r in readings
        )
    span = repeat.every or Span()
    if repeat.counts_from_done:
        if readings or start or repeat != Repeat(span, counts_from_done=True):
            raise ValueError(text)
        return f"{_length(span)} after done"
    if repeat.left_out:
        if not (kept := (repeat.weekdays or set(range(7))) - repeat.left_out):
            raise ValueError(text)
        repeat.weekdays = kept
    if span.workdays == 1:
        repeat.weekdays, repeat.every = set(range(5)), None
    elif span.workdays:
        raise ValueError(text)
    first = resolve(start, now, as_deadline=False) if start else None
    if span.seconds:
        return _within_a_day(repeat, span, readings, first, now)
    if repeat.minute is not None or any(reading.end for reading in readings):
        raise ValueError(text)
    if start and first:
        if start.names_time_of_day and not readings:
            readings = [start]
            first = first.astimezone(start.zone or now.tzinfo)
        if not (repeat.weekdays or repeat.days or repeat.nth_weekdays):
            if span.months:
                repeat.days = [str(first.day)]
            elif span.days % 7 == 0 and span.days:
                repeat.weekdays = {first.weekday()}
    minutes = _minutes(repeat, readings)
    return _by_calendar(repeat, minutes, _zone(readings, now), first, now)


def _read(plain: str, text: str, now: datetime) -> tuple[Repeat, list[Reading]]:
    """Learn the phrases of the repeat, and read what is left as times of day."""
    for short, full in _SHORTHAND.items():
        plain = re.sub(short, full, plain)
    repeat, rest, place = Repeat(), "", 0
    rules = (*words.RULES, *grammar.rules_for(plain))
    repeats = day_follows_time = False
    while place < len(plain):
        found = grammar.longest(plain, place, rules)
        if not found:  # An hour with no "at", as in "every day at 9 and 17".
            if not (number := re.compile(r"\d+").match(plain, place)):
                raise ValueError(text)
            rest, place = f"{rest} at {number[0]}", number.end()
            continue
        rule, match = found
        place = match.end()
        if rule in words.ACTIONS:
            words.ACTIONS[rule](repeat, match)
            repeats |= rule in words.REPEATING
            is_joiner = bool(_BETWEEN_TIMES.fullmatch(match[0]))
            day_follows_time |= not is_joiner and bool(re.search(r"[\d点].*(?:and|[,和、])", rest))
            rest += match[0] if is_joiner else " "
        else:
            rest += match[0]
    if not (repeats or repeat.weekdays or repeat.days or repeat.nth_weekdays):
        raise ValueError(text)
    pieces = [rest] if "between" in rest else _BETWEEN_TIMES.split(rest)
    readings = [reading for piece in pieces if (reading := _time(piece, text, now))]
    # A series has no last day, and "every day until 5pm" names no time to run.
    if re.search(r"until|\btill?\b|到", rest) and not any(reading.end for reading in readings):
        raise ValueError(text)
    # "Monday at 9 and Friday at 5pm" is two schedules.
    if day_follows_time and len(readings) > 1 and len(repeat.weekdays) + len(repeat.days) > 1:
        raise ValueError(text)
    names_days = repeat.weekdays or repeat.days or repeat.nth_weekdays or repeat.months
    if not (repeat.every or names_days or any(reading.part for reading in readings)):
        raise ValueError(text)
    return repeat, readings


def _time(piece: str, text: str, now: datetime) -> Reading | None:
    reading = grammar.read(piece, now, shown=text)
    if reading.names_day or reading.span or reading.shift or reading.edge:
        raise ValueError(text)
    if reading.zone and not reading.names_time_of_day:
        raise ValueError(text)
    return reading if reading.names_time_of_day else None


def _zone(readings: list[Reading], now: datetime) -> tzinfo | None:
    zones = {str(reading.zone): reading.zone for reading in readings if reading.zone}
    if len(zones) > 1:
        raise ValueError(zones)
    return next((zone for name, zone in zones.items() if name != str(now.tzinfo)), None)


def _minutes(repeat: Repeat, readings: list[Reading]) -> list[int]:
    """Return the times of day, in minutes. Those after midnight move the days along."""
    minutes: list[int] = []
    for earlier, reading in zip([None, *readings], readings, strict=False):
        if earlier and earlier.clock and reading.clock and not reading.part:
            # In 下午2点和5点 the afternoon goes for both.
            fits = earlier.part and reading.clock.within(earlier.part) is not None
            is_later = reading.clock.hour > earlier.clock.hour
            reading.part = earlier.part if fits and is_later else None
        minutes.append(time_of_day(reading, as_deadline=False) // timedelta(minutes=1))
    if any(minute >= _DAY for minute in minutes):
        is_midnight = all(reading.part == MIDNIGHT and not reading.clock for reading in readings)
        if (repeat.days or repeat.nth_weekdays) and not is_midnight:
            raise ValueError(minutes)
        if repeat.weekdays and min(minutes) < _DAY:
            raise ValueError(minutes)
        repeat.weekdays = {(day + 1) % 7 for day in repeat.weekdays}
    return sorted({minute % _DAY for minute in minutes}) or [USUAL_HOUR * 60]


def _within_a_day(
    repeat: Repeat, span: Span, readings: list[Reading], first: datetime | None, now: datetime
) -> str:
    """Store an interval of seconds, minutes or hours."""
    seconds = span.seconds + span.days * 86400
    if span.months or seconds % 1 or len(readings) > 1 or repeat.times_a_period not in (None, 1):
        raise ValueError(span)
    step, odd_seconds = divmod(int(seconds), 60)
    has_days = repeat.weekdays or repeat.days or repeat.nth_weekdays or repeat.months
    fits_cron = (
        not odd_seconds and step < _DAY and (60 % step == 0 or (step % 60, _DAY % step) == (0, 0))
    )
    if not (readings or has_days or repeat.minute is not None):
        if not first and not step and 60 % odd_seconds == 0:
            return f"*/{odd_seconds} * * * * *"
        if first or not fits_cron:
            whole = now.replace(microsecond=0, second=now.second if odd_seconds else 0)
            start = first or whole.astimezone(UTC) + timedelta(seconds=seconds)
            anchor = start.astimezone(now.tzinfo).isoformat()
            return f"every {_length(Span(seconds=seconds))} from {anchor}"
    if odd_seconds or (repeat.minute or 0) >= min(step, 60):
        raise ValueError(span)
    if readings:
        begin, end = _hours(readings[0], now)
        # Cron cannot add a last run at 17:00 to "every 15 minutes from 9 to 17".
        end += 0 if step < 60 and fits_cron else 1
    elif fits_cron:
        begin, end = 0, _DAY
    else:
        raise ValueError(span)
    minutes = sorted({minute % _DAY for minute in range(begin + (repeat.minute or 0), end, step)})
    repeat.every = repeat.times_a_period = None
    return _by_calendar(repeat, minutes, _zone(readings, now), first, now)


def _hours(reading: Reading, now: datetime) -> tuple[int, int]:
    """Return the minutes of the day at which a range, or a part of the day, begins and ends."""
    ends = [resolve(reading, now, as_deadline=is_end) for is_end in (False, True)]
    clocks = [moment.astimezone(reading.zone or now.tzinfo) for moment in ends]
    begin, end = (clock.hour * 60 + clock.minute for clock in clocks)
    if begin == end:
        raise ValueError(begin)
    return begin, end if end > begin else end + _DAY


def _by_calendar(
    repeat: Repeat, minutes: list[int], zone: tzinfo | None, first: datetime | None, now: datetime
) -> str:
    count, unit = _period(repeat)
    is_daily = repeat.every == Span(days=1)
    runs = len(minutes) * (1 if is_daily else len(repeat.weekdays) or len(repeat.days) or 1)
    if repeat.times_a_period not in (None, runs):
        raise Refused(
            "The schedule does not say when each of its {count} runs is.",
            'Name them, as in "every day at 9am and 5pm".',
            count=repeat.times_a_period,
        )
    days = ",".join(repeat.days) or "*"
    months = _field(repeat.months) if repeat.months else "*"
    weekdays = ",".join(
        f"{(day + 1) % 7}{'L' if nth < 0 else f'#{nth}'}" for day, nth in repeat.nth_weekdays
    ) or _field({day + 1 for day in repeat.weekdays} or set(range(1, 8)), range(1, 8))
    if weekdays == "7":
        weekdays = "0"
    cron.checked_expression(f"0 0 {days} {months} {weekdays}")

    since = first - timedelta(seconds=1) if first else now
    since = since.astimezone(zone or now.tzinfo)
    clocks = [time(*divmod(minute, 60)) for minute in minutes]
    day = min(
        cron.next_run(f"{clock.minute} {clock.hour} {days} {months} {weekdays}", since)
        for clock in (clocks if len(clocks) < 30 else clocks[-1:])
    ).date()
    hours, past = {clock.hour for clock in clocks}, {clock.minute for clock in clocks}
    starts_later = first is not None and first > now
    if len(hours) * len(past) == len(clocks) and not zone and not starts_later:
        if unit == "month" and count > 1 and 12 % count == 0 and not repeat.months:
            months = _field({(day.month - 1 + ahead) % 12 + 1 for ahead in range(0, 12, count)})
            count = 1
        if count == 1:
            clock_fields = f"{_field(past, range(60))} {_field(hours, range(24))}"
            return f"{clock_fields} {days} {months} {weekdays}"
    if repeat.is_quarterly:
        count = 3
    elif len(repeat.months) == 1:
        count *= 12
    elif repeat.months:
        raise ValueError(repeat)
    names = ",".join(WEEKDAYS[weekday].title() for weekday in sorted(repeat.weekdays)) or weekdays
    on = f" on day {days}" if repeat.days else "" if names == "*" else f" on {names}"
    at = ",".join(f"{clock:%H:%M}" for clock in clocks) + (f" {zone}" if zone else "")
    return f"every {count} {unit}{'s' * (count > 1)}{on} at {at} from {day}"


def _period(repeat: Repeat) -> tuple[int, str]:
    """Return the count and unit between runs, and fill in the days that the words leave out."""
    span = repeat.every or Span()
    is_monthly = bool(repeat.days or repeat.nth_weekdays)
    # Cron would run on either kind of day, where the words mean both.
    kinds = sum(map(bool, (repeat.days, repeat.nth_weekdays, repeat.weekdays)))
    if (
        kinds > 1
        or (span.days and (is_monthly or span.months))
        or (span.months and repeat.weekdays)
    ):
        raise ValueError(repeat)
    if span.months or is_monthly or (repeat.months and not (span.days or repeat.weekdays)):
        is_end = any(day.startswith("L") for day in repeat.days)
        is_end |= any(nth < 0 for _, nth in repeat.nth_weekdays)
        count = span.months or 1
        if not is_monthly:
            repeat.days = ["1"]
        if repeat.is_quarterly:
            repeat.months, count = set(range(3 if is_end else 1, 13, 3)), 1
        elif count % 12 == 0:
            repeat.months, count = repeat.months or {12 if is_end else 1}, count // 12
        elif repeat.months and count > 1:
            raise ValueError(repeat)
        return count, "month"
    if span.days and span.days % 7 == 0:
        repeat.weekdays = repeat.weekdays or {0}
        return span.days // 7, "week"
    if repeat.weekdays and span.days <= 1:
        return 1, "week"
    return span.days or 1, "day"


def _field(values: set[int], whole: range = range(1, 13)) -> str:
    """Spell a set of values as a cron field."""
    ordered = sorted(values)
    if ordered == list(whole):
        return "*"
    if len(ordered) > 1 and whole.start == 0 and ordered == list(whole[:: ordered[1] or 1]):
        return f"*/{ordered[1]}"
    runs = groupby(enumerate(ordered), key=lambda pair: pair[1] - pair[0])
    groups = ([str(value) for _, value in run] for _, run in runs)
    return ",".join(f"{g[0]}-{g[-1]}" if len(g) > 2 else ",".join(g) for g in groups)


def _length(span: Span) -> str:
    """Spell a span in the largest unit that holds it whole."""
    seconds = span.seconds + span.days * 86400 if span.seconds else 0
    sizes = {"month": span.months, "business day": span.workdays, "second": seconds}
    sizes["day"] = 0 if seconds else span.days
    ((unit, count),) = ((unit, count) for unit, count in sizes.items() if count)
    for small, large, size in (
        ("second", "minute", 60),
        ("minute", "hour", 60),
        ("day", "week", 7),
    ):
        if unit == small and count % size == 0:
            unit, count = large, count // size
    if count % 1:
        raise ValueError(span)
    return f"{int(count)} {unit}{'s' * (count > 1)}"
