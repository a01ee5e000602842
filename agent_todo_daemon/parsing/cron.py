"""Crontab expressions, with the meaning that cron(8) gives them."""

from __future__ import annotations

import re
from collections.abc import Iterator
from datetime import UTC, datetime

from cronsim import CronSim, CronSimError
from cronsim.cronsim import Field

from agent_todo_daemon.errors import Refused

_NAMES = {
    "@hourly": "0 * * * *",
    "@daily": "0 0 * * *",
    "@midnight": "0 0 * * *",
    "@weekly": "0 0 * * 0",
    "@monthly": "0 0 1 * *",
    "@yearly": "0 0 1 1 *",
    "@annually": "0 0 1 1 *",
}
_LONGEST = 500


def is_expression(text: str) -> bool:
    """Tell what is meant as a cron expression, right or wrong, from words."""
    fields = text[: _LONGEST + 1].split()
    is_figures = bool(fields) and all(re.fullmatch(r"[\d*,/?-]+", field) for field in fields[:3])
    return is_figures or "*" in text or text.lstrip().startswith("@") or not fields


def checked_expression(expression: str) -> str:
    """Return the expression tidied, or refuse one that is wrong or never comes due."""
    expression = " ".join(expression.split())
    try:
        if len(expression) > _LONGEST:
            raise CronSimError("Too long")
        next_run(expression, datetime(2000, 1, 1, tzinfo=UTC))
    except (CronSimError, StopIteration) as error:
        raise Refused(
            "'{expression}' is not a schedule that can run ({detail}).",
            'Use the five fields of a crontab, as in "*/5 * * * *", or a name such as "@daily".',
            expression=expression[:_LONGEST],
            detail=str(error).lower() or "no such date",
        ) from None
    return expression


def next_run(expression: str, after: datetime) -> datetime:
    """Return the first run later than `after`, by the clock of its time zone."""
    return next(runs_after(expression, after))


def runs_after(expression: str, after: datetime) -> Iterator[datetime]:
    runs = simulator(expression, after)
    # Started inside a repeated hour, cronsim can offer a time from the first time round.
    return (run for run in runs if run.timestamp() > after.timestamp())


def simulator(expression: str, after: datetime) -> CronSim:
    fields = _NAMES.get(expression.lower(), expression).upper().split()
    if len(fields) in (5, 6):
        for place, field in ((-1, Field.DOW), (-2, Field.MONTH), (-4, Field.HOUR)):
            fields[place] = ",".join(_unwrapped(term, field) for term in fields[place].split(","))
    return CronSim(" ".join(fields), after)


def _unwrapped(term: str, field: Field) -> str:
    """Spell out a range that passes the end of its field, such as FRI-SUN or 22-2."""
    if not (match := re.fullmatch(r"(\w+)-(\w+)(?:/([1-9][0-9]?))?", term)):
        return term
    first, last = field.int(match[1]), field.int(match[2])
    if first <= last:
        return term
    lowest, size = {Field.DOW: (0, 7), Field.MONTH: (1, 12), Field.HOUR: (0, 24)}[field]
    values = range(first, last + size + 1, int(match[3] or 1))
    return ",".join(str((value - lowest) % size + lowest) for value in values)
