"""What a message from another machine does to a queue."""

from __future__ import annotations

import os

from agent_todo_daemon.actions.transaction import transaction
from agent_todo_daemon.agents.agent import Agent
from agent_todo_daemon.core import handoff
from agent_todo_daemon.core.task import Status, Task
from agent_todo_daemon.daemon.integrations.relay.messages import (
    REPORT,
    Message,
    agent_of,
    host_of,
)
from agent_todo_daemon.errors import NotFound
from agent_todo_daemon.language import Phrase


def take_message(agent: Agent, message: Message) -> None:
    """The change is on disk when this returns. A message that is known already makes no task."""
    if not os.path.isdir(agent.workspace):
        raise NotFound("A hand-off waits for the workspace {path}.", path=agent.workspace)
    now = agent.now()
    with transaction(agent, now) as queue:
        if message.kind == REPORT:
            handoff.take_report(queue, message.task, message.sender, agent.policy, now)
            return
        offer = message.task
        offer.owner_agent_id, offer.created_by_agent_id = agent_of(message.receiver), message.sender
        offer.chat = ""  # It would be a reference into another machine's state.
        offer.depends_on = []  # The sender cannot see this queue, and waits for its own first.
        task = handoff.take_offer(queue, offer, message.sender, agent.policy, now)
        if task.delegated_by == message.sender:
            # Each offer is answered: one that comes again may mean that our answer was lost.
            queue.keep(task)
            task.relayed, task.delivered = True, ""


def refusal_of(message: Message, language: str) -> Message:
    """Return the answer to an offer for an agent that this machine does not have."""
    reason = Phrase(
        "{host} has no agent '{name}'",
        host=host_of(message.receiver),
        name=agent_of(message.receiver),
    )
    task = Task({"status": Status.CANCELLED.value, "result": reason.render(language)})
    task.take(message.task, "id", "revision", "deadline")
    return Message(REPORT, message.receiver, message.sender, task)
