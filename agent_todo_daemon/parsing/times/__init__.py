"""Times and lengths of time as people write them, in English or Chinese. Nothing is guessed."""

from __future__ import annotations

from datetime import datetime

from agent_todo_daemon.parsing.times.durations import parse_duration

__all__ = ["parse_deadline", "parse_duration", "parse_not_before"]


def parse_deadline(text: str, now: datetime) -> datetime:
    """Return the moment meant, in `now`'s zone. A day alone means 23:59; tomorrow means 18:00."""
    return _parse(text, now, as_deadline=True)


def parse_not_before(text: str, now: datetime) -> datetime:
    """Return the moment meant, in `now`'s zone. A day, or a part of one, means its start."""
    return _parse(text, now, as_deadline=False)


def _parse(text: str, now: datetime, *, as_deadline: bool) -> datetime:
    # Imported late, so that reading a duration costs neither the grammar nor dateutil.
    from agent_todo_daemon.parsing.times import chinese, english, moments, numeric, reading

    facts = reading.read(text, now.date(), (*numeric.RULES, *english.RULES, *chinese.RULES))
    return moments.resolve(facts, now, as_deadline=as_deadline)
