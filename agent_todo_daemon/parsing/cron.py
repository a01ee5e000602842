"""Crontab expressions, with the meaning that cron(8) gives them."""

from __future__ import annotations

from collections.abc import Iterator
from datetime import UTC, datetime

from cronsim import CronSim, CronSimError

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


def checked(expression: str) -> str:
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
    runs = CronSim(_NAMES.get(expression.lower(), expression), after)
    # Started inside a repeated hour, cronsim can offer a time from the first time round.
    return (run for run in runs if run.timestamp() > after.timestamp())
