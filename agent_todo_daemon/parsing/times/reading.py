"""The facts that a time states, and the rules by which phrases state them."""

from __future__ import annotations

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import date, datetime, timedelta, tzinfo
from functools import cached_property
from typing import Literal

from dateutil.relativedelta import relativedelta

from agent_todo_daemon.errors import Refused
from agent_todo_daemon.parsing.times.clock import MIDNIGHT, NIGHT, Clock, DayPart
from agent_todo_daemon.parsing.times.durations import Span


@dataclass
class Reading:
    """What a text says. Each fact has one value, so "tomorrow, Jan 9" must agree with itself."""

    text: str
    now: datetime
    today: date = field(init=False)
    year: int | None = None
    month: int | None = None
    day: int | None = None
    monday: date | None = None
    weekday: int | None = None
    edge: Literal["start", "end"] | None = None
    part: DayPart | None = None
    clock: Clock | None = None
    zone: tzinfo | None = None
    span: Span | None = None
    shift: Span | None = None  # From the time named, as in "an hour before 5pm".
    end: Reading | None = None  # The other end of a range.
    says_tomorrow: bool = False
    says_weekend: bool = False
    says_after: bool = False
    year_is_bare: bool = False
    hour_is_bare: bool = False
    uses_24_hours: bool = False
    takes_daytime: bool = False  # For a bare hour, which is otherwise refused if in doubt.

    def __post_init__(self) -> None:
        self.today = self.now.date()

    @property
    def names_day(self) -> bool:
        return any((self.year, self.month, self.day, self.monday, self.weekday is not None))

    @property
    def names_time_of_day(self) -> bool:
        return bool(self.clock or self.part)

    def is_of_a_kind_with(self, other: Reading) -> bool:
        return (
            (self.names_day and other.names_day)
            or (self.names_time_of_day and other.names_time_of_day)
            or (self.span is not None and (other.span is not None or self.span == Span()))
        )

    def other_end(self) -> Reading:
        self.end = self.end or Reading(self.text, self.now)
        return self.end

    def learn(self, **facts: object) -> None:
        for name, value in facts.items():
            known = getattr(self, name)
            if known is not None and known is not False and known != value:
                raise self.contradiction()
            setattr(self, name, value)

    def learn_date(self, day: date) -> None:
        self.learn(year=day.year, month=day.month, day=day.day)

    def learn_days_ahead(self, days: int) -> None:
        self.learn_date(self.today + timedelta(days=days))

    def learn_tomorrow(self) -> None:
        self.learn_days_ahead(1)
        self.says_tomorrow = True

    def learn_weeks_ahead(self, weeks: int) -> None:
        self.learn(monday=self.today + timedelta(weeks=weeks, days=-self.today.weekday()))

    def learn_months_ahead(self, months: int) -> None:
        day = self.today + relativedelta(months=months)
        self.learn(year=day.year, month=day.month)

    def learn_years_ahead(self, years: int) -> None:
        self.learn(year=self.today.year + years)

    def learn_quarter(self, quarter: int | None, steps: int = 0) -> None:
        """Learn the end of a quarter of the year. None is the present one."""
        ahead = (3 * quarter - self.today.month) % 12 if quarter else -self.today.month % 3
        self.learn_months_ahead(ahead + 3 * steps)
        self.learn(edge="end")

    def learn_part(self, part: DayPart) -> None:
        if {self.part, part} == {NIGHT, MIDNIGHT}:
            self.part = MIDNIGHT
        else:
            self.learn(part=part)

    def learn_clock(self, clock: Clock, *, is_bare: bool = False) -> None:
        if not clock.exists():
            raise self.no_such_time()
        self.learn(clock=clock, hour_is_bare=is_bare)

    def not_a_time(self) -> Refused:
        return Refused(
            '"{text}" is not a time.',
            "Write it like 2027-01-20 14:00, tomorrow 9am, Friday or in 2 hours.",
            text=self.text,
        )

    def no_such_day(self) -> Refused:
        return Refused(
            '"{text}": there is no such day.', "Check the year, month and day.", text=self.text
        )

    def no_such_time(self) -> Refused:
        return Refused(
            '"{text}": there is no such time of day.',
            "Give a time from 00:00 to 24:00.",
            text=self.text,
        )

    def contradiction(self) -> Refused:
        return Refused(
            'The parts of "{text}" do not agree.', "Give one day and one time.", text=self.text
        )


Action = Callable[[Reading, re.Match[str]], None]

_NOT_INSIDE_A_WORD = r"(?!(?<=[a-z])[a-z]|(?<=\d)\d)"


class Rule:
    """A phrase and what it tells us. One with no action is filler, such as "by"."""

    def __init__(self, pattern: str, action: Action | None = None) -> None:
        self._source = pattern
        self.action = action

    @cached_property
    def pattern(self) -> re.Pattern[str]:
        """Compiled late, since most texts need the rules of only one language."""
        return re.compile(f"(?:{self._source}){_NOT_INSIDE_A_WORD}", re.ASCII)


def states(**facts: object) -> Action:
    return lambda reading, _: reading.learn(**facts)


def names_part(part: DayPart) -> Action:
    return lambda reading, _: reading.learn_part(part)


def refuse(reading: Reading, match: re.Match[str]) -> None:
    """The action of a phrase that is about time, but names no moment."""
    raise reading.not_a_time()
