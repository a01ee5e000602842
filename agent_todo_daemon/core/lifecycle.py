"""The life of a task. This is the one place where a status changes."""

from __future__ import annotations

import math
from datetime import datetime

from agent_todo_daemon.core import deliveries, refusals
from agent_todo_daemon.core.leases import lease_end, retry_delay
from agent_todo_daemon.core.policy import Policy
from agent_todo_daemon.core.queue import Queue
from agent_todo_daemon.core.report import topic_to_post_in
from agent_todo_daemon.core.selection import (
    dead_end,
    is_silent,
    next_ready,
    precedence,
    running_task,
    takes_work,
)
from agent_todo_daemon.core.series import catch_up
from agent_todo_daemon.core.task import (
    BLOCKED,
    CANCELLED,
    DONE,
    PENDING,
    RUNNING,
    Task,
    epoch_seconds,
    exact_time_text,
    time_text,
)
from agent_todo_daemon.language import Phrase


def claim(queue: Queue, policy: Policy, now: datetime) -> Task | None:
    """Return the task to work on now, claiming one if the agent is free for it."""
    current = running_task(queue)
    if (current and current.is_started) or not takes_work(queue, policy, now):
        return current
    best = next_ready(queue, now)
    if best is None or (current and precedence(best) >= precedence(current)):
        return current
    _take(queue, best, policy, now)
    return best


def release(queue: Queue, task: Task, now: datetime) -> None:
    _move(queue, task, PENDING, "released", now)


def start(queue: Queue, task: Task, policy: Policy, now: datetime) -> None:
    """Note that the agent has read the brief and is at work. That spends an attempt."""
    if task.is_started:
        return
    if task.status != RUNNING:
        refusals.unless_startable(queue, task, policy, now)
        _take(queue, task, policy, now)
    task.attempts += 1
    task.last_attempt_at = time_text(now)
    task.started_at = exact_time_text(now)
    _renew_lease(queue, task, "started", now)


def progress(queue: Queue, task: Task, note: str, policy: Policy, now: datetime) -> None:
    start(queue, task, policy, now)
    _renew_lease(queue, task, "progress", now, note)


def fail(queue: Queue, task: Task, reason: str, policy: Policy, now: datetime) -> None:
    refusals.unless_running(task)
    task.attempts += not task.is_started
    _hear_from_agent(queue, task, now)
    _end_attempt(queue, task, "failed", reason, now.timestamp(), policy, now)


def expire(queue: Queue, task: Task, policy: Policy, now: datetime) -> None:
    """End a lease. The delay counts from its end, however late that is noticed."""
    if task.is_started:
        reason = Phrase("no word came from the agent for a whole lease").render(policy.language)
        _end_attempt(queue, task, "lease ended", reason, lease_end(task, policy), policy, now)
        return
    if not is_silent(queue):
        deliveries.owe_alert(task, deliveries.SILENT_ALERT, policy)
    task.clear("lease_began_at")
    task.passed_over_at = exact_time_text(now)
    queue.record(task, "not started", now)


def finish(queue: Queue, task: Task, note: str, policy: Policy, now: datetime) -> None:
    """Record the result. Of several, the first stands and the others go to the history."""
    refusals.unless_finishable(task)
    if task.status == DONE:
        keep_late_note(queue, task, note, now)
        return
    _hear_from_agent(queue, task, now)
    if topic_to_post_in(queue, task, policy):
        task.post_owed = True
    record_result(queue, task, note, now)


def record_result(queue: Queue, task: Task, result: str, now: datetime) -> None:
    task.result = result
    task.completed_at = time_text(now)
    _move(queue, task, DONE, "done", now)


def keep_late_note(queue: Queue, task: Task, note: str, now: datetime) -> None:
    if note and note not in (task.result, *(entry.get("note") for entry in task.history)):
        queue.record(task, "late note", now, note)


def block(queue: Queue, task: Task, reason: str, policy: Policy, now: datetime) -> None:
    """Block on someone's word. If the task was running, that someone is taken to be the agent."""
    refusals.unless_open_here(task)
    if task.status == RUNNING:
        _hear_from_agent(queue, task, now)
    if task.status != BLOCKED or reason not in ("", task.blocked_reason):
        mark_blocked(queue, task, reason, policy, now)


