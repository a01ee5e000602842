"""One queue at a glance: what runs, what waits, and what needs a person."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass
from datetime import datetime

from agent_todo_daemon.core.clock import NEVER
from agent_todo_daemon.core.queue import Queue
from agent_todo_daemon.core.selection import ready_since, running_task, waits_for
from agent_todo_daemon.core.task import DELEGATED, STATUSES, Status, Task
from agent_todo_daemon.language import Phrase, shortened


@dataclass(frozen=True)
class Concern:
    """Something that needs a person. `kind` is a fixed word, for scripts."""

    kind: str
    text: Phrase
    task: Task | None = None


@dataclass(frozen=True)
class Summary:
    """One queue at a glance. `counts` leaves out the archive."""

    counts: dict[str, int]
    running: Task | None
    running_since: datetime | None
    oldest_ready_since: datetime | None
    concerns: list[Concern]


def summarise(queue: Queue, now: datetime) -> Summary:
    running = running_task(queue)
    ready = [task for task in queue.with_status(Status.PENDING) if not waits_for(queue, task, now)]
    concerns = (_concern(queue, task, now) for task in queue.tasks if not task.is_finished)
    return Summary(
        counts=dict.fromkeys((*STATUSES, DELEGATED), 0)
        | (Counter(task.shown_status for task in queue.tasks) + queue.left_out),
        running=running,
        running_since=(running.started_at or running.last_attempt_at) if running else None,
        oldest_ready_since=min((ready_since(queue, task) for task in ready), default=None),
        # A question waits for nothing but a person, so it comes first.
        concerns=sorted(filter(None, concerns), key=lambda concern: concern.kind != "blocked"),
    )


def _concern(queue: Queue, task: Task, now: datetime) -> Concern | None:
    """A hand-off on this machine is its receiver's concern, and a step's deadline its plan's."""
    is_elsewhere = task.is_delegated and not task.is_stranded
    if is_elsewhere and not task.relayed:
        return None
    if (task.delegated_status if is_elsewhere else task.status) == Status.BLOCKED:
        reason = task.result if is_elsewhere else task.blocked_reason
        text = Phrase("blocked: {reason}", reason=shortened(reason) or Phrase("no reason given"))
        return Concern("blocked", text, task)
    if task.passed_over_at and task.is_only_claimed:
        return Concern("silent", Phrase("the agent has not started it in a whole lease"), task)
    is_overdue = (task.deadline or NEVER) <= now
    if is_overdue and all(plan.deadline != task.deadline for plan in queue.plans_above(task)):
        return Concern(
            "overdue", Phrase("overdue since {time}", time=task.text_of("deadline")), task
        )
    return None
