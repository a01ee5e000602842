"""Making sure that a workspace has one daemon, and noticing when its whole folder is replaced."""

from __future__ import annotations

import os

from agent_todo_daemon.agents.agent import Agent
from agent_todo_daemon.agents.instance import DAEMON_LOCK, HeldLock
from agent_todo_daemon.core.queue import Queue
from agent_todo_daemon.core.task import Task
from agent_todo_daemon.errors import Busy, Refused
from agent_todo_daemon.workspace.files import TASKS


class ServedElsewhere(Refused):
    """Another daemon has the workspace."""


class Ownership:
    """This daemon's lock on one workspace. It lies in the workspace, whatever the settings are."""

    def __init__(self, agent: Agent) -> None:
        self._lock = HeldLock(agent.files, DAEMON_LOCK)
        self._tasks_file = agent.files.path(TASKS)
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
        # If the folder is being deleted, this queue may be a new and empty one.
        is_going = not self.is_held or not os.path.lexists(self._tasks_file)
        known = [*(self._open_tasks if is_going else ()), *queue.lost]
        lost = {task.id: task for task in known if not queue.has(task.id)}
        self._open_tasks = [*lost.values(), *queue.all_open()]

    def release(self) -> None:
        self._open_tasks = []
        self._lock.release()
