"""Adding work: tasks, plans and hand-offs on this machine."""

from __future__ import annotations

from contextlib import contextmanager
from datetime import datetime

from agent_todo_daemon.actions.causes import PERSON, Caller
from agent_todo_daemon.actions.transaction import transaction
from agent_todo_daemon.agents.agent import Agent
from agent_todo_daemon.core import chains, refusals
from agent_todo_daemon.core.details import known_check
from agent_todo_daemon.core.drafts import draft, enqueue, enqueue_plan
from agent_todo_daemon.core.handoff import hand_off
from agent_todo_daemon.core.queue import Queue
from agent_todo_daemon.core.task import Task

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from typing import Any


def init(agent: Agent) -> None:
    with adding(agent, agent.now()):
        agent.store.create()


def add(agent: Agent, title: str, **details: Any) -> Task:
    """Return the new task, or the one that has its key. So do the next two."""
    return _enqueue(agent, drafted(agent, agent, title, details))


def plan(agent: Agent, title: str, steps: list[str], **details: Any) -> tuple[Task, list[Task]]:
    parent, now = drafted(agent, agent, title, details), agent.now()
    with adding(agent, now) as queue:
        parent = enqueue_plan(queue, parent, steps, now)
    return parent, queue.steps_of(parent)


def dispatch(
    sender: Agent, receiver: Agent, title: str, follow_up: bool = True, **details: Any
) -> Task:
    """Return the sender's record. Once that is on disk, the task is sure to be delivered."""
    record = drafted(sender, receiver, title, details)
    if receiver.workspace == sender.workspace:
        if receiver.spec.id != sender.spec.id and follow_up:
            record.reports_to = record.created_by_agent_id
        return _enqueue(sender, record)
    record.delegated_to, record.follow_up = record.owner_agent_id, follow_up
    record.peer_workspace = receiver.workspace
    theirs = receiver.store.read()
    receiver.create_workspace()
    now = sender.now()
    with adding(sender, now) as queue:
        record = hand_off(queue, record, theirs, now)
    return sender.store.read().lookup(record.id) or record


def drafted(sender: Agent, owner: Agent, title: str, details: dict[str, Any]) -> Task:
    """Return a checked task that is in no queue.

    Beside the flags' names, `details` may have a `caller`, or the task that is its `cause`.
    """
    now, own = owner.now(), owner.spec.policy
    task = draft(title, details, owner.policy, now)
    task.created_by_agent_id = sender.spec.identity()[0]
    task.owner_agent_id = owner.spec.known_as()[0]
    if not details.get("is_remote"):
        task.checks = [known_check(name, own) for name in task.checks]
    if owner.spec.is_guest:  # The queue goes by the first agent's settings.
        task.lease_seconds = task.lease_seconds or own.lease
        task.max_attempts = task.max_attempts or own.max_attempts
    caller: Caller = details.get("caller", PERSON)
    if cause := details.get("cause") or caller.task_at_hand(sender, now):
        chains.caused_by(task, cause)
        refusals.if_too_many_attempts(task, own)
    if caller.session:
        from agent_todo_daemon.chats.runs import reference_for

        chat = reference_for(owner, caller.session)
        if chat and chat != task.chat:  # A person asked, whatever else runs.
            task.reset("request", "chain", "is_uncounted")
            task.chat = chat
    if task.chat and task.key:  # Two chats may pick the same key.
        task.key = f"{task.key}@{task.chat_id}"
    if caller.is_agent and (task.repeat or task.held_by):
        chains.begun_by_agent(task)
    return task


@contextmanager
def adding(agent: Agent, now: datetime) -> Iterator[Queue]:
    """Begin a transaction, in a workspace that may not exist yet."""
    agent.create_workspace()
    with transaction(agent, now) as queue:
        yield queue


def _enqueue(agent: Agent, task: Task) -> Task:
    now = agent.now()
    with adding(agent, now) as queue:
        return enqueue(queue, task, now)
