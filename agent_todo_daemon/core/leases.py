"""How long an attempt may take, how many there are, and how long the next one waits."""

from __future__ import annotations

import math

from agent_todo_daemon.core.policy import Policy
from agent_todo_daemon.core.task import RUNNING, Task, epoch_seconds

_LONGEST_DELAY = 24 * 3600


def lease_length(task: Task, policy: Policy) -> int:
    return task.lease_seconds or policy.lease


def lease_end(task: Task, policy: Policy) -> float:
    """Return when the lease ends, in seconds since the epoch. With no lease that is never."""
    if task.status != RUNNING:
        return math.inf
    return epoch_seconds(task.lease_began_at, math.inf) + lease_length(task, policy)


def attempts_allowed(task: Task, policy: Policy) -> int:
    return task.max_attempts or policy.max_attempts


def retry_delay(task: Task, policy: Policy) -> int | None:
    """Return the seconds to wait after a failed attempt, or None if it was the last."""
    if task.attempts >= attempts_allowed(task, policy):
        return None
    doublings = min(max(task.attempts - 1, 0), _LONGEST_DELAY.bit_length())
    return max(policy.retry_after, min(policy.retry_after << doublings, _LONGEST_DELAY))


def duration_text(seconds: int) -> str:
    """Write a length of time in the largest unit that fits it exactly."""
    units = ((86400, "d"), (3600, "h"), (60, "m"), (1, "s"))
    return next(f"{seconds // size}{unit}" for size, unit in units if seconds % size == 0)
