"""Carrying hand-offs between the queues on this machine. No two locks are ever held at once."""

from __future__ import annotations

from contextlib import contextmanager, suppress
from datetime import datetime

from agent_todo_daemon.agents.agent import Agent
from agent_todo_daemon.core import handoff
from agent_todo_daemon.core.deliveries import hand_off_state
from agent_todo_daemon.core.queue import Queue
from agent_todo_daemon.core.task import Task
from agent_todo_daemon.core.upkeep import settle
from agent_todo_daemon.errors import AgentTodoError, Busy, Refused

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator

# A result can release a hand-off, whose withdrawal can be reported, and so on. What is left
# after this many turns stays owed, and goes with the next command or pass.
_MOST_TURNS = 4


@contextmanager
def editing(agent: Agent, now: datetime) -> Iterator[Queue]:
    """Edit a queue that knows what its receivers have done, then deliver what it owes."""
    with agent.edit(now) as queue:
        if collect(agent, queue, now):
            settle(queue, agent.policy, now)
        yield queue
    deliver(agent, queue, now)


def collect(agent: Agent, queue: Queue, now: datetime) -> bool:
    """Read the receivers' queues, and tell whether there was news.

    Receivers send their news themselves. This serves a sender that they cannot name, and one
    whose receiver was killed before it could.
    """
    was_changed, queue.changed = queue.changed, False
    records = (task for task in queue.tasks if task.is_delegated and task.delivered)
    for receiver, group in _by_peer(records).items():
        with suppress(AgentTodoError):  # The receiver's own commands and `doctor` report that.
            theirs = agent.peer(receiver).store.read()
            for record in group:
                if task := theirs.lookup(record.id):
                    handoff.take_report(queue, task, receiver, agent.policy, now)
                else:
                    handoff.offer_again(queue, record, now)
    has_news, queue.changed = queue.changed, queue.changed or was_changed
    return has_news


def deliver(agent: Agent, queue: Queue, now: datetime, turns: int = _MOST_TURNS) -> None:
    """Give each peer what it is owed, and only then note that it has it."""
    for peer_id, tasks in _by_peer(handoff.owed_deliveries(queue, now)).items():
        try:
            peer = agent.peer(peer_id)
            theirs = _send(agent, queue, tasks, peer)
            with agent.edit(now) as ours:
                for task in tasks:
                    mark_delivered(ours, task.id, hand_off_state(task))
                    if task.delegated_to and (their_task := theirs.lookup(task.id)):
                        handoff.take_report(ours, their_task, peer_id, agent.policy, now)
        except AgentTodoError as error:
            agent.warn(_undelivered(peer_id, error))
            continue
        queue.events += ours.events
        if turns > 1:
            deliver(peer, theirs, peer.now(), turns - 1)


def owes_delivery_here(queue: Queue, now: datetime) -> bool:
    return bool(_by_peer(handoff.owed_deliveries(queue, now)))


def mark_delivered(queue: Queue, task_id: str, state: str) -> None:
    if (task := queue.lookup(task_id)) and task.delivered != state == hand_off_state(task):
        task.delivered = state
        queue.changed = True


def _send(agent: Agent, queue: Queue, tasks: list[Task], peer: Agent) -> Queue:
    address, now = agent.address(), peer.now()
    with peer.edit(now) as theirs:
        for task in tasks:
            if task.delegated_to:
                handoff.take_offer(theirs, handoff.offer_of(queue, task), address, now)
            else:
                handoff.take_report(theirs, task, address, peer.policy, now)
    return theirs


def _by_peer(tasks: Iterable[Task]) -> dict[str, list[Task]]:
    groups: dict[str, list[Task]] = {}
    for task in tasks:
        if not task.relayed:  # Those are the daemon's to carry.
            groups.setdefault(task.delegated_to or task.delegated_by, []).append(task)
    return groups


def _undelivered(peer_id: str, error: AgentTodoError) -> AgentTodoError:
    if isinstance(error, Busy):
        return error
    return Refused(
        "A hand-off has not reached {agent} yet, and will be sent again. {cause}",
        "{remedy}",
        agent=peer_id,
        cause=error.cause,
        remedy=error.remedy,
    )
