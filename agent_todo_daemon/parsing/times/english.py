"""The English phrases.

dateutil's own parser is not used: it drops a weekday that contradicts the date, reads UTC+8 as
eight hours behind, and fills in what is missing without saying so.
"""

from __future__ import annotations

from datetime import timedelta
from re import Match

from agent_todo_daemon.parsing.times import clock
from agent_todo_daemon.parsing.times.clock import Clock
from agent_todo_daemon.parsing.times.durations import ENGLISH_SPAN, Span, add_up
from agent_todo_daemon.parsing.times.reading import Reading, Rule, names_part, states

MONTHS = (
    *("january", "february", "march", "april", "may", "june"),
    *("july", "august", "september", "october", "november", "december"),
)
_WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
_STEPS = {"last": -1, "this": 0, "this coming": 0, "coming": 0, "the": 0, None: 0, "next": 1}


def _full_or_short(names: tuple[str, ...]) -> str:
    return "|".join((*names, *(name[:3] for name in names)))


def _place_of(name: str, names: tuple[str, ...]) -> int:
    return [full[:3] for full in names].index(name[:3])


_MONTH = rf"(?P<month>{_full_or_short(MONTHS)}|sept)\.?"
_WEEKDAY = rf"(?P<weekday>{_full_or_short(_WEEKDAYS)}|tues|weds|thurs?)\.?"
_DAY = r"(?P<day>\d\d?)(?:st|nd|rd|th)?"
_YEAR = r"(?:[-/](?P<year>\d{4}))?"
_STEP = r"(?P<step>this coming|this|coming|next|last)"
_HOUR = r"(?P<hour>\d\d?)"


def _month_and_day(reading: Reading, match: Match[str]) -> None:
    reading.learn(month=_place_of(match["month"], MONTHS) + 1)
    for name in ("day", "year"):
        if figures := match.groupdict().get(name):
            reading.learn(**{name: int(figures)})


def _weekday(reading: Reading, match: Match[str]) -> None:
    weekday = _place_of(match["weekday"], _WEEKDAYS)
    reading.learn(weekday=weekday)
    if match["step"] == "next":
        reading.learn_weeks_ahead(1)
    elif match["step"] == "last":
        days_since = (reading.today.weekday() - weekday) % 7 or 7
        reading.learn_date(reading.today - timedelta(days=days_since))


def _learn_period(reading: Reading, unit: str, steps: int) -> None:
    if unit.startswith("w"):
        reading.learn_weeks_ahead(steps)
        reading.says_weekend |= unit == "weekend"
    elif unit.startswith("m"):
        reading.learn_months_ahead(steps)
    else:
        reading.learn_years_ahead(steps)


def _period(reading: Reading, match: Match[str]) -> None:
    _learn_period(reading, match["unit"], _STEPS[match["step"]])


def _edge(reading: Reading, match: Match[str]) -> None:
    reading.learn(edge="start" if match[0].startswith(("start", "beginning", "first")) else "end")
    if match["unit"]:
        _learn_period(reading, match["unit"], 0)


def _tonight(reading: Reading, match: Match[str]) -> None:
    reading.learn_days_ahead(0)
    reading.learn_part(clock.NIGHT)


def _twelve_hour_clock(reading: Reading, match: Match[str]) -> None:
    hour, is_pm = int(match["hour"]), match["half"] == "p"
    # 15:00 pm only repeats itself, but 15am and 0pm mean nothing.
    if hour not in (range(1, 24) if is_pm else range(13)):
        raise reading.no_such_time()
    minute, second = int(match["minute"] or 0), int(match["second"] or 0)
    reading.learn_clock(Clock(hour % 12 + 12 * is_pm, minute, second, half_is_known=True))


def _bare_hour(reading: Reading, match: Match[str]) -> None:
    reading.learn_clock(Clock(int(match["hour"])))
    reading.hour_is_bare = True


def _span(reading: Reading, match: Match[str]) -> None:
    span = add_up(match["span"], reading.text)
    reading.learn(span=span.backwards() if match["ago"] else span)


RULES = (
    Rule(r"by|before(?= )|on|at|in|within|until|till?|due|deadline:?|the|of|from|starting"),
    Rule(r"not? later than|not before|some ?time"),
    Rule(r"after", states(says_after=True)),
    Rule(r"(?:right )?now", states(span=Span())),
    Rule(
        rf"\+?(?P<span>{ENGLISH_SPAN})(?: from now| from today| later|'? time| (?P<ago>ago))?",
        _span,
    ),
    Rule(
        r"(?:later )?today|this(?= morning| afternoon| evening)", lambda r, _: r.learn_days_ahead(0)
    ),
    Rule(r"tonight|tonite", _tonight),
    Rule(r"tomorrow|tmrw?", lambda r, _: r.learn_tomorrow()),
    Rule(r"day after tomorrow", lambda r, _: r.learn_days_ahead(2)),
    Rule(r"yesterday|last(?= night)", lambda r, _: r.learn_days_ahead(-1)),
    Rule(r"day before yesterday", lambda r, _: r.learn_days_ahead(-2)),
    Rule(rf"(?:{_STEP} )?{_WEEKDAY}", _weekday),
    Rule(rf"(?:{_STEP} |(?=weekend))(?P<unit>weekend|week|month|year)", _period),
    Rule(r"(week|month|year) after next", lambda r, match: _learn_period(r, match[1], 2)),
    Rule(
        r"(?:end|start|beginning|(?:first|last) day) of(?: (?:the )?(?P<unit>week|month|year))?",
        _edge,
    ),
    Rule(r"eo(?P<unit>[wmy])", _edge),
    Rule(r"(?P<unit>week|month|year)[ -]end", _edge),
    Rule(_MONTH, _month_and_day),
    Rule(rf"{_MONTH}(?: the |[ /-])?{_DAY}{_YEAR}", _month_and_day),
    Rule(rf"{_DAY}(?: of |\. |[ /-])?{_MONTH}{_YEAR}", _month_and_day),
    Rule(rf"(?P<year>\d{{4}})[ /-]{_MONTH}[ /-]{_DAY}", _month_and_day),
    # "The 2nd Monday" is not the second day of a month.
    Rule(rf"(\d\d?)(?:st|nd|rd|th)(?! {_WEEKDAY})", lambda r, match: r.learn(day=int(match[1]))),
    # Other four-figure numbers are more likely clock times, such as 2359.
    Rule(r"(?:19[7-9]|20\d)\d", lambda r, match: r.learn(year=int(match[0]), year_is_bare=True)),
    Rule(r"morning", names_part(clock.MORNING)),
    Rule(r"noon|midday", names_part(clock.NOON)),
    Rule(r"afternoon", names_part(clock.AFTERNOON)),
    Rule(r"evening|night", names_part(clock.NIGHT)),
    Rule(r"midnight", names_part(clock.MIDNIGHT)),
    Rule(r"eod|end of (?:the )?day", names_part(clock.END_OF_DAY)),
    Rule(r"cob|eob|(?:close|end) of (?:business(?: day)?|work)", names_part(clock.END_OF_WORK)),
    Rule(
        rf"{_HOUR}(?:[:.](?P<minute>\d\d)(?::(?P<second>\d\d))?)? ?(?P<half>[ap])\.?m\.?",
        _twelve_hour_clock,
    ),
    Rule(rf"{_HOUR}(?: ?o'?clock|(?= noon| midnight| tonight| in the | at night))", _bare_hour),
    Rule(
        rf"(?:(?<=at )|(?<=night )|(?<=morning )|(?<=afternoon )|(?<=evening )){_HOUR}", _bare_hour
    ),
)
