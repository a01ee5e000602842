"""How a task repeats: read from words or cron, stored as text, and said back in words.

The stored form is a cron expression where cron can say it, and otherwise one of `intervals`.
"""

from __future__ import annotations

from collections.abc import Iterator
from datetime import UTC, datetime, timedelta, timezone
from itertools import islice, pairwise

from agent_todo_daemon.errors import Refused
from agent_todo_daemon.parsing import cron
from agent_todo_daemon.parsing.repeats import intervals

# Enough to see two runs in one day, however the runs of a day or a week are spread.
_RUNS_TO_COMPARE = 10


def read_repeat(text: str, now: datetime, *, takes_daytime: bool = False) -> str:
    """Return the stored form. `takes_daytime` reads "at 3" as 15:00 instead of refusing it."""
    if cron.is_expression(text):
        return cron.checked_expression(text)
    stored = " ".join(text.split())
    if not intervals.is_stored_form(stored):
        from agent_todo_daemon.parsing.repeats.compose import stored_form

        stored = stored_form(text, now, takes_daytime=takes_daytime)
    check_repeat(stored)
    return stored


def as_cron(text: str) -> str:
    """Return a cron expression for an expression or for words, or refuse what cron cannot say."""
    # A fixed day in no named zone, so that a setting means the same whenever it is read.
    stored = read_repeat(text, datetime(2000, 1, 1, tzinfo=timezone(timedelta(), "local")))
    if not cron.is_expression(stored):
        raise Refused(
            "'{expression}' is not a schedule that cron can keep.",
            'Use fixed local times, as in "every weekday at 8" or "every 15 minutes".',
            expression=text,
        )
    return stored


def check_repeat(stored: str) -> None:
    """Refuse a stored form that is wrong or never comes due."""
    if not intervals.load(stored):
        cron.checked_expression(stored)


def runs_after(stored: str, after: datetime) -> Iterator[datetime]:
    """Yield the runs later than `after`, in its zone."""
    interval = intervals.load(stored)
    return interval.runs_after(after) if interval else cron.runs_after(stored, after)


def counts_from_done(stored: str) -> bool:
    """Tell whether `runs_after` is to be given the time at which the last run was finished."""
    return isinstance(intervals.load(stored), intervals.AfterDone)


def describe(stored: str, language: str) -> str:
    from agent_todo_daemon.parsing.repeats.description import in_words

    return in_words(stored, language)


def is_more_often_than_daily(stored: str, now: datetime) -> bool:
    runs = islice(runs_after(stored, now.astimezone(UTC)), _RUNS_TO_COMPARE)
    # One short gap is only a clock change.
    return sum(later - run < timedelta(days=1) for run, later in pairwise(runs)) > 1
