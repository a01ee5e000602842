"""The outbox's channel for what a queue owes to other machines."""

from __future__ import annotations

from collections.abc import Iterator
from datetime import datetime
from typing import NamedTuple

from agent_todo_daemon.actions.handoffs import mark_delivered
from agent_todo_daemon.agents.agent import Agent
from agent_todo_daemon.core import handoff
from agent_todo_daemon.core.deliveries import hand_off_state
from agent_todo_daemon.core.queue import Queue
from agent_todo_daemon.core.task import Task
from agent_todo_daemon.daemon.integrations.relay.broker import BrokerConnection
from agent_todo_daemon.daemon.integrations.relay.messages import OFFER, REPORT, Message
from agent_todo_daemon.daemon.outbox import Delivery, Outcome, Rejected, Retry, Sent, Source


class Outgoing(NamedTuple):
    """A message, the state of the hand-off that it tells of, and the stream that it is for."""

    message: Message
    state: str
    stream: str


class RelayChannel:
    """Sends offers and reports. While the broker is out of reach, nothing is pending."""

    name = "relay"
    longest_retry = 30.0

    def __init__(self, broker: BrokerConnection) -> None:
        self._broker = broker

    def pending(self, source: Source) -> list[Delivery[Outgoing]]:
        """An open hand-off that went through another stream than this one may have been lost."""
        queue, stream = source.queue, self._broker.stream
        if not (queue and stream and (relayed := [task for task in queue.tasks if task.relayed])):
            return []
        owed = {task.id for task in handoff.owed_deliveries(queue, source.agent.now())}
        owed |= {t.id for t in relayed if t.is_delegated and t.delivered and t.relayed_in != stream}
        return [_delivery(source.agent, queue, task, stream) for task in relayed if task.id in owed]

    def send(self, source: Source, deliveries: list[Delivery[Outgoing]]) -> Iterator[Outcome]:
        for failure in self._broker.send([delivery.payload.message for delivery in deliveries]):
            if failure and not self._broker.stream:  # The connection's own fault speaks for all.
                return
            yield Retry(failure) if failure else Sent()

    def acknowledge(
        self,
        source: Source,
        queue: Queue,
        delivery: Delivery[Outgoing],
        outcome: Sent | Rejected,
        now: datetime,
    ) -> None:
        message, state, stream = delivery.payload
        if task := queue.lookup(message.task.id):
            mark_delivered(task, state)
            if task.is_delegated:
                task.relayed_in = stream


def _delivery(agent: Agent, queue: Queue, task: Task, stream: str) -> Delivery[Outgoing]:
    here, state = agent.policy.relay_host, hand_off_state(task)
    if task.delegated_to:
        offer = handoff.offer_of(queue, task)
        message = Message(OFFER, f"{agent.spec.id}@{here}", task.delegated_to, offer)
    else:  # It answers under the name that it was asked by.
        report = handoff.report_of(task)
        message = Message(REPORT, f"{task.owner_agent_id}@{here}", task.delegated_by, report)
    label = f"the {message.kind} of {task.short_id} to {message.receiver}"
    return Delivery(f"{task.id} {state} {stream}", label, Outgoing(message, state, stream))
