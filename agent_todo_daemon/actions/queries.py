"""Looking at a queue. What is shown is true now, whether or not a daemon keeps the file so."""

from __future__ import annotations

from contextlib import suppress

from agent_todo_daemon.actions import handoffs
from agent_todo_daemon.actions.commands import may_take
from agent_todo_daemon.actions.transaction import transaction
from agent_todo_daemon.actions.waiting import end_waits_that_are_over
from agent_todo_daemon.agents.agent import Agent
from agent_todo_daemon.core import lifecycle, upkeep
from agent_todo_daemon.core.queue import Queue
from agent_todo_daemon.core.task import Task
from agent_todo_daemon.errors import StorageError

_SEARCHED = ("title", "next_action", "success_criteria", "result", "source", "background")


def current(agent: Agent) -> Queue:
    """Return the queue. It is written only to complete a hand-off that was cut short."""
    now = agent.now()
    queue = agent.store.read()
    handoffs.collect(agent, queue, now)
    if queue.changes or handoffs.owed_by_peer(queue, now):
        with suppress(StorageError):
            with transaction(agent, now):
                pass
            queue = agent.store.read()
    upkeep.expire_leases(queue, agent.policy, now)
    if loss := agent.store.loss(queue):
        agent.warn(loss)
    return queue


def settled(agent: Agent) -> Queue:
    """Return the queue as the next change would find it."""
    queue, now = current(agent), agent.now()
    end_waits_that_are_over(queue, agent.policy, now)
    upkeep.settle(queue, agent.policy, now)
    return queue


def as_claimed(agent: Agent, is_named: bool = False) -> tuple[Queue, Task | None]:
    """Return the queue as a claim would leave it, and the task that it would give."""
    queue = settled(agent)
    return queue, lifecycle.claim(queue, agent.policy, agent.now(), may_take(agent, is_named))


def has_tags(task: Task, tags: list[str]) -> bool:
    return {tag.casefold() for tag in tags} <= {tag.casefold() for tag in task.tags}


def has_words(task: Task, words: str) -> bool:
    """Tell whether each word is somewhere in the task's texts, tags or notes."""
    if not words:
        return True
    notes = (str(entry.get("note", "")) for entry in task.history)
    text = "\n".join([*(getattr(task, name) for name in _SEARCHED), *task.tags, *notes]).casefold()
    return all(word in text for word in words.casefold().split())
