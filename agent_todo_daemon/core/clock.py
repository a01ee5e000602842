"""Small sums with moments and lengths of time, and the ways in which they are written."""

from __future__ import annotations

from datetime import UTC, datetime, timedelta

# Both leave room for any time zone's offset.
LONG_AGO = datetime(2, 1, 1, tzinfo=UTC)
NEVER = datetime(9998, 1, 1, tzinfo=UTC)
MINUTE, HOUR, DAY = 60, 3600, 86400
CLOCK_SLACK = MINUTE  # `now` is read before the lock is waited for.
_UNITS = ((DAY, "d"), (HOUR, "h"), (MINUTE, "m"), (1, "s"))


def after(moment: datetime | None, seconds: float) -> datetime:
    """Return the time so much later. With no moment, or past the calendar's end, it is `NEVER`."""
    if moment is None or seconds >= (NEVER - moment).total_seconds():
        return NEVER
    return moment + timedelta(seconds=seconds)


def whole_second(moment: datetime) -> datetime:
    """Round up, so that storing a time in whole seconds cuts no delay short."""
    return after(moment.replace(microsecond=0), 1) if moment.microsecond else moment


def time_text(moment: datetime) -> str:
    return moment.isoformat(timespec="seconds")


def exact_time_text(moment: datetime) -> str:
    return moment.isoformat(timespec="milliseconds")


def duration_text(seconds: int) -> str:
    """Write a length of time in the largest unit that fits it exactly."""
    return next(f"{seconds // size}{unit}" for size, unit in _UNITS if seconds % size == 0)


def age_text(seconds: float) -> str:
    """Write a length of time roughly, in its largest unit."""
    whole = max(int(seconds), 0)
    return next((f"{whole // size}{unit}" for size, unit in _UNITS if whole >= size), "0s")
