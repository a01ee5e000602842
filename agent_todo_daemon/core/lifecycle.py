"""The life of a task. This is the one place where a status changes."""

from __future__ import annotations

from datetime import datetime

from agent_todo_daemon.core.policy import Policy
from agent_todo_daemon.core.queue import Queue
from agent_todo_daemon.core.selection import (
    dead_end,
    describe,
    next_ready,
    place_in_line,
    rank,
    running_task,
    waits_for,
)
from agent_todo_daemon.core.task import (
    BLOCKED,
    CANCELLED,
    DONE,
    PENDING,
    RUNNING,
    STATUSES,
    Task,
    time_text,
)
from agent_todo_daemon.errors import Refused
from agent_todo_daemon.language import Phrase


def settle(queue: Queue, policy: Policy, now: datetime) -> None:
    """Make the rules hold again after any change, whether ours, 1.2.1's or an editor's."""
    for task in list(queue.tasks):
        if task.status not in STATUSES:
            reason = Phrase("its status was '{status}', which is unknown", status=task.status)
            block(queue, task, reason.render(policy.language), now)
        elif task.status in (PENDING, BLOCKED) and task.started_at:
            task.started_at = ""  # 1.2.1 stopped it, and knows nothing of this field.
            queue.changed = True
        if task.depends_on and (task.status == PENDING or task.is_only_claimed):
            _check_dependencies(queue, task, policy, now)
    one_is_running = False
    for task in sorted(queue.with_status(RUNNING), key=place_in_line):
        if one_is_running or (task.is_only_claimed and waits_for(queue, task)):
            _release(queue, task, now)
        else:
            one_is_running = True


def claim(queue: Queue, policy: Policy, now: datetime) -> Task | None:
    """Return the task to work on now, claiming one if the agent is free for it."""
    current = running_task(queue)
    if (current and current.is_started) or not policy.is_active(now):
        return current
    best = next_ready(queue)
    if best is None or (current and rank(best) <= rank(current)):
        return current
    if current:
        _release(queue, current, now)
    _take(queue, best, now)
    return best


def start(queue: Queue, task: Task, policy: Policy, now: datetime) -> None:
    """Note that the agent has read the brief and is at work."""
    if task.is_started:
        return
    if task.status != RUNNING:
        _refuse_unless_startable(queue, task, policy, now)
        if displaced := running_task(queue):
            _release(queue, displaced, now)
        _take(queue, task, now)
    task.started_at = task.last_attempt_at = time_text(now)
    queue.record(task, "started", now)


def finish(queue: Queue, task: Task, note: str, now: datetime) -> None:
    """Record the result. On a task that has ended, the note goes to its history only."""
    if task.is_finished:
        if note and note not in (task.result, *(entry.get("note") for entry in task.history)):
            queue.record(task, "late note", now, note)
        return
    task.result = note
    task.completed_at = time_text(now)
    _move(queue, task, DONE, "done", now)


def block(queue: Queue, task: Task, reason: str, now: datetime) -> None:
    _refuse_if_finished(task)
    if task.status == BLOCKED and reason in ("", task.blocked_reason):
        return
    task.blocked_reason = task.result = reason
    _move(queue, task, BLOCKED, "blocked", now, reason)


def unblock(queue: Queue, task: Task, now: datetime) -> None:
    """Put a blocked task back in line, without any dependency that can never be done."""
    if task.status != BLOCKED:
        return
    task.depends_on = [name for name in task.depends_on if not dead_end(queue, name)]
    task.result = ""
    _move(queue, task, PENDING, "unblocked", now)


def cancel(queue: Queue, task: Task, reason: str, now: datetime) -> None:
    """Cancel a task and its open steps."""
    if task.status == CANCELLED:
        return
    _refuse_if_finished(task)
    doomed = [task]
    while doomed:
        task = doomed.pop()
        if not task.is_finished:
            task.result = reason
            _move(queue, task, CANCELLED, "cancelled", now)
            doomed.extend(queue.steps_of(task))


def _move(queue: Queue, task: Task, status: str, event: str, now: datetime, note: str = "") -> None:
    task.status = status
    if status != BLOCKED:
        task.blocked_reason = ""
    if status in (PENDING, BLOCKED) and task.started_at:
        task.started_at = ""
    queue.record(task, event, now, note)


def _take(queue: Queue, task: Task, now: datetime) -> None:
    task.last_attempt_at = time_text(now)
    task.claimed_at = task.claimed_at or task.last_attempt_at
    _move(queue, task, RUNNING, "claimed", now)


def _release(queue: Queue, task: Task, now: datetime) -> None:
    _move(queue, task, PENDING, "released", now)


def _check_dependencies(queue: Queue, task: Task, policy: Policy, now: datetime) -> None:
    for name in task.depends_on:
        dependency = queue.lookup(name)
        if dependency:
            queue.keep(dependency)
            if dependency.id != name:  # 1.2.1 stored a short id as it was typed.
                task.depends_on = [dependency.id if n == name else n for n in task.depends_on]
                queue.changed = True
        if reason := dead_end(queue, name):
            block(queue, task, reason.render(policy.language), now)
            return


def _refuse_if_finished(task: Task) -> None:
    if task.is_finished:
        raise Refused(
            "Task {id} is already {status}.",
            "Add a new task if there is more to do.",
            id=task.short_id,
            status=task.status,
        )


def _refuse_unless_startable(queue: Queue, task: Task, policy: Policy, now: datetime) -> None:
    _refuse_if_finished(task)
    if task.status == BLOCKED:
        raise Refused(
            "Task {id} is blocked ({reason}).",
            "`agent-todo unblock {id}` frees it.",
            id=task.short_id,
            reason=task.blocked_reason or Phrase("no reason given"),
        )
    if reason := waits_for(queue, task):
        raise Refused(
            "Task {id} is not ready: {reason}.",
            "`agent-todo start` with no id takes the next task that is.",
            id=task.short_id,
            reason=reason,
        )
    if (current := running_task(queue)) and current.is_started:
        raise Refused(
            "Another task has been started: {task}.",
            "Finish, block or cancel that one first.",
            task=describe(current),
        )
    if not policy.is_active(now):
        raise Refused(
            "This agent takes no new work outside its active hours, {hours}.",
            "Wait for them, or change active_hours in the settings.",
            hours=policy.active_hours,
        )
