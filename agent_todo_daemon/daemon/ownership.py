"""Making sure that a workspace has one daemon, and noticing when its whole folder is replaced."""

from __future__ import annotations

from agent_todo_daemon.agents.agent import Agent
from agent_todo_daemon.agents.instance import DAEMON_LOCK, HeldLock
from agent_todo_daemon.core.queue import Queue
from agent_todo_daemon.core.task import Task
from agent_todo_daemon.errors import Busy, Refused


class ServedElsewhere(Refused):
    """Another daemon has the workspace."""


class Ownership:
    """This daemon's lock on one workspace. It lies in the workspace, whatever the settings are."""

    def __init__(self, agent: Agent) -> None:
        self._lock = HeldLock(agent.files, DAEMON_LOCK)
        self._open_tasks: list[Task] = []

    @property
    def is_held(self) -> bool:
        return self._lock.is_held

    def take(self, agent: Agent) -> None:
        if self._lock.is_held:
            return
        try:
            self._lock.take()
        except Busy:
            self._open_tasks = []
            raise ServedElsewhere(
                "Another daemon, with pid {pid}, serves {path}.",
                "Stop one of the two. This one takes over when the other ends.",
                pid=self._lock.holder(),
                path=agent.workspace,
            ) from None
        if self._open_tasks:  # The lock went with its folder, and so did the queue's spare copy.
            queue = agent.store.read()
            if lost := [task for task in self._open_tasks if not queue.lookup(task.id)]:
                agent.store.keep_as_deleted(lost)

    def remember(self, queue: Queue) -> None:
        # If the folder went during the pass, this queue may be a new and empty one.
        lost = [] if self.is_held else [t for t in self._open_tasks if not queue.has(t.id)]
        self._open_tasks = lost + [t for t in queue.tasks if t.packed or not t.is_finished]

    def release(self) -> None:
        self._open_tasks = []
        self._lock.release()
