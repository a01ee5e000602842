"""The English phrases.

No library's parser is used, because each reads by half. dateutil drops a weekday that contradicts
the date, dateparser the hour of "at 9 tomorrow", and parsedatetime the zone of "9am ET".
"""

from __future__ import annotations

from datetime import date, timedelta
from re import Match

from agent_todo_daemon.parsing.times import clock
from agent_todo_daemon.parsing.times.clock import Clock
from agent_todo_daemon.parsing.times.durations import (
    ENGLISH_NUMBER,
    ENGLISH_SPAN,
    ENGLISH_UNIT,
    NUMBER_WORDS,
    Span,
    add_up,
    amount_of,
)
from agent_todo_daemon.parsing.times.reading import Reading, Rule, names_part, refuse, states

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
_DIAL = r"\d\d?|" + "|".join(list(NUMBER_WORDS)[:12])
_HOUR = rf"(?P<hour>{_DIAL})"
_MINUTE = rf"(?:(?:[:.]|(?<=[a-z])[ -](?=[a-z]))(?P<minute>\d\d|{ENGLISH_NUMBER}))?"
_HALF = r" ?(?P<half>[ap])\.?m\.?"
_LAST_HOUR = rf"(?P<last>{_DIAL})(?::(?P<last_minute>\d\d))?"
_TO = r"(?: ?[-~] ?| (?:to|and|until|till?) )"
_BEFORE_AN_HOUR = "(?:{})".format(
    "|".join(
        rf"(?<=\b{word} )"
        for word in ("at", "by", "before", "after", "around", "about", "until", "than")
    )
    + "|(?<=night )|(?<=morning )|(?<=afternoon )|(?<=evening )|(?<=@)|(?<=@ )"
)
# "From ten to five" is a range.
_FEW_MINUTES = (
    r"(?<!from )(?:a )?(?P<few>half|quarter|five|ten|twenty(?:[ -]five)?"
    r"|[1-5]?\d(?= past| minutes (?:past|to)))(?: minutes)?"
)
_COUNT = rf"\d{{1,4}}(?:\.\d)?|{ENGLISH_NUMBER}"
_UNIT = rf"(?P<unit>{ENGLISH_UNIT})"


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
    if unit := match["unit"]:
        is_over = reading.edge == "start" and not _is_first_day(reading.today, unit)
        _learn_period(reading, unit, int(is_over))


def _is_first_day(day: date, unit: str) -> bool:
    return {"w": day.isoweekday(), "m": day.day, "y": day.timetuple().tm_yday}[unit[0]] == 1


def _tonight(reading: Reading, match: Match[str]) -> None:
    reading.learn_days_ahead(0)
    reading.learn_part(clock.NIGHT)


def _clock(hour: str, minute: str | None, half: str | None, reading: Reading) -> None:
    hours, minutes = int(amount_of(hour)), int(amount_of(minute or "0"))
    if not half:
        reading.learn_clock(Clock(hours, minutes), is_bare=not hour.startswith("0"))
    # 15:00 pm only repeats itself, but 15am and 0pm mean nothing.
    elif hours in (range(1, 24) if half == "p" else range(13)):
        reading.learn_clock(Clock(hours % 12 + 12 * (half == "p"), minutes, half_is_known=True))
    else:
        raise reading.no_such_time()


def _hour(reading: Reading, match: Match[str]) -> None:
    said = match.groupdict()
    _clock(said["hour"], said.get("minute"), said.get("half"), reading)
    if reading.clock and said.get("second"):
        reading.clock = reading.clock._replace(second=int(said["second"]))
    if reading.clock and said.get("few"):
        minutes = {"half": 30, "quarter": 15}.get(said["few"]) or int(amount_of(said["few"]))
        is_past = said["way"] in ("past", "after")
        reading.clock = reading.clock._replace(minute=minutes if is_past else -minutes)
    if said.get("last"):
        _clock(said["last"], said["last_minute"], said["last_half"], reading.other_end())


def _noon_or_midnight(reading: Reading, match: Match[str]) -> None:
    reading.learn_part(clock.NOON if match["hour"] == "noon" else clock.MIDNIGHT)
    minutes = 30 if match["few"] == "half" else 15
    reading.learn_clock(Clock(12, minutes if match["way"] == "past" else -minutes))


def _span(reading: Reading, match: Match[str]) -> None:
    span = add_up(match["span"], reading.text)
    reading.learn(span=span.backwards() if match["ago"] else span)


def _spans(reading: Reading, match: Match[str]) -> None:
    reading.learn(span=add_up(f"{match['low']} {match['unit']}", reading.text))
    reading.other_end().learn(span=add_up(f"{match['high']} {match['unit']}", reading.text))


def _shift(reading: Reading, match: Match[str]) -> None:
    span = add_up(match["span"] or "1 day", reading.text)
    reading.learn(shift=span if match["later"] else span.backwards())


def _days_of_month(reading: Reading, match: Match[str]) -> None:
    _month_and_day(reading, match)
    reading.other_end().learn(day=int(match["last"]))


def _quarter(reading: Reading, match: Match[str]) -> None:
    reading.learn_quarter(int(match[2]) if match[2] else None, _STEPS[match[1]])


