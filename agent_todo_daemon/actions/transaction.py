"""The one way to change a queue."""

from __future__ import annotations

from contextlib import contextmanager
from datetime import datetime

from agent_todo_daemon.actions import handoffs
from agent_todo_daemon.actions.waiting import end_waits_that_are_over
from agent_todo_daemon.agents.agent import CACHE, Agent
from agent_todo_daemon.core.queue import Queue
from agent_todo_daemon.core.selection import running_task
from agent_todo_daemon.core.upkeep import settle
from agent_todo_daemon.errors import AgentTodoError, Busy, Refused
from agent_todo_daemon.workspace.encoding import to_bytes

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterator

# A result can release a hand-off, whose withdrawal can be reported, and so on. What is left
# after this many turns stays owed, and goes with the next command or pass.
_MOST_TURNS = 4


@contextmanager
def transaction(
    agent: Agent, now: datetime, news: Callable[[Queue], None] = lambda _: None
) -> Iterator[Queue]:
    """Give the queue under its lock, and save it unless the block raises an error.

    The queue is up to date: `news` has been applied, and so has what the receivers of its
    hand-offs have done. Afterwards the inbox is redrawn, and hand-offs on this machine are
    delivered.
    """

    def catch_up(queue: Queue) -> None:
        news(queue)
        handoffs.collect(agent, queue, now)
        end_waits_that_are_over(queue, agent.policy, now)

    with _under_lock(agent, now, catch_up) as queue:
        yield queue
    _deliver(agent, queue, now, _MOST_TURNS)


@contextmanager
def _under_lock(
    agent: Agent, now: datetime, news: Callable[[Queue], None] = lambda _: None
) -> Iterator[Queue]:
    store = agent.store
    with store.locked(agent.timeout):
        snapshot = store.load()
        queue = snapshot.queue
        news(queue)
        settle(queue, agent.policy, now)
        settled = queue.changes
        yield queue
        if queue.changes != settled:
            settle(queue, agent.policy, now)
        store.save(snapshot)
        with store.tolerating_failure():  # Before the spare copy, since an agent may be waiting.
            brief = to_bytes(agent.brief(queue, running_task(queue)))
            queue.redrew_inbox = agent.files.update(agent.policy.inbox, brief)
        store.keep_spare(snapshot)
        with store.tolerating_failure():
            agent.files.update(CACHE, agent.registry.only(agent.workspace).encode())
    queue.lost = [task for task in queue.lost if not queue.has(task.id)]
    if loss := store.loss(queue):
        agent.warn(loss)


def _deliver(agent: Agent, queue: Queue, now: datetime, turns: int) -> None:
    """Give each peer what it is owed, then note that it has it. One lock is held at a time."""
    for (name, _), tasks in handoffs.owed_by_peer(queue, now).items():
        try:
            peer = handoffs.peer_of(agent, tasks[0])
            theirs = None
            if peer and peer.workspace != agent.workspace:
                with _under_lock(peer, peer.now()) as theirs:
                    handoffs.give(agent, queue, tasks, peer, theirs)
            with _under_lock(agent, now) as ours:
                handoffs.note_given(agent, ours, tasks, peer, theirs, now)
        except AgentTodoError as error:
            agent.warn(_undelivered(name, error))
            continue
        queue.events += ours.events
        if turns > 1 and peer and theirs:
            _deliver(peer, theirs, peer.now(), turns - 1)


def _undelivered(name: str, error: AgentTodoError) -> AgentTodoError:
    if isinstance(error, Busy):
        return error
    return Refused(
        "A hand-off has not reached {agent} yet, and will be sent again. {cause}",
        "{remedy}",
        agent=name,
        cause=error.cause,
        remedy=error.remedy,
    )
