"""What a person is told, worked out from the alerts that tasks owe."""

from __future__ import annotations

import shlex
from collections.abc import Container
from dataclasses import dataclass

from agent_todo_daemon.core import deliveries
from agent_todo_daemon.core.queue import Queue
from agent_todo_daemon.core.task import BLOCKED, Task
from agent_todo_daemon.errors import AgentTodoError
from agent_todo_daemon.language import Phrase, shortened

DAMAGED = "damaged"


@dataclass(frozen=True)
class Alert:
    """`name` is the same for as long as the alert is owed, and never used again."""

    name: str
    title: Phrase
    body: Phrase


def owed_alerts(queue: Queue, agent_id: str) -> list[Alert]:
    return [
        Alert(f"{task.id} {owed}", *_wording(deliveries.kind_of(owed), task, agent_id))
        for task in queue.tasks
        for owed in task.alerts_owed
        if _still_holds(deliveries.kind_of(owed), task)
    ]


def damage_alert(agent_id: str, error: AgentTodoError) -> Alert:
    title = Phrase("{agent}: the queue is damaged", agent=agent_id)
    return Alert(DAMAGED, title, Phrase("{cause} {remedy}", cause=error.cause, remedy=error.remedy))


def forget_told(queue: Queue, told: Container[str]) -> None:
    for task in queue.tasks:
        if any(f"{task.id} {owed}" in told for owed in task.alerts_owed):
            task.alerts_owed = [o for o in task.alerts_owed if f"{task.id} {o}" not in told]
            queue.changed = True


def _still_holds(kind: str, task: Task) -> bool:
    """1.2.1 can unblock or finish a task, and leaves its debts as they were."""
    needs_block = kind in (deliveries.BLOCKED_ALERT, deliveries.SPENT_ALERT)
    return task.status == BLOCKED if needs_block else not task.is_finished


def _wording(kind: str, task: Task, agent_id: str) -> tuple[Phrase, Phrase]:
    facts = {
        "agent": agent_id,
        "id": task.short_id,
        "title": shortened(task.title),
        "command": f"agent-todo --agent {shlex.quote(agent_id)}",
    }
    if kind == deliveries.OVERDUE_ALERT:
        return Phrase("{agent}: a task is overdue", **facts), Phrase(
            'Task {id} "{title}" was due at {deadline}. `{command} why {id}` says more.',
            deadline=task.deadline,
            **facts,
        )
    if kind == deliveries.SILENT_ALERT:
        return Phrase("{agent} is silent", **facts), Phrase(
            'It has not started task {id} "{title}" in a whole lease. Try `{command} doctor`.',
            **facts,
        )
    if kind == deliveries.SPENT_ALERT:
        title = Phrase("{agent}: a task is out of attempts", **facts)
    else:
        title = Phrase("{agent}: a task is blocked", **facts)
    return title, Phrase(
        'Task {id} "{title}" is blocked ({reason}). `{command} unblock {id}` frees it.',
        reason=shortened(task.blocked_reason, 1000) or Phrase("no reason given"),
        **facts,
    )
