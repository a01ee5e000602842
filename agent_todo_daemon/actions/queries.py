"""Looking at a queue. What is shown is true now, whether or not a daemon keeps the file so."""

from __future__ import annotations

from contextlib import suppress

from agent_todo_daemon.actions import handoffs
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
    if handoffs.collect(agent, queue, now) or handoffs.owes_delivery_here(queue, now):
        with suppress(StorageError):
            with handoffs.editing(agent, now):
                pass
            queue = agent.store.read()
    upkeep.expire_leases(queue, agent.policy, now)
    return queue


def settled(agent: Agent) -> Queue:
    """Return the queue as the next change would find it."""
    queue = current(agent)
    upkeep.settle(queue, agent.policy, agent.now())
    return queue


def as_claimed(agent: Agent) -> Queue:
    """Return the queue as a claim would leave it."""
    queue = settled(agent)
    lifecycle.claim(queue, agent.policy, agent.now())
    return queue


def archived(agent: Agent) -> list[Task]:
    """Return the tasks that are in the archive only."""
    live = {task.id for task in agent.store.read().tasks}
    return [task for task in agent.store.archive.read() if task.id not in live]


def has_tags(task: Task, tags: list[str]) -> bool:
    return {tag.casefold() for tag in tags} <= {tag.casefold() for tag in task.tags}


def has_words(task: Task, words: str) -> bool:
    """Tell whether each word is somewhere in the task's texts, tags or notes."""
    if not words:
        return True
    notes = (str(entry.get("note", "")) for entry in task.history)
    text = "\n".join([*(getattr(task, name) for name in _SEARCHED), *task.tags, *notes]).casefold()
    return all(word in text for word in words.casefold().split())
