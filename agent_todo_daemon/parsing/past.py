"""Reading a time in the past, as `--since` takes it."""

from __future__ import annotations

import re
from datetime import UTC, datetime, timedelta

from agent_todo_daemon.errors import Refused
from agent_todo_daemon.parsing.times import parse_duration, parse_not_before

_DAYS_AGO = {"today": 0, "今天": 0, "yesterday": 1, "昨天": 1, "前天": 2}
_NAMED_DAY = re.compile(rf"({'|'.join(_DAYS_AGO)})\s*(.*)")
_AROUND_A_LENGTH = re.compile(r"^(?:last|past)\s+|\s+ago$|[以之]?前$")
# A day or a clock time alone is read as the coming one, so look back by its period.
_PERIODS = (0, 1, 7, 365)


def parse_since(text: str, now: datetime) -> datetime:
    """A length counts back from now, a day from its start, and the rest is the latest such time."""
    typed = text.strip().lower()
    if named := _NAMED_DAY.fullmatch(typed):
        day = (now - timedelta(days=_DAYS_AGO[named[1]])).replace(hour=0, minute=0, second=0)
        return parse_not_before(f"{day:%Y-%m-%d} {named[2]}", day)
    try:
        length = parse_duration(_AROUND_A_LENGTH.sub("", typed))
        return (now.astimezone(UTC) - length).astimezone(now.tzinfo)
    except (Refused, OverflowError):
        pass
    for days in _PERIODS:
        if (moment := parse_not_before(text, now - timedelta(days=days))) <= now:
            return moment
    raise Refused("'{value}' has not come yet.", "Give a time in the past, such as 2h.", value=text)
