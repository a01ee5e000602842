"""Times and lengths of time as people write them, in English or Chinese. Nothing is read by half.

The grammar is imported late, so that a duration or an ISO time costs neither it nor dateutil.
"""

from __future__ import annotations

import re
from datetime import UTC, datetime, timedelta

from agent_todo_daemon.parsing.times.durations import parse_duration
from agent_todo_daemon.parsing.times.spoken_time import SpokenTime

__all__ = [
    "SpokenTime",
    "find_time",
    "is_relative",
    "parse_deadline",
    "parse_duration",
    "parse_not_before",
]


def parse_deadline(text: str, now: datetime) -> datetime:
    """Return the moment meant, in `now`'s zone. A day alone means 23:59; tomorrow means 18:00."""
    return _plain_moment(text, now) or _parse(text, now, as_deadline=True)


def parse_not_before(text: str, now: datetime) -> datetime:
    """Return the moment meant, in `now`'s zone. A day, a part of one or a range means its start."""
    return _plain_moment(text, now) or _parse(text, now, as_deadline=False)


def is_relative(text: str, now: datetime) -> bool:
    """Tell a time that each run of a series can read anew, such as `Friday`, from a date."""
    from agent_todo_daemon.parsing.times.grammar import read

    # In another month of another year, only a date that is written out says the same.
    first, second = read(text, now), read(text, now + timedelta(days=500))
    written = (first.year, first.month)
    return written == (None, None) or written != (second.year, second.month)


def find_time(sentence: str, now: datetime) -> SpokenTime | None:
    """Say when the speaker of a promise is to act. None means that it names no time of its own."""
    from agent_todo_daemon.parsing.times import spoken

    return spoken.find_time(sentence, now)


def _plain_moment(text: str, now: datetime) -> datetime | None:
    """Read the forms that scripts pass. Anything doubtful is left to the grammar."""
    if re.fullmatch(r"[0-9]{1,4}[smh]", text):
        moment = now.astimezone(UTC) + parse_duration(text)
        return moment.astimezone(now.tzinfo).replace(microsecond=0)
    if not re.fullmatch(r"20\d\d-\d\d-\d\d[T ]\d\d:\d\d(:\d\d)?(Z|[+-]\d\d:[0-5]\d)?", text):
        return None
    try:
        written = datetime.fromisoformat(text)
    except ValueError:
        return None
    if written.tzinfo:
        return written.astimezone(now.tzinfo)
    moment = written.replace(tzinfo=now.tzinfo).astimezone(UTC).astimezone(now.tzinfo)
    return moment if moment.replace(tzinfo=None) == written else None


def _parse(text: str, now: datetime, *, as_deadline: bool) -> datetime:
    from agent_todo_daemon.parsing.times.grammar import read
    from agent_todo_daemon.parsing.times.moments import resolve

    return resolve(read(text, now), now, as_deadline=as_deadline)
