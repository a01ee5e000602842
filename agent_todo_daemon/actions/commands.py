"""What a person or an agent can do to a queue. Each function is one locked, durable change."""

from __future__ import annotations

import os
from contextlib import contextmanager
from datetime import datetime

from agent_todo_daemon.actions import handoffs
from agent_todo_daemon.agents.agent import Agent
from agent_todo_daemon.core import lifecycle, upkeep
from agent_todo_daemon.core.details import check_length
from agent_todo_daemon.core.drafts import amend, draft, enqueue, enqueue_plan
from agent_todo_daemon.core.handoff import hand_off
from agent_todo_daemon.core.queue import Queue
from agent_todo_daemon.core.selection import next_ready, running_task, takes_work, waits_for
from agent_todo_daemon.core.series import current_occurrence
from agent_todo_daemon.core.task import BLOCKED, Task
from agent_todo_daemon.errors import Refused
from agent_todo_daemon.workspace.files import DATA_FOLDER

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterator
    from typing import Any


def init(agent: Agent) -> None:
    with adding(agent, agent.now()):
        agent.store.create()


def add(agent: Agent, title: str, **details: Any) -> Task:
    task, now = drafted(agent, agent, title, details), agent.now()
    with adding(agent, now) as queue:
        return enqueue(queue, task, now)


def dispatch(
    sender: Agent, receiver: Agent, title: str, follow_up: bool = True, **details: Any
) -> Task:
    """Return the sender's record. Once that is on disk, the task is sure to be delivered."""
    if receiver.workspace == sender.workspace:
        return add(sender, title, **details)
    record = drafted(sender, receiver, title, details)
    record.delegated_to = record.owner_agent_id
    record.follow_up = follow_up
    theirs = receiver.store.read()
    receiver.create_workspace()
    now = sender.now()
    with adding(sender, now) as queue:
        record = hand_off(queue, record, theirs, now)
    return sender.store.read().lookup(record.id) or record


def plan(agent: Agent, title: str, steps: list[str], **details: Any) -> tuple[Task, list[Task]]:
    parent, now = drafted(agent, agent, title, details), agent.now()
    with adding(agent, now) as queue:
        parent = enqueue_plan(queue, parent, steps, now)
    return parent, queue.steps_of(parent)


def edit(agent: Agent, name: str, **details: Any) -> Task:
    with _editing(agent) as (queue, now):
        task = current_occurrence(queue, queue.find(name))
        amend(queue, task, details, agent.policy, now)
        if task.is_started and waits_for(queue, task, now):
            agent.warn(
                Refused(
                    "Task {id} has started, and goes on. The wait applies to its next attempt.",
                    "`agent-todo fail {id}` ends this one.",
                    id=task.short_id,
                )
            )
    return task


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


def progress(agent: Agent, name: str, note: str = "") -> Task:
    def act(queue: Queue, task: Task, now: datetime) -> None:
        lifecycle.progress(queue, task, note, agent.policy, now)

    return _report(agent, name, check_length("note", note), act)[0]


def done(agent: Agent, name: str, note: str = "") -> tuple[Task, bool]:
    """Return the task, and whether the agent can go straight on to another. So do the next two."""

    def act(queue: Queue, task: Task, now: datetime) -> None:
        lifecycle.finish(queue, task, note, agent.policy, now)
        if left := [step.short_id for step in queue.steps_of(task) if not step.is_finished]:
            agent.warn(
                Refused(
                    "Steps of this plan are still queued: {ids}.",
                    "Cancel those that are no longer needed.",
                    ids=", ".join(left[:20]),
                )
            )

    return _report(agent, name, check_length("note", note), act)


def fail(agent: Agent, name: str, reason: str = "") -> tuple[Task, bool]:
    def act(queue: Queue, task: Task, now: datetime) -> None:
        lifecycle.fail(queue, task, reason, agent.policy, now)

    return _report(agent, name, check_length("reason", reason), act)


def block(agent: Agent, name: str, reason: str = "") -> tuple[Task, bool]:
    def act(queue: Queue, task: Task, now: datetime) -> None:
        lifecycle.block(queue, task, reason, agent.policy, now)

    return _report(agent, name, check_length("reason", reason), act)


def unblock(agent: Agent, name: str, note: str = "") -> tuple[Task, bool]:
    """Return the task, and whether it had been blocked."""
    with _editing(agent) as (queue, now):
        task = queue.find(name)
        was_blocked = task.status == BLOCKED
        lifecycle.unblock(queue, task, check_length("note", note), now)
    return task, was_blocked


def cancel(agent: Agent, name: str, reason: str = "") -> Task:
    with _editing(agent) as (queue, now):
        task = current_occurrence(queue, queue.find(name))
        lifecycle.give_up(queue, task, check_length("reason", reason), now)
    return task


def pause(agent: Agent) -> Queue:
    with handoffs.editing(agent, agent.now()) as queue:
        agent.store.set_paused(queue, True)
    return queue


def resume(agent: Agent) -> Queue:
    with _editing(agent) as (queue, now):
        if queue.is_paused:
            agent.store.set_paused(queue, False)
            upkeep.restart_claim(queue, now)
    return queue


def drafted(sender: Agent, owner: Agent, title: str, details: dict[str, Any]) -> Task:
    """Return a checked task that is in no queue."""
    task = draft(title, details, owner.policy, owner.now())
    task.created_by_agent_id = sender.spec.identity()[0]
    task.owner_agent_id = owner.spec.known_as()[0]
    return task


def _report(
    agent: Agent, name: str, note: str, act: Callable[[Queue, Task, datetime], None]
) -> tuple[Task, bool]:
    """Take an agent's word on a task. If it comes too late to count, its note is still kept."""
    refusal = None
    with _editing(agent) as (queue, now):
        task = queue.find(name)
        heard_before = task.heard_at
        try:
            act(queue, task, now)
        except Refused as error:
            refusal = error
            if not task.is_delegated:
                lifecycle.keep_late_note(queue, task, note, now)
        can_go_on = _can_go_on(agent, queue, now)
        if can_go_on and task.heard_at != heard_before:
            task.told_to_go_on = True
    if refusal:
        raise refusal
    return task, can_go_on


def _can_go_on(agent: Agent, queue: Queue, now: datetime) -> bool:
    if current := running_task(queue):
        return not current.is_started
    return takes_work(queue, agent.policy, now) and next_ready(queue, now) is not None


@contextmanager
def adding(agent: Agent, now: datetime) -> Iterator[Queue]:
    agent.create_workspace()
    with handoffs.editing(agent, now) as queue:
        yield queue


@contextmanager
def _editing(agent: Agent) -> Iterator[tuple[Queue, datetime]]:
    """Edit the queue. Where there is none, give an empty one and create nothing."""
    now = agent.now()
    if os.path.lexists(agent.files.path(DATA_FOLDER)):
        with handoffs.editing(agent, now) as queue:
            yield queue, now
    else:
        yield Queue([]), now
