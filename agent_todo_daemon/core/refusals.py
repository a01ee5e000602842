"""The moves that a task's state forbids, each with what to do instead. They change nothing."""

from __future__ import annotations

from datetime import datetime

from agent_todo_daemon.core.policy import Policy
from agent_todo_daemon.core.queue import Queue
from agent_todo_daemon.core.selection import (
    describe,
    running_task,
    task_in_run,
    waits_for,
    waits_for_itself,
)
from agent_todo_daemon.core.task import Status, Task
from agent_todo_daemon.errors import Refused
from agent_todo_daemon.language import Phrase


def if_finished(task: Task) -> None:
    if task.is_finished:
        raise Refused(
            "Task {id} is already {status}.",
            "If there is more to do, add a new task or run `agent-todo reopen {id}`.",
            id=task.short_id,
            status=task.status,
        )


def unless_finished(task: Task) -> None:
    if not task.is_finished:
        raise Refused(
            "Task {id} is still open.",
            "`agent-todo why {id}` says what it waits for.",
            id=task.short_id,
        )


def if_attempt_is_over(task: Task, serial: int | None) -> None:
    """`serial` is the attempt that a command speaks for, if it says so."""
    if serial not in (None, task.attempt_serial) and not task.is_finished:
        raise Refused(
            "That attempt at task {id} is over, so leave the task alone.",
            "Any note was kept in its history: `agent-todo show {id}`.",
            id=task.short_id,
        )


def if_too_many_attempts(task: Task, policy: Policy) -> None:
    """For an agent at work, which could otherwise give itself turns without end."""
    if task.max_attempts > (most := max(policy.max_attempts, policy.max_chain)):
        raise Refused(
            "An agent can give a task at most {count} attempts.",
            "Ask your owner.",
            count=most,
        )


def if_it_waits_for_itself(queue: Queue, task: Task, through: Task | None = None) -> None:
    if waits_for_itself(queue, task, through):
        raise Refused(
            "The task would wait for itself, in a cycle through its dependencies or its plan.",
            "Leave out one of those links.",
        )


def if_delegated(task: Task) -> None:
    if task.is_delegated:
        raise Refused(
            "Task {id} is delegated to {agent}, and this is only the record of it.",
            "You can cancel it here. {elsewhere}",
            elsewhere=Phrase(
                "If it is blocked, you can unblock it. The rest is done on that machine."
            )
            if task.relayed
            else Phrase("For anything else add --agent {agent}.", agent=task.delegated_to),
            id=task.short_id,
            agent=task.delegated_to,
        )


def unless_open_here(task: Task) -> None:
    if_finished(task)
    if_delegated(task)


def unless_finishable(task: Task) -> None:
    if_delegated(task)
    if task.status == Status.CANCELLED:
        raise Refused(
            "Task {id} was cancelled, so it cannot be done.",
            "Any note was kept in its history: `agent-todo show {id}`.",
            id=task.short_id,
        )


def unless_running(task: Task) -> None:
    unless_open_here(task)
    if task.status != Status.RUNNING:
        raise Refused(
            "Task {id} is {status}, so it has no attempt that could fail.",
            "Any note was kept in its history: `agent-todo show {id}`.",
            id=task.short_id,
            status=task.status,
        )


def unless_startable(queue: Queue, task: Task, policy: Policy, now: datetime) -> None:
    unless_open_here(task)
    if task.status == Status.BLOCKED:
        raise Refused(
            "Task {id} is blocked ({reason}).",
            "`agent-todo unblock {id}` frees it.",
            id=task.short_id,
            reason=task.blocked_reason or Phrase("no reason given"),
        )
    if reason := waits_for(queue, task, now):
        raise Refused(
            "Task {id} is not ready: {reason}.",
            "`agent-todo start` with no id takes the next task that is.",
            id=task.short_id,
            reason=reason,
        )
    if task.chat:
        raise Refused(
            "Task {id} belongs to a chat, and only a run with that chat's rights may start it.",
            "The daemon starts that run.",
            id=task.short_id,
        )
    current = running_task(queue)
    if current := (current if current and current.is_started else task_in_run(queue, now)):
        raise Refused(
            "Another task has been started: {task}.",
            "Finish, block or cancel that one first.",
            task=describe(current),
        )
    if queue.is_paused:
        raise Refused(
            "This agent is paused, and takes no new work.", "`agent-todo resume` ends the pause."
        )
    if not policy.is_active(now):
        raise Refused(
            "This agent takes no new work outside its active hours, {hours}.",
            "Wait for them, or change active_hours in the settings.",
            hours=policy.active_hours,
        )
