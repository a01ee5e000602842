"""How long an attempt may take, how many there are, and how long the next one waits."""

from __future__ import annotations

from datetime import datetime

from agent_todo_daemon.core.clock import DAY, NEVER, after
from agent_todo_daemon.core.policy import Policy
from agent_todo_daemon.core.task import Status, Task


def lease_length(task: Task, policy: Policy) -> int:
    return task.lease_seconds or policy.lease


def lease_end(task: Task, policy: Policy) -> datetime:
    if task.status != Status.RUNNING:
        return NEVER
    return after(task.lease_began_at, lease_length(task, policy))


def attempts_allowed(task: Task, policy: Policy) -> int:
    return task.max_attempts or policy.max_attempts


def retry_delay(task: Task, policy: Policy) -> int | None:
    """Return the seconds to wait after a failed attempt, or None if it was the last."""
    if task.attempts >= attempts_allowed(task, policy):
        return None
    doublings = min(max(task.attempts - 1, 0), DAY.bit_length())
    return max(policy.retry_after, min(policy.retry_after << doublings, DAY))