def mark_blocked(
    queue: Queue,
    task: Task,
    reason: str,
    policy: Policy,
    now: datetime,
    alert: str = deliveries.BLOCKED_ALERT,
) -> None:
    """Block a task. A person is told, unless it only got a new reason."""
    if task.status != BLOCKED:
        deliveries.owe_alert(task, alert, policy)
    task.blocked_reason = task.result = reason
    _move(queue, task, BLOCKED, "blocked", now, reason)


def unblock(queue: Queue, task: Task, note: str, now: datetime) -> None:
    """Put a blocked task back in line, without any dependency that can never be done."""
    refusals.if_delegated(task)
    if task.status != BLOCKED:
        return
    task.depends_on = [name for name in task.depends_on if not dead_end(queue, name)]
    task.result = ""
    if task.not_before == task.retry_at:  # A time that a user has set since stays.
        task.clear("not_before")
    task.clear("attempts", "retry_at")
    _move(queue, task, PENDING, "unblocked", now, note)


def cancel(queue: Queue, task: Task, reason: str, now: datetime) -> None:
    """Cancel a task and its open steps."""
    if task.status == CANCELLED:
        return
    refusals.if_finished(task)
    doomed = [task]
    while doomed:
        task = doomed.pop()
        if not task.is_finished:
            task.result = reason
            _move(queue, task, CANCELLED, "cancelled", now)
            doomed.extend(queue.steps_of(task))


def give_up(queue: Queue, task: Task, reason: str, now: datetime) -> None:
    """Cancel on someone's word. Where the brief itself asks for that, it is the agent's answer."""
    if task.status == RUNNING and task.promise:
        _hear_from_agent(queue, task, now)
    cancel(queue, task, reason, now)


def delegate(queue: Queue, record: Task, now: datetime) -> None:
    """Store the sender's record as blocked, the one open status that 1.2.1 never runs."""
    record.blocked_reason = f"delegated to {record.delegated_to}"
    _move(queue, record, BLOCKED, "delegated", now)


def _move(queue: Queue, task: Task, status: str, event: str, now: datetime, note: str = "") -> None:
    task.status = status
    if status != RUNNING:
        task.clear("lease_began_at")
    if status != BLOCKED:
        task.blocked_reason = ""
        deliveries.drop_alerts(task, deliveries.BLOCKED_ALERT, deliveries.SPENT_ALERT)
    if task.is_finished:
        task.clear("alerts_owed")
    elif status != RUNNING and task.started_at:
        task.started_at = ""
    queue.record(task, event, now, note)


def _take(queue: Queue, task: Task, policy: Policy, now: datetime) -> None:
    if displaced := running_task(queue):
        release(queue, displaced, now)
    if not task.claimed_at:
        catch_up(queue, task, policy, now)
    task.last_attempt_at = time_text(now)
    task.claimed_at = task.claimed_at or task.last_attempt_at
    task.lease_began_at = exact_time_text(now)
    _move(queue, task, RUNNING, "claimed", now)


def _renew_lease(queue: Queue, task: Task, event: str, now: datetime, note: str = "") -> None:
    _hear_from_agent(queue, task, now)
    task.lease_began_at = task.heard_at
    queue.record(task, event, now, note)


def _hear_from_agent(queue: Queue, task: Task, now: datetime) -> None:
    task.heard_at = exact_time_text(now)
    task.clear("told_to_go_on")
    for other in queue.tasks:
        if other.passed_over_at:
            other.clear("passed_over_at")
            deliveries.drop_alerts(other, deliveries.SILENT_ALERT)


def _end_attempt(
    queue: Queue, task: Task, event: str, reason: str, ended: float, policy: Policy, now: datetime
) -> None:
    delay = retry_delay(task, policy)
    if delay is None:
        queue.record(task, event, now, reason)
        spent = Phrase(
            "out of attempts after {count}; the last: {reason}",
            count=task.attempts,
            reason=reason or Phrase("no reason given"),
        )
        mark_blocked(
            queue, task, spent.render(policy.language), policy, now, deliveries.SPENT_ALERT
        )
        return
    # Stored times are whole seconds. Rounding up keeps a delay from being cut short.
    due = math.ceil(ended + delay) if delay else ended
    task.retry_at = time_text(datetime.fromtimestamp(due, now.tzinfo))
    task.not_before = max(task.retry_at, task.not_before, key=epoch_seconds)
    _move(queue, task, PENDING, event, now, reason)
