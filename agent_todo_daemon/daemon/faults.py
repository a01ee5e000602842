"""Logging a problem once, however long it lasts, and deciding when to try again."""

from __future__ import annotations

import logging
import math
import time
from collections.abc import Iterable, Sequence

from agent_todo_daemon.errors import AgentTodoError, Busy
from agent_todo_daemon.language import one_line

log = logging.getLogger(__name__)

SHORTEST_RETRY = 2.0
# A file caught in the middle of a save, or a lock held by a command, is not worth a word.
GRACE_FOR_FAULT = 0.5
GRACE_FOR_LOCK = 10.0
_LOCK_RETRIES = 0.001, 2.0


class FaultLog:
    """The problems that stand now. With a `subject`, the end of all trouble gets a line too."""

    def __init__(self, subject: str = "") -> None:
        self.standing: list[str] = []
        self._prefix = f"{one_line(subject)}: " if subject else ""

    def lines(self) -> list[str]:
        return [self._prefix + text for text in self.standing]

    def update(self, problems: Iterable[object]) -> None:
        texts = list(dict.fromkeys(map(str, problems)))
        for text in texts:
            if text not in self.standing:
                log.warning("%s%s", self._prefix, text)
        if self._prefix and self.standing and not texts:
            log.info("%sin order again", self._prefix)
        self.standing = texts


class PassFaults:
    """The back-off of a workspace whose passes fail. A problem that soon ends is never logged."""

    def __init__(self, subject: str) -> None:
        self.log = FaultLog(subject)
        self._since: float | None = None

    def note(self, problems: Sequence[AgentTodoError], now: float, at_once: bool = False) -> float:
        """Return the seconds until the next try. `now` is by the monotonic clock."""
        if not problems:
            self.log.update([])
            self._since = None
            return math.inf
        self._since = now if self._since is None else self._since
        lasted = now - self._since
        is_busy = all(isinstance(problem, Busy) for problem in problems)
        is_reported = at_once or lasted >= (GRACE_FOR_LOCK if is_busy else GRACE_FOR_FAULT)
        if is_reported:
            self.log.update(problems)
        if is_busy:
            return min(max(lasted / 2, _LOCK_RETRIES[0]), _LOCK_RETRIES[1])
        return math.inf if is_reported else GRACE_FOR_FAULT


class Backoff:
    """When to try again. A short outage is seen to end soon, and a long one costs few tries."""

    def __init__(self, longest: float) -> None:
        self._longest = longest
        self.reset()

    @property
    def is_failing(self) -> bool:
        return self._failing_since is not None

    def reset(self) -> None:
        self._failing_since: float | None = None
        self._retry_at = 0.0  # Both by the monotonic clock.

    def allow_one_try(self) -> None:
        self._retry_at = 0.0

    def fail(self) -> None:
        now = time.monotonic()
        self._failing_since = self._failing_since or now
        delay = max((now - self._failing_since) / 4, SHORTEST_RETRY)
        self._retry_at = now + min(delay, self._longest)

    def holds_until(self) -> float | None:
        """Return the end of the wait, in seconds since the epoch, if it has not come yet."""
        left = self._retry_at - time.monotonic()
        return time.time() + left if left > 0 else None
