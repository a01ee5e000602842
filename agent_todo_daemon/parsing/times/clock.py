"""Times of day: what a clock shows, and the named parts of a day."""

from __future__ import annotations

from datetime import timedelta
from typing import NamedTuple


class DayPart(NamedTuple):
    """A named part of a day, such as the morning.

    Everything counts from the day's 00:00, so hour 25 is one o'clock in the night after it.
    """

    start: timedelta
    end: timedelta
    clock_hours: range


def _part(start: float, end: float, clock_hours: range) -> DayPart:
    return DayPart(timedelta(hours=start), timedelta(hours=end), clock_hours)


_LAST_MINUTE = 24 - 1 / 60

USUAL_HOUR = 9  # When work begins on a day that is named with no time.

WHOLE_DAY = _part(0, _LAST_MINUTE, range(25))
SMALL_HOURS = _part(0, 6, range(7))
MORNING = _part(8, 12, range(13))
NOON = _part(12, 12, range(11, 15))
AFTERNOON = _part(13, 18, range(12, 24))
DUSK = _part(17, 19, range(16, 21))
END_OF_WORK = _part(18, 18, range(12, 24))
NIGHT = _part(18, _LAST_MINUTE, range(17, 29))
END_OF_DAY = _part(_LAST_MINUTE, _LAST_MINUTE, range(13, 25))
MIDNIGHT = _part(24, 24, range(23, 30))


class Clock(NamedTuple):
    """A time of day as it was written. `half_is_known` if it was given with am or pm."""

    hour: int
    minute: int = 0
    second: int = 0
    half_is_known: bool = False

    def exists(self) -> bool:
        on_the_dial = self.hour < 24 and self.minute < 60 and self.second < 60
        return on_the_dial or (self.hour, self.minute, self.second) == (24, 0, 0)

    def within(self, part: DayPart) -> timedelta | None:
        """Return how far into the day this is, or None if that part has no such hour."""
        shifts = (0, 24) if self.half_is_known or self.hour > 12 else (0, 12, 24, -12)
        for shift in shifts:
            if self.hour + shift in part.clock_hours:
                return timedelta(hours=self.hour + shift, minutes=self.minute, seconds=self.second)
        return None
