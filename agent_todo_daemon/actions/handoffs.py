"""Hand-offs between the queues on this machine: finding the other side, and what each is told."""

from __future__ import annotations

import os
from contextlib import suppress
from datetime import datetime

from agent_todo_daemon.agents.agent import Agent
from agent_todo_daemon.core import handoff
from agent_todo_daemon.core.deliveries import hand_off_state
from agent_todo_daemon.core.queue import Queue
from agent_todo_daemon.core.task import Task
from agent_todo_daemon.errors import AgentTodoError, NotFound
from agent_todo_daemon.language import Phrase

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable


def peer_of(agent: Agent, task: Task) -> Agent | None:
    """Open the other side of a hand-off, or return None if that is gone.

    An agent may have been renamed, so the workspace that it had counts for more than its name.
    """
    everyone = agent.everyone()
    named = None
    with suppress(NotFound):
        named = agent.peer(task.delegated_to or task.delegated_by)
    place = task.peer_workspace
    if place in everyone.workspaces() and not (named and named.workspace == place):
        named = agent.open(everyone.spec_at(place))
    elif not named and not place and (task.delivered or task.delegated_by):
        # An earlier release noted no workspace, so look for the task's other half.
        others = (spec for at, spec in everyone.workspaces().items() if at != agent.workspace)
        named = next((peer for peer in map(agent.open, others) if _has_half(peer, task)), None)
    is_new = bool(task.delegated_to) and not task.peer_workspace and not task.delivered
    if named and is_new:
        named.create_workspace()
    return named if named and os.path.isdir(named.workspace) else None


def collect(agent: Agent, queue: Queue, now: datetime) -> None:
    """Read the receivers' queues.

    Receivers send their news themselves. This serves a sender that they cannot name, and one
    whose receiver was killed before it could.
    """
    records = (task for task in queue.unfinished() if task.is_delegated)
    for group in _by_peer(t for t in records if t.delivered or t.is_stranded).values():
        with suppress(AgentTodoError):  # The receiver's own commands and `doctor` report that.
            peer = peer_of(agent, group[0])
            theirs = peer and peer.store.read()
            for record in group:
                if not (peer and theirs):
                    _strand(agent, queue, record, now)
                elif not (task := theirs.lookup(record.id)):
                    handoff.offer_again(queue, record, agent.policy, now)
                elif not handoff.is_held_back(theirs, task, now):
                    _take_report(agent, queue, record, peer, task, now)


def owed_by_peer(queue: Queue, now: datetime) -> dict[tuple[str, str], list[Task]]:
    return _by_peer(t for t in handoff.owed_deliveries(queue, now) if not t.is_stranded)


def give(agent: Agent, queue: Queue, tasks: list[Task], peer: Agent, theirs: Queue) -> None:
    """Put our offers and reports into the peer's queue."""
    address, now = agent.address(), peer.now()
    for task in tasks:
        half = theirs.lookup(task.id)
        if task.delegated_to:
            offer = handoff.offer_of(queue, task)
            sender = half.delegated_by if half and _is_with(peer, half, agent) else address
            taken = handoff.take_offer(theirs, offer, sender, peer.policy, now)
            if taken.delegated_by and not half:
                taken.peer_workspace = agent.workspace
        elif half and _is_with(peer, half, agent):
            _take_report(peer, theirs, half, agent, task, now)


def note_given(
    agent: Agent,
    ours: Queue,
    tasks: list[Task],
    peer: Agent | None,
    theirs: Queue | None,
    now: datetime,
) -> None:
    """With no peer there is nobody to tell. A sender that returns asks for the news itself."""
    for task in tasks:
        if not (stored := ours.lookup(task.id)):
            continue
        if stored.is_delegated and not peer:
            _strand(agent, ours, stored, now)
        elif stored.is_delegated and peer and peer.workspace == agent.workspace:
            handoff.take_back(ours, stored, peer.spec.known_as()[0], now)
        elif stored.delegated_to == task.delegated_to:
            mark_delivered(stored, hand_off_state(task))
            if task.delegated_to and peer and theirs and (half := theirs.lookup(task.id)):
                _take_report(agent, ours, stored, peer, half, now)


def mark_delivered(task: Task, state: str) -> None:
    """Note that the other side has this state, unless the task has moved on since."""
    if state == hand_off_state(task):
        task.delivered = state


def _take_report(
    agent: Agent, queue: Queue, record: Task, peer: Agent, theirs: Task, now: datetime
) -> None:
    if not record.is_finished:
        record.peer_workspace = peer.workspace
        record.delegated_to = record.owner_agent_id = peer.owner_of(theirs).known_as()[0]
    handoff.take_report(queue, theirs, record.delegated_to, agent.policy, now)


def _strand(agent: Agent, queue: Queue, record: Task, now: datetime) -> None:
    cause = Phrase(
        "its receiver {agent} or that one's workspace is gone", agent=record.delegated_to
    )
    handoff.strand(queue, record, cause, agent.policy, now)


def _is_with(agent: Agent, half: Task, other: Agent) -> bool:
    """Tell whether the other side of this half of a hand-off is in the other's workspace."""
    if half.relayed or not (half.delegated_to or half.delegated_by):
        return False
    peer = peer_of(agent, half)
    return peer is not None and peer.workspace == other.workspace


def _has_half(peer: Agent, task: Task) -> bool:
    with suppress(AgentTodoError):
        half = peer.store.read().lookup(task.id)
        return bool(half and (half.delegated_by if task.delegated_to else half.delegated_to))
    return False


def _by_peer(tasks: Iterable[Task]) -> dict[tuple[str, str], list[Task]]:
    groups: dict[tuple[str, str], list[Task]] = {}
    for task in tasks:
        if not task.relayed:  # Those are the daemon's to carry.
            peer = task.delegated_to or task.delegated_by, task.peer_workspace
            groups.setdefault(peer, []).append(task)
    return groups
