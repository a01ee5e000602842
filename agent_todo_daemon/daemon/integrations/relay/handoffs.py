"""What a queue owes to other machines, and what a letter from one does to a queue."""

from __future__ import annotations

import os
from datetime import datetime

from agent_todo_daemon.actions.handoffs import mark_delivered
from agent_todo_daemon.agents.agent import Agent
from agent_todo_daemon.core import handoff
from agent_todo_daemon.core.queue import Queue
from agent_todo_daemon.core.task import CANCELLED, Task, copied
from agent_todo_daemon.daemon.integrations.relay.messages import (
    OFFER,
    REPORT,
    Message,
    agent_of,
    host_of,
)
from agent_todo_daemon.errors import NotFound
from agent_todo_daemon.language import Phrase


def owed_messages(
    agent: Agent, queue: Queue, stream: str, now: datetime
) -> list[tuple[Task, Message]]:
    """An open hand-off that went through another stream than this one may have been lost."""
    owed = {task.id: task for task in handoff.owed_deliveries(queue, now) if task.relayed}
    for task in queue.tasks:
        if task.is_delegated and task.relayed and task.delivered and task.relayed_in != stream:
            owed[task.id] = task
    return [(task, _message_for(agent, queue, task)) for task in owed.values()]


def mark_sent(agent: Agent, states: dict[str, str], stream: str) -> None:
    """`states` maps the id of each task to the state of it that the broker now has."""
    with agent.edit(agent.now()) as queue:
        for task_id, state in states.items():
            mark_delivered(queue, task_id, state)
            if (task := queue.lookup(task_id)) and task.is_delegated and task.relayed_in != stream:
                task.relayed_in = stream
                queue.changed = True


def take_message(agent: Agent, message: Message) -> None:
    """The change is on disk when this returns. A letter that is known already makes no task."""
    if not os.path.isdir(agent.workspace):
        raise NotFound("A hand-off waits for the workspace {path}.", path=agent.workspace)
    now = agent.now()
    with agent.edit(now) as queue:
        if message.kind == REPORT:
            handoff.take_report(queue, message.task, message.sender, agent.policy, now)
            return
        offer = message.task
        offer.owner_agent_id, offer.created_by_agent_id = agent_of(message.receiver), message.sender
        offer.depends_on = []  # The sender cannot see this queue, and waits for its own first.
        task = handoff.take_offer(queue, offer, message.sender, now)
        if task.delegated_by == message.sender:
            # Each offer is answered: one that comes again may mean that our answer was lost.
            queue.keep(task)
            task.relayed = queue.changed = True
            task.clear("delivered")


def refusal_of(message: Message, language: str) -> Message:
    """Return the answer to an offer for an agent that this machine does not have."""
    reason = Phrase(
        "{host} has no agent '{name}'",
        host=host_of(message.receiver),
        name=agent_of(message.receiver),
    )
    ending = {"status": CANCELLED, "result": reason.render(language)}
    task = Task(copied(message.task, ("id", "revision", "deadline")) | ending)
    return Message(REPORT, message.receiver, message.sender, task)


def _message_for(agent: Agent, queue: Queue, task: Task) -> Message:
    here = agent.policy.relay_host
    if task.delegated_to:
        offer = handoff.offer_of(queue, task)
        return Message(OFFER, f"{agent.spec.id}@{here}", task.delegated_to, offer)
    # It answers under the name that it was asked by.
    return Message(
        REPORT, f"{task.owner_agent_id}@{here}", task.delegated_by, handoff.report_of(task)
    )
