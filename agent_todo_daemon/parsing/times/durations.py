"""Lengths of time: `90 min`, `1h30m`, `an hour and a half`, `两小时`."""

from __future__ import annotations

import re
from datetime import timedelta
from types import SimpleNamespace

from agent_todo_daemon.errors import Refused
from agent_todo_daemon.parsing.times.spelling import CHINESE_NUMBER, normalise, whole_number

_SECONDS_IN_DAY = 86400
_DAYS_IN_MONTH = 30  # Only for "half a month" and for the limit below.
_LONGEST_YEARS = 100


class Span(SimpleNamespace):
    """A length of time.

    Months and days move the calendar; seconds elapse. They differ across a clock change.
    """

    def __init__(self, months: int = 0, days: int = 0, seconds: float = 0, workdays: int = 0):
        self.months = months
        self.days = days
        self.seconds = seconds
        self.workdays = workdays

    def backwards(self) -> Span:
        return Span(-self.months, -self.days, -self.seconds, -self.workdays)


_UNITS = {
    name.replace("_", " "): unit
    for names, unit in {
        "s sec secs second seconds 秒 秒钟": Span(seconds=1),
        "m min mins minute minutes 分 分钟": Span(seconds=60),
        "刻钟": Span(seconds=900),
        "h hr hrs hour hours 小时 钟头": Span(seconds=3600),
        "d day days 天 日": Span(days=1),
        "business_day business_days working_day working_days workday workdays work_day work_days "
        "weekday weekdays 工作日 工作天": Span(workdays=1),
        "w wk wks week weeks 周 星期 礼拜": Span(days=7),
        "fortnight fortnights": Span(days=14),
        "mo month months 月": Span(months=1),
        "y yr yrs year years 年": Span(months=12),
    }.items()
    for name in names.split()
}
_ONE_TO_NINETEEN = """one two three four five six seven eight nine ten eleven twelve thirteen
    fourteen fifteen sixteen seventeen eighteen nineteen"""
_TWENTY_TO_NINETY = "twenty thirty forty fifty sixty seventy eighty ninety"
NUMBER_WORDS = {
    **{name: amount for amount, name in enumerate(_ONE_TO_NINETEEN.split(), 1)},
    **{name: tens * 10 for tens, name in enumerate(_TWENTY_TO_NINETY.split(), 2)},
}
_AMOUNTS = {
    **dict.fromkeys(("half", "half a", "half an", "a half", "半"), 0.5),
    **dict.fromkeys(("quarter of an", "a quarter of an", "a quarter", "quarter"), 0.25),
    **dict.fromkeys(("a", "an", "another"), 1),
    **dict.fromkeys(("a couple of", "a couple", "couple of", "couple"), 2),
    "three quarters of an": 0.75,
    **NUMBER_WORDS,
}


def _any_of(names: list[str]) -> str:
    return "|".join(sorted(names, key=len, reverse=True))


_DECIMAL = r"\d{0,24}+\.\d{1,24}+|\d{1,24}+"
_TENS, _ONES = "|".join(_TWENTY_TO_NINETY.split()), "|".join(_ONE_TO_NINETEEN.split()[:9])
ENGLISH_NUMBER = rf"(?:(?:{_TENS})[ -](?:{_ONES})|{_any_of(list(NUMBER_WORDS))})"
_FRACTION = _any_of([name for name in _AMOUNTS if name.isascii() and name not in NUMBER_WORDS])
ENGLISH_UNIT = _any_of([name for name in _UNITS if name.isascii()])
CHINESE_UNIT = _any_of([name for name in _UNITS if not name.isascii()])
_ENGLISH_TERM = (
    rf"({_DECIMAL}|(?:{_FRACTION}|{ENGLISH_NUMBER})(?=[ -]))( and a half)?(?: more |[ -])?"
    rf"({ENGLISH_UNIT})(?![a-z])( and a half(?! (?:{ENGLISH_UNIT})(?![a-z])))?"
)
_CHINESE_TERM = rf"({_DECIMAL}|{CHINESE_NUMBER}|半)个?(半)?({CHINESE_UNIT})(半(?![个小钟分天]))?"
_TERM = f"{_ENGLISH_TERM}|{_CHINESE_TERM}"

ENGLISH_SPAN = rf"{_ENGLISH_TERM}(?:,? ?(?:and )?{_ENGLISH_TERM}){{0,6}}+"
CHINESE_SPAN = rf"{_CHINESE_TERM}(?:又?{_CHINESE_TERM}){{0,6}}+"


def parse_duration(text: str) -> timedelta:
    """Return a fixed length of time. A day is 24 hours."""
    plain = normalise(text).removeprefix("+")
    if not re.fullmatch(f"{ENGLISH_SPAN}|{CHINESE_SPAN}", plain, re.ASCII):
        raise _not_a_duration(text)
    span = add_up(plain, text)
    if span.months or span.workdays:
        raise Refused('"{text}" has no fixed length.', "Give it in days, as in 30d.", text=text)
    return timedelta(days=span.days, seconds=span.seconds)


def add_up(plain: str, text: str) -> Span:
    """Add the terms in `plain`, which matched a span pattern. `text` is for messages."""
    months = days = seconds = workdays = 0.0
    for term in re.finditer(_TERM, plain, re.ASCII):
        groups = term.groups()
        numeral, half_before, unit_name, half_after = groups[:4] if term[1] else groups[4:]
        try:
            amount = amount_of(numeral) + (0.5 if half_before or half_after else 0)
        except ValueError:
            raise _not_a_duration(text) from None
        unit = _UNITS[unit_name]
        months += amount * unit.months
        days += amount * unit.days
        seconds += amount * unit.seconds
        workdays += amount * unit.workdays
    if workdays % 1:
        raise _not_a_duration(text)
    if months * _DAYS_IN_MONTH + days + workdays + seconds / _SECONDS_IN_DAY > _LONGEST_YEARS * 366:
        raise Refused(
            '"{text}" is too long a time.',
            "Give at most {years} years.",
            text=text,
            years=_LONGEST_YEARS,
        )
    days += months % 1 * _DAYS_IN_MONTH
    # Rounding keeps a float's error from costing 0.7d a whole second.
    seconds = round(seconds + days % 1 * _SECONDS_IN_DAY, 3)
    return Span(int(months), int(days), seconds, int(workdays))


def amount_of(numeral: str) -> float:
    if numeral in _AMOUNTS:
        return _AMOUNTS[numeral]
    if re.fullmatch(ENGLISH_NUMBER, numeral):
        return sum(NUMBER_WORDS[word] for word in re.split("[ -]", numeral))
    return float(numeral) if numeral.isascii() else whole_number(numeral)


def _not_a_duration(text: str) -> Refused:
    return Refused(
        '"{text}" is not a length of time.',
        "Give a number and a unit, as in 30s, 5m, 2h, 1d or 1w.",
        text=text,
    )
