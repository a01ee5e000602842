"""What a person or an agent can do to a queue. Each function is one locked, durable change."""

from __future__ import annotations

import os
from contextlib import contextmanager
from datetime import datetime

from agent_todo_daemon.core import lifecycle
from agent_todo_daemon.core.drafts import check_length, draft, enqueue, enqueue_plan
from agent_todo_daemon.core.queue import Queue
from agent_todo_daemon.core.task import BLOCKED, CANCELLED, Task
from agent_todo_daemon.errors import Refused
from agent_todo_daemon.queue.agent import Agent
from agent_todo_daemon.workspace.files import DATA_FOLDER

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from typing import Any


def init(agent: Agent) -> None:
    agent.create_workspace()
    with agent.edit(agent.now()):
        agent.store.create()


def add(agent: Agent, title: str, **details: Any) -> Task:
    return dispatch(agent, agent, title, **details)


def dispatch(sender: Agent, receiver: Agent, title: str, **details: Any) -> Task:
    now = receiver.now()
    task = _draft(sender, receiver, title, now, details)
    receiver.create_workspace()
    with receiver.edit(now) as queue:
        enqueue(queue, task, now)
    return task


def plan(agent: Agent, title: str, steps: list[str], **details: Any) -> tuple[Task, list[Task]]:
    now = agent.now()
    parent = _draft(agent, agent, title, now, details)
    agent.create_workspace()
    with agent.edit(now) as queue:
        return parent, enqueue_plan(queue, parent, steps, now)


def peek(agent: Agent) -> Queue:
    """Return the queue as a claim would leave it, and save nothing."""
    now = agent.now()
    queue = agent.store.read()
    lifecycle.settle(queue, agent.policy, now)
    lifecycle.claim(queue, agent.policy, now)
    return queue


def claim(agent: Agent) -> Queue:
    with _editing(agent) as (queue, now):
        lifecycle.claim(queue, agent.policy, now)
    return queue


def start(agent: Agent, name: str | None = None) -> Queue:
    """Start the named task, or else the current or next one."""
    with _editing(agent) as (queue, now):
        task = lifecycle.claim(queue, agent.policy, now) if name is None else queue.find(name)
        if task:
            lifecycle.start(queue, task, agent.policy, now)
    return queue


def done(agent: Agent, name: str, note: str = "") -> tuple[Task, Queue]:
    with _editing(agent) as (queue, now):
        task = queue.find(name)
        lifecycle.finish(queue, task, check_length("note", note), now)
    if task.status == CANCELLED:
        raise Refused(
            "Task {id} was cancelled, so it cannot be done.",
            "Any note was kept in its history: `agent-todo show {id}`.",
            id=task.short_id,
        )
    return task, queue


def block(agent: Agent, name: str, reason: str = "") -> Task:
    with _editing(agent) as (queue, now):
        task = queue.find(name)
        lifecycle.block(queue, task, check_length("reason", reason), now)
    return task


def unblock(agent: Agent, name: str) -> tuple[Task, bool]:
    """Return the task, and whether it had been blocked."""
    with _editing(agent) as (queue, now):
        task = queue.find(name)
        was_blocked = task.status == BLOCKED
        lifecycle.unblock(queue, task, now)
    return task, was_blocked


def cancel(agent: Agent, name: str, reason: str = "") -> Task:
    with _editing(agent) as (queue, now):
        task = queue.find(name)
        lifecycle.cancel(queue, task, check_length("reason", reason), now)
    return task


def archived(agent: Agent) -> list[Task]:
    """Return the tasks that are in the archive only."""
    live = {task.id for task in agent.store.read().tasks}
    return [task for task in agent.store.archive.read() if task.id not in live]


def _draft(sender: Agent, owner: Agent, title: str, now: datetime, details: dict[str, Any]) -> Task:
    task = draft(title, owner.policy, now, **details)
    task.created_by_agent_id = sender.member.identity()[0]
    task.owner_agent_id = owner.member.known_as()[0]
    return task


@contextmanager
def _editing(agent: Agent) -> Iterator[tuple[Queue, datetime]]:
    """Edit the queue. Where there is none, give an empty one and create nothing."""
    now = agent.now()
    if os.path.lexists(agent.files.path(DATA_FOLDER)):
        with agent.edit(now) as queue:
            yield queue, now
    else:
        yield Queue([]), now
