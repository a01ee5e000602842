"""The outbox's channel for what a queue owes to other machines."""

from __future__ import annotations

from collections.abc import Iterator
from datetime import datetime
from typing import NamedTuple

from agent_todo_daemon.actions.handoffs import mark_delivered
from agent_todo_daemon.core import answers, handoff
from agent_todo_daemon.core.deliveries import hand_off_state
from agent_todo_daemon.core.queue import Queue
from agent_todo_daemon.core.task import Task
from agent_todo_daemon.daemon.integrations.relay.broker import BrokerConnection
from agent_todo_daemon.daemon.integrations.relay.messages import OFFER, REPORT, Message, host_of
from agent_todo_daemon.daemon.integrations.relay.presence import Presence
from agent_todo_daemon.daemon.integrations.relay.repeats import is_repeat_due
from agent_todo_daemon.daemon.outbox import Delivery, Outcome, Rejected, Retry, Sent, Source
from agent_todo_daemon.digests import digest
from agent_todo_daemon.language import Phrase


class Outgoing(NamedTuple):
    """A message, the state of the hand-off that it tells of, and what its record then stores."""

    message: Message
    state: str
    receipt: str
    repeats: int


class RelayChannel:
    """Sends offers and reports. While the broker is out of reach, nothing is pending.

    An open hand-off is offered again whenever its receipt changes: with a new stream or mark it
    may have been lost, and an answer travels in the offer. `repeats` covers the losses that
    nothing shows.
    """

    name = "relay"
    longest_retry = 30.0

    def __init__(self, broker: BrokerConnection, presence: Presence) -> None:
        self._broker = broker
        self._presence = presence
        self._marks = presence.marks

    def pending(self, source: Source) -> list[Delivery[Outgoing]]:
        queue, stream = source.queue, self._broker.stream
        if not (queue and stream and (relayed := [t for t in queue.active() if t.relayed])):
            return []
        owed = {task.id for task in handoff.owed_deliveries(queue, source.agent.now())}
        deliveries = []
        for task in relayed:
            receipt = self._receipt(task, stream) if task.is_delegated else ""
            # One that has had no answer yet is still with the broker, if that is the same.
            expected = receipt if task.delegated_status else receipt[: len(stream)]
            if task.id in owed or (task.delivered and not task.relayed_in.startswith(expected)):
                deliveries.append(_delivery(source, queue, task, receipt, repeats=0))
            elif is_repeat_due(task, self._presence):
                deliveries.append(_delivery(source, queue, task, receipt, task.offer_repeats + 1))
        return deliveries

    def send(self, source: Source, deliveries: list[Delivery[Outgoing]]) -> Iterator[Outcome]:
        messages = [delivery.payload.message for delivery in deliveries]
        for message, failure in zip(messages, self._broker.send(messages), strict=True):
            if failure and not self._broker.stream:  # The connection's own fault speaks for all.
                return
            if failure:
                yield Retry(failure)
            elif message.answers and self._marks.get(host := host_of(message.receiver)) == "":
                yield Rejected(
                    Phrase(
                        "{host} runs an earlier release, which takes no answers. Unblock the task "
                        "on that machine",
                        host=host,
                    )
                )
            else:
                yield Sent()

    def acknowledge(
        self,
        source: Source,
        queue: Queue,
        delivery: Delivery[Outgoing],
        outcome: Sent | Rejected,
        now: datetime,
    ) -> None:
        message, state, receipt, repeats = delivery.payload
        if not (task := queue.lookup(message.task.id)):
            return
        # Unless `unblock` has asked meanwhile for the task to be offered anew.
        if bool(task.delegated_status) or not message.was_taken:
            mark_delivered(task, state)
        if task.is_delegated:
            task.relayed_in = receipt
        if message.kind == OFFER:
            task.offered_at, task.offer_repeats = now, repeats
        if isinstance(outcome, Rejected) and answers.on_their_way(task):
            policy = source.agent.policy
            queue.record(task, answers.NOT_SENT, now, outcome.reason.render(policy.language))

    def _receipt(self, record: Task, stream: str) -> str:
        """Once the answers have arrived it is shorter, and nothing need be sent for that."""
        parts = [stream, self._marks.get(host_of(record.delegated_to))]
        if answers.on_their_way(record):
            parts.append(digest(str(answers.given(record))))
        return " ".join(filter(None, parts))


def _delivery(
    source: Source, queue: Queue, task: Task, receipt: str, repeats: int
) -> Delivery[Outgoing]:
    here, state = source.agent.policy.relay_host, hand_off_state(task)
    if task.delegated_to:
        message = Message(
            OFFER,
            f"{source.sender_of(task).id}@{here}",
            task.delegated_to,
            handoff.offer_of(queue, task),
            was_taken=bool(task.delegated_status),
            answers=answers.on_their_way(task),
        )
    else:  # It answers under the name that it was asked by.
        report = handoff.report_of(task)
        message = Message(REPORT, f"{task.owner_agent_id}@{here}", task.delegated_by, report)
    label = f"the {message.kind} of {task.short_id} to {message.receiver}"
    outgoing = Outgoing(message, state, receipt, repeats)
    return Delivery(f"{task.id} {state} {receipt}", label, outgoing)
