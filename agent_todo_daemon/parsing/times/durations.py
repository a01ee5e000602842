"""Lengths of time: `90 min`, `1h30m`, `an hour and a half`, `两小时`."""

from __future__ import annotations

import re
from datetime import timedelta
from typing import NamedTuple

from agent_todo_daemon.errors import Refused
from agent_todo_daemon.parsing.times.spelling import CHINESE_NUMBER, normalise, whole_number

_SECONDS_IN_DAY = 86400
_DAYS_IN_MONTH = 30  # Only for "half a month" and for the limit below.
_LONGEST_YEARS = 100


class Span(NamedTuple):
    """Months and days move the calendar; seconds elapse. They differ across a clock change."""

    months: int = 0
    days: int = 0
    seconds: float = 0

    def backwards(self) -> Span:
        return Span(-self.months, -self.days, -self.seconds)


_UNITS = {
    name: unit
    for names, unit in {
        "s sec secs second seconds 秒 秒钟": Span(seconds=1),
        "m min mins minute minutes 分 分钟": Span(seconds=60),
        "刻钟": Span(seconds=900),
        "h hr hrs hour hours 小时 钟头": Span(seconds=3600),
        "d day days 天 日": Span(days=1),
        "w wk wks week weeks 周 星期 礼拜": Span(days=7),
        "fortnight fortnights": Span(days=14),
        "mo month months 月": Span(months=1),
        "y yr yrs year years 年": Span(months=12),
    }.items()
    for name in names.split()
}
_ONE_TO_TWELVE = "one two three four five six seven eight nine ten eleven twelve"
_TWENTY_TO_NINETY = "twenty thirty forty fifty sixty seventy eighty ninety"
_AMOUNTS = {
    **dict.fromkeys(("half", "half a", "half an", "a half", "半"), 0.5),
    **dict.fromkeys(("quarter of an", "a quarter of an"), 0.25),
    **dict.fromkeys(("a", "an"), 1),
    **{name: amount for amount, name in enumerate(_ONE_TO_TWELVE.split(), 1)},
    **{name: tens * 10 for tens, name in enumerate(_TWENTY_TO_NINETY.split(), 2)},
    "fifteen": 15,
    "forty-five": 45,
}


def _any_of(names: list[str]) -> str:
    return "|".join(sorted(names, key=len, reverse=True))


_DECIMAL = r"\d*+\.\d++|\d++"
_ENGLISH_AMOUNT = _any_of([name for name in _AMOUNTS if name.isascii()])
_ENGLISH_UNIT = _any_of([name for name in _UNITS if name.isascii()])
_CHINESE_UNIT = _any_of([name for name in _UNITS if not name.isascii()])
_ENGLISH_TERM = (
    rf"({_DECIMAL}|(?:{_ENGLISH_AMOUNT})(?= ))( and a half)? ?({_ENGLISH_UNIT})(?![a-z])"
    r"( and a half(?! [a-z]))?"
)
_CHINESE_TERM = rf"({_DECIMAL}|{CHINESE_NUMBER}|半)个?(半)?({_CHINESE_UNIT})(半(?![个小钟分天]))?"
_TERM = f"{_ENGLISH_TERM}|{_CHINESE_TERM}"

ENGLISH_SPAN = rf"{_ENGLISH_TERM}(?:,? ?(?:and )?{_ENGLISH_TERM})*+"
CHINESE_SPAN = rf"{_CHINESE_TERM}(?:又?{_CHINESE_TERM})*+"


def parse_duration(text: str) -> timedelta:
    """Return a fixed length of time. A day is 24 hours."""
    plain = normalise(text).removeprefix("+")
    if not re.fullmatch(f"{ENGLISH_SPAN}|{CHINESE_SPAN}", plain, re.ASCII):
        raise _not_a_duration(text)
    span = add_up(plain, text)
    if span.months:
        raise Refused('"{text}" has no fixed length.', "Give it in days, as in 30d.", text=text)
    return timedelta(days=span.days, seconds=span.seconds)


def add_up(plain: str, text: str) -> Span:
    """Add the terms in `plain`, which matched a span pattern. `text` is for messages."""
    months = days = seconds = 0.0
    for term in re.finditer(_TERM, plain, re.ASCII):
        groups = term.groups()
        numeral, half_before, unit_name, half_after = groups[:4] if term[1] else groups[4:]
        try:
            amount = _amount(numeral) + (0.5 if half_before or half_after else 0)
        except ValueError:
            raise _not_a_duration(text) from None
        unit = _UNITS[unit_name]
        months += amount * unit.months
        days += amount * unit.days
        seconds += amount * unit.seconds
    if months * _DAYS_IN_MONTH + days + seconds / _SECONDS_IN_DAY > _LONGEST_YEARS * 366:
        raise Refused(
            '"{text}" is too long a time.',
            "Give at most {years} years.",
            text=text,
            years=_LONGEST_YEARS,
        )
    days += months % 1 * _DAYS_IN_MONTH
    # Rounding keeps a float's error from costing 0.7d a whole second.
    return Span(int(months), int(days), round(seconds + days % 1 * _SECONDS_IN_DAY, 3))


def _amount(numeral: str) -> float:
    if numeral in _AMOUNTS:
        return _AMOUNTS[numeral]
    return float(numeral) if numeral.isascii() else whole_number(numeral)


def _not_a_duration(text: str) -> Refused:
    return Refused(
        '"{text}" is not a length of time.',
        "Give a number and a unit, as in 30s, 5m, 2h, 1d or 1w.",
        text=text,
    )
