"""What a message from another machine does to a queue, and the answers when no queue takes it."""

from __future__ import annotations

import os
from collections.abc import Iterable
from contextlib import suppress
from datetime import datetime

from agent_todo_daemon.actions.transaction import transaction
from agent_todo_daemon.agents.agent import Agent
from agent_todo_daemon.core import answers, deliveries, handoff
from agent_todo_daemon.core.policy import Policy
from agent_todo_daemon.core.queue import Queue
from agent_todo_daemon.core.task import MIRROR, Status, Task
from agent_todo_daemon.daemon.integrations.relay.messages import (
    OFFER,
    REPORT,
    Message,
    agent_of,
    host_of,
)
from agent_todo_daemon.errors import AgentTodoError, NotFound
from agent_todo_daemon.language import Phrase


def take_message(message: Message, named: Agent | None, everyone: Iterable[Agent]) -> Agent | None:
    """Return the agent that took it, once the change is on disk. A duplicate makes no task.

    `named` is the agent that has the receiver's name now. If the hand-off is not in its queue, the
    receiver may have been renamed, so the others are searched.
    """
    is_new = message.kind == OFFER and not message.was_taken
    is_there = named is not None and os.path.isdir(named.workspace)
    if named and is_there and _take(named, message, may_be_new=is_new):
        return named
    for agent in () if named and is_new else everyone:
        if _is_in_queue_of(agent, message) and _take(agent, message, may_be_new=False):
            return agent
    if named and not is_there and not message.was_taken:
        raise NotFound("A hand-off waits for the workspace {path}.", path=named.workspace)
    return None


def refusal_of(message: Message, language: str) -> Message:
    """Return the answer to an offer for an agent that this machine does not have."""
    reason = Phrase(
        "{host} has no agent '{name}'",
        host=host_of(message.receiver),
        name=agent_of(message.receiver),
    )
    return _answer(message, Status.CANCELLED, reason.render(language))


def loss_of(message: Message, named: Agent | None, language: str) -> Message:
    """Return the answer to an offer whose receiver, workspace or queue is gone."""
    if named is None:
        reason = Phrase("its receiver {agent} is gone", agent=message.receiver)
    elif not os.path.isdir(named.workspace):
        reason = Phrase("the workspace of its receiver {agent} is gone", agent=message.receiver)
    else:
        reason = Phrase("it is gone from the queue of its receiver {agent}", agent=message.receiver)
    return _answer(message, Status.BLOCKED, reason.render(language))


def _answer(offer: Message, status: Status, reason: str) -> Message:
    task, is_gone = Task({"status": status.value, "result": reason}), status == Status.BLOCKED
    task.take(offer.task, "id", "revision", "deadline")
    if is_gone:  # To a sender of an earlier release, it is a block like any other.
        task.take_for(MIRROR, offer.task).blocked_reason = reason
    return Message(REPORT, offer.receiver, offer.sender, task, is_gone=is_gone)


def _take(agent: Agent, message: Message, may_be_new: bool) -> bool:
    now = agent.now()
    with transaction(agent, now) as queue:
        if is_for_here := may_be_new or _is_half(queue.lookup(message.task.id), message):
            take = _take_report if message.kind == REPORT else _take_offer
            take(queue, message, agent.policy, now)
    return is_for_here


def _is_in_queue_of(agent: Agent, message: Message) -> bool:
    with suppress(AgentTodoError):  # A damaged queue holds up no message for another agent.
        return _is_half(agent.store.read().lookup(message.task.id), message)
    return False


def _is_half(task: Task | None, message: Message) -> bool:
    """Tell whether the task is our half of the hand-off that the message is about."""
    if not (task and task.relayed):
        return False
    other_side = task.delegated_to if message.kind == REPORT else task.delegated_by
    return host_of(other_side) == host_of(message.sender)


def _take_offer(queue: Queue, message: Message, policy: Policy, now: datetime) -> None:
    offer, sender = message.task, message.sender
    if (known := queue.lookup(offer.id)) and _is_half(known, message):
        sender = known.delegated_by  # It may have been renamed since.
    offer.owner_agent_id, offer.created_by_agent_id = agent_of(message.receiver), sender
    offer.chat = ""  # It would be a reference into another machine's state.
    offer.depends_on = []  # The sender cannot see this queue, and waits for its own first.
    if offer.status != Status.CANCELLED:  # A sender can only offer a task, or withdraw it.
        offer.status = Status.PENDING
    task = handoff.take_offer(queue, offer, sender, policy, now)
    if task.delegated_by == sender:
        for answer in message.answers:
            answers.take(queue, task, answer, offer.revision, policy, now)
        # Each offer is answered: one that comes again may mean that our answer was lost.
        queue.keep(task)
        task.relayed, task.delivered = True, ""


def _take_report(queue: Queue, message: Message, policy: Policy, now: datetime) -> None:
    theirs, record = message.task, queue.lookup(message.task.id)
    if not (record and record.relayed and record.delegated_to == message.sender):
        return
    is_withdrawn = deliveries.hand_off_state(record) == deliveries.WITHDRAWN
    record.is_ended_there = is_withdrawn and (theirs.is_finished or message.is_gone)
    if message.is_gone:
        if record.is_delegated and theirs.revision >= record.delegated_revision:
            cause = Phrase("{text}", text=theirs.blocked_reason)
            handoff.strand(queue, record, cause, policy, now)
        return
    seen = len(queue.events)
    handoff.take_report(queue, theirs, message.sender, policy, now)
    if record.is_delegated:
        events = [event for event, task in queue.events[seen:] if task is record]
        _tell_topic(record, theirs, [event.rpartition(": ")[2] for event in events], policy)


def _tell_topic(record: Task, theirs: Task, events: list[str], policy: Policy) -> None:
    """The other machine may have another forum or none, so the sender posts its news."""
    if theirs.status == Status.BLOCKED and "blocked" in events:
        is_spent = theirs.is_out_of_attempts
        kind = deliveries.SPENT_ALERT if is_spent else deliveries.BLOCKED_ALERT
        deliveries.owe_notice(record, kind, policy)
    elif theirs.status == Status.RUNNING and "started" in events:
        deliveries.owe_notice(record, deliveries.STARTED_NOTICE, policy)
    elif "unblocked" in events:
        record.notices_owed = []
