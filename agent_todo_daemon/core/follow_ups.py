"""Follow-ups: the tasks that bring a sender the news of work that it handed to another agent."""

from __future__ import annotations

from datetime import datetime
from itertools import islice

from agent_todo_daemon.core import chains, lifecycle
from agent_todo_daemon.core.policy import Policy
from agent_todo_daemon.core.queue import Queue
from agent_todo_daemon.core.task import FOLLOW_UP, Status, Task
from agent_todo_daemon.language import Phrase


def tell_sender(
    queue: Queue, task: Task, status: str, text: str, policy: Policy, now: datetime
) -> None:
    """Add a follow-up, unless a brief that is yet to be read will bring the result anyway."""
    withdraw(queue, task, policy, now)
    if not task.follow_up or (status == Status.DONE and _is_awaited(queue, task)):
        return
    receiver = task.delegated_to or task.owner_agent_id
    title, action = _wording(status, agent=receiver, title=task.title, id=task.short_id)
    follow_up = Task.new(now)
    follow_up.title = title.render(policy.language)
    follow_up.next_action = action.render(policy.language)
    follow_up.task_type, follow_up.source = FOLLOW_UP, f"task:{task.id}"
    follow_up.background, follow_up.priority = text, task.priority
    follow_up.owner_agent_id = task.reports_to or task.created_by_agent_id
    follow_up.created_by_agent_id = receiver
    chains.caused_by(follow_up, task)
    queue.record(follow_up, "added", now)


def withdraw(queue: Queue, task: Task, policy: Policy, now: datetime) -> None:
    """Cancel the unread follow-ups on this task, since what they say no longer holds."""
    source, reason = f"task:{task.id}", Phrase("it is out of date").render(policy.language)
    for other in queue.with_text("source", source):
        is_unread = not other.is_finished and not other.is_started and not other.open_run
        if is_unread and other.task_type == FOLLOW_UP:
            lifecycle.cancel(queue, other, reason, policy, now)
            other.notices_owed = []


def tell_sharer(queue: Queue, task: Task, policy: Policy, now: datetime) -> None:
    """Keep a sender that shares this queue up to date. It has no record, only the task itself."""
    status = task.status if task.is_finished or task.status == Status.BLOCKED else ""
    if status != task.reported:
        task.reported = status
        if task.is_finished or (status and not task.held_by):
            tell_sender(queue, task, status, task.result, policy, now)
        else:
            withdraw(queue, task, policy, now)


def _is_awaited(queue: Queue, awaited: Task) -> bool:
    return any(
        awaited.id in task.depends_on
        or awaited.id == task.wait_task
        or task.id == awaited.parent_id
        for task in (*islice(queue.plans_above(awaited), 1), *queue.active())
        if not task.is_finished and not task.is_started
    )


def _wording(status: str, **values: str) -> tuple[Phrase, Phrase]:
    if status == Status.DONE:
        return Phrase("{agent} finished: {title}", **values), Phrase(
            "Read the result of task {id} below, and act on it if need be.", **values
        )
    if status == Status.BLOCKED:
        return Phrase("{agent} is blocked: {title}", **values), Phrase(
            "Read the reason below. `why {id}` says how to free that task. Supply what is "
            "missing and do so, or cancel it, or tell your owner.",
            **values,
        )
    return Phrase("Cancelled for {agent}: {title}", **values), Phrase(
        "Read why task {id} was cancelled, and decide what to do instead.", **values
    )
