"""One queue at a glance: what runs, what waits, and what needs a person."""

from __future__ import annotations

import math
from collections import Counter
from dataclasses import dataclass
from datetime import datetime

from agent_todo_daemon.core.queue import Queue
from agent_todo_daemon.core.selection import running_task, waits_for
from agent_todo_daemon.core.task import BLOCKED, DELEGATED, PENDING, STATUSES, Task, epoch_seconds
from agent_todo_daemon.language import Phrase, shortened


@dataclass(frozen=True)
class Concern:
    """`kind` is a fixed word, for scripts."""

    kind: str
    text: Phrase
    task: Task | None = None


@dataclass(frozen=True)
class Summary:
    """`counts` leaves out the archive. The times are in seconds since the epoch."""

    counts: dict[str, int]
    running: Task | None
    running_since: float | None
    oldest_ready_since: float | None
    concerns: list[Concern]


def summarise(queue: Queue, now: datetime) -> Summary:
    running = running_task(queue)
    ready = [task for task in queue.with_status(PENDING) if not waits_for(queue, task, now)]
    return Summary(
        counts=dict.fromkeys((*STATUSES, DELEGATED), 0)
        | Counter(task.shown_status for task in queue.tasks),
        running=running,
        running_since=_time(running.started_at or running.last_attempt_at) if running else None,
        oldest_ready_since=min((_ready_since(queue, task) for task in ready), default=0) or None,
        concerns=[
            concern
            for task in queue.tasks
            if not task.is_finished and (concern := _concern(queue, task, now))
        ],
    )


def _time(stored: str) -> float | None:
    return epoch_seconds(stored) or None


def _ready_since(queue: Queue, task: Task) -> float:
    awaited = [*filter(None, map(queue.lookup, task.depends_on)), *queue.steps_of(task)]
    times = [task.created_at, task.not_before, *(other.completed_at for other in awaited)]
    return max(map(epoch_seconds, times))


def _concern(queue: Queue, task: Task, now: datetime) -> Concern | None:
    """A hand-off on this machine is its receiver's concern, and a step's deadline its plan's."""
    if task.is_delegated and not task.relayed:
        return None
    if (task.delegated_status if task.is_delegated else task.status) == BLOCKED:
        reason = task.result if task.is_delegated else task.blocked_reason
        text = Phrase("blocked: {reason}", reason=shortened(reason) or Phrase("no reason given"))
        return Concern("blocked", text, task)
    if task.passed_over_at and task.is_only_claimed:
        return Concern("silent", Phrase("the agent has not started it in a whole lease"), task)
    is_overdue = epoch_seconds(task.deadline, math.inf) <= now.timestamp()
    if is_overdue and all(plan.deadline != task.deadline for plan in queue.plans_above(task)):
        return Concern("overdue", Phrase("overdue since {time}", time=task.deadline), task)
    return None


def age_text(seconds: float) -> str:
    """Write a length of time roughly, in its largest unit."""
    units = ((86400, "d"), (3600, "h"), (60, "m"))
    whole = max(int(seconds), 0)
    return next((f"{whole // size}{unit}" for size, unit in units if whole >= size), f"{whole}s")