RULES = (
    Rule(r"by|before(?= )|on|at|in|within|until|till?|due|deadline:?|the|of|from|starting"),
    Rule(r"not? (?:later|earlier) than|not before|at the (?:latest|earliest)|some ?time|between"),
    Rule(r"around|roughly|approx(?:imately|\.)?|or so|sharp|exactly|over|during"),
    Rule(r"(?:early|late|later)(?= (?:in the |this |tomorrow )?(?:morning|afternoon|evening))"),
    Rule(r"later(?= this | tonight| on )|late(?= tonight)"),
    Rule(rf"~(?=\d)|about(?= (?:\d|{ENGLISH_NUMBER}|an? |half|noon|midnight))"),
    Rule(r"(?:just )?under(?= )|less than"),
    Rule(rf"(?:the )?next(?= (?:{ENGLISH_SPAN}|\d))"),
    Rule(r"to|through|thru|and", refuse),  # Unless it joins a range.
    Rule(r"after", states(says_after=True)),
    Rule(r"(?:right )?now", states(span=Span())),
    Rule(
        rf"\+?(?P<span>{ENGLISH_SPAN})(?: from now| from today| later|'? time| (?P<ago>ago))?",
        _span,
    ),
    Rule(r"(?:(?<=within )the|the next) hour", states(span=Span(seconds=3600))),
    Rule(r"next (?:business |working |work ?|week)day", states(span=Span(workdays=1))),
    Rule(r"(?:this|(?:the )?same) time tomorrow|tomorrow at this time", states(span=Span(days=1))),
    Rule(r"(?:this|(?:the )?same) time next week", states(span=Span(days=7))),
    Rule(rf"(?P<low>{_COUNT})(?:{_TO}| or )(?P<high>{_COUNT}) ?{_UNIT}(?: from now)?", _spans),
    Rule(rf"(?P<low>an?|one) {_UNIT} or (?P<high>two)", _spans),
    Rule(
        rf"(?:(?P<span>{ENGLISH_SPAN})|the day(?! \w+ (?:tomorrow|yesterday))) "
        r"(?:before(?:hand)?|ahead(?: of(?: time)?)?|prior(?: to)?|earl(?:y|ier)|in advance"
        r"|(?P<later>after|from(?! now| today)))",
        _shift,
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
    Rule(r"eoq|quarter[ -]end|end of (?:(the|this|next) )?quarter|end of q([1-4])", _quarter),
    Rule(rf"early(?: in)?(?= next (?:week|month|year)| {_MONTH})", states(edge="start")),
    Rule(rf"(?:mid[ -]?|middle of )(?=next month|this month|{_MONTH})", states(day=15)),
    Rule(r"mid-?month|middle of the month", states(day=15)),
    Rule(_MONTH, _month_and_day),
    Rule(rf"{_MONTH} {_DAY} ?- ?(?P<last>\d\d?)(?:st|nd|rd|th)?(?!:| ?[ap]\.?m)", _days_of_month),
    Rule(rf"{_DAY}-(?P<last>\d\d?)(?:st|nd|rd|th)? {_MONTH}", _days_of_month),
    Rule(rf"{_MONTH}(?: the |[ /-])?{_DAY}{_YEAR}", _month_and_day),
    Rule(rf"{_DAY}(?: of |\. |[ /-])?{_MONTH}{_YEAR}", _month_and_day),
    Rule(rf"(?P<year>\d{{4}})[ /-]{_MONTH}[ /-]{_DAY}", _month_and_day),
    # "The 2nd Monday" is not the second day of a month.
    Rule(rf"(\d\d?)(?:st|nd|rd|th)(?! {_WEEKDAY})", lambda r, match: r.learn(day=int(match[1]))),
    # Other four-figure numbers are more likely clock times, such as 2359.
    Rule(r"(?:19[7-9]|20\d)\d", lambda r, match: r.learn(year=int(match[0]), year_is_bare=True)),
    Rule(r"morning|first thing|early(?= tomorrow| on )", names_part(clock.MORNING)),
    Rule(r"noon|midday|lunch ?time", names_part(clock.NOON)),
    Rule(r"afternoon", names_part(clock.AFTERNOON)),
    Rule(r"evening|night", names_part(clock.NIGHT)),
    Rule(r"midnight", names_part(clock.MIDNIGHT)),
    Rule(r"eod|end[ -]of[ -](?:the )?day", names_part(clock.END_OF_DAY)),
    Rule(
        r"cob|eob|(?:close|end) of (?:the )?(?:business(?: day)?|work(?:ing)? ?day|work|play)",
        names_part(clock.END_OF_WORK),
    ),
    Rule(rf"{_HOUR}{_MINUTE}(?::(?P<second>[0-5]\d))?{_HALF}(?:-?ish)?", _hour),
    Rule(rf"{_HOUR}(?: ?o'?clock|-?ish|(?= noon| midnight| tonight| at night))", _hour),
    Rule(
        rf"{_HOUR}{_MINUTE}(?= (?:in the|this|tomorrow) (?:morning|afternoon|evening|night))", _hour
    ),
    # "At 5:30" is left to the figures, and "in about 5 minutes" is longer than "about 5".
    Rule(rf"{_BEFORE_AN_HOUR}{_HOUR}{_MINUTE}(?![:%/]|[.,]\d| of )", _hour),
    Rule(rf"{_FEW_MINUTES} (?P<way>past|after|to|till?) {_HOUR}(?:{_HALF}| o'?clock)?", _hour),
    Rule(
        r"(?:a )?(?P<few>half|quarter) (?P<way>past|to) (?P<hour>noon|midnight)", _noon_or_midnight
    ),
    Rule(rf"{_HOUR}{_MINUTE}{_TO}{_LAST_HOUR} ?(?P<last_half>[ap])\.?m\.?", _hour),
    Rule(
        rf"(?:(?<=between )|(?<=from )){_HOUR}{_MINUTE}(?:{_HALF})?{_TO}{_LAST_HOUR}"
        r"(?: ?(?P<last_half>[ap])\.?m\.?| o'?clock)?",
        _hour,
    ),
    Rule(rf"(?:(?<=between )|(?<=from )){_HOUR}(?={_TO}(?:noon|midnight))", _hour),
    Rule(rf"(?:(?<=noon and )|(?<=noon to )){_HOUR}", _hour),
)
