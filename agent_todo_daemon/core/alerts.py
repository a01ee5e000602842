"""What a person is told, worked out from the alerts that tasks owe."""

from __future__ import annotations

import shlex
from dataclasses import dataclass

from agent_todo_daemon.core import deliveries
from agent_todo_daemon.core.queue import Queue
from agent_todo_daemon.core.task import Status, Task
from agent_todo_daemon.errors import AgentTodoError
from agent_todo_daemon.language import Phrase, shortened

DAMAGED = "damaged"


@dataclass(frozen=True)
class Alert:
    """A message for the owner. `name` is the same for as long as the alert is owed."""

    name: str
    title: Phrase
    body: Phrase


def owed_alerts(queue: Queue, agent_id: str) -> list[Alert]:
    return [
        Alert(f"{task.id} {owed}", *_wording(deliveries.kind_of(owed), task, agent_id))
        for task in queue.active()
        for owed in task.alerts_owed
        if _still_holds(deliveries.kind_of(owed), task)
    ]


def damage_alert(agent_id: str, error: AgentTodoError) -> Alert:
    return Alert(DAMAGED, Phrase("{agent}: the queue is damaged", agent=agent_id), error.phrase)


def loss_alert(agent_id: str, error: AgentTodoError) -> Alert:
    title = Phrase("{agent}: the queue was deleted", agent=agent_id)
    return Alert("deleted", title, error.phrase)


def forget_alert(queue: Queue, name: str) -> None:
    """Every URL has this alert, so its task owes it no longer."""
    task_id, _, owed = name.partition(" ")
    if owed and (task := queue.lookup(task_id)):
        task.alerts_owed = [other for other in task.alerts_owed if other != owed]


def _still_holds(kind: str, task: Task) -> bool:
    """1.2.1 can unblock or finish a task, and leaves the alerts that it owes."""
    needs_block = kind in (deliveries.BLOCKED_ALERT, deliveries.SPENT_ALERT)
    return task.status == Status.BLOCKED if needs_block else not task.is_finished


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
            deadline=task.text_of("deadline"),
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
