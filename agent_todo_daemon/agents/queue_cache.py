"""What is open in each queue, kept so that `status` need not parse every finished task again."""

from __future__ import annotations

import json
import time
from collections import Counter
from contextlib import suppress
from typing import Any

from agent_todo_daemon.agents.agent import Agent
from agent_todo_daemon.core.queue import Queue
from agent_todo_daemon.errors import AgentTodoError
from agent_todo_daemon.paths import MIB, cache_folder, file_name_for, fingerprint, make_folder
from agent_todo_daemon.version import __version__
from agent_todo_daemon.workspace.encoding import Malformed, decode_task
from agent_todo_daemon.workspace.files import DATA_FOLDER, TASKS, Files

_MOST_TASKS = 50  # Of one queue. With more open, there is little to save.
_COARSEST_TIME = 2 * 10**9  # A file this new could change again, and keep its time.


class QueueCache:
    """One user's cache for one fleet. An entry holds until its queue or its folder changes."""

    def __init__(self, settings: str) -> None:
        self._files = Files(cache_folder())
        self._name = f"queues-{file_name_for(settings)}.json"
        self._old: dict[str, Any] = {}
        self._new: dict[str, Any] = {}
        with suppress(AgentTodoError, TypeError, ValueError):
            self._old = dict(json.loads(self._files.read(self._name, 64 * MIB) or b"{}"))

    def read(self, agent: Agent) -> Queue:
        """Return the queue, perhaps with only a count of the finished tasks that nothing needs."""
        prints = [fingerprint(agent.files.path(name)) for name in (TASKS, DATA_FOLDER)]
        entry = self._old.get(agent.workspace, [])
        with suppress(Malformed, TypeError, ValueError):
            version, seen, is_paused, left_out, lines = entry
            if version == __version__ and seen == prints:
                tasks = [decode_task(json.loads(line)) for line in lines]
                queue = Queue(tasks, agent.store.archive.with_field_starting, is_paused)
                queue.left_out = Counter(left_out)
                self._new[agent.workspace] = entry
                return queue
        queue = agent.store.read()
        is_settled = all(each and time.time_ns() - each[3] > _COARSEST_TIME for each in prints)
        if is_settled and not queue.lost:
            self._remember(agent.workspace, prints, queue)
        return queue

    def save(self) -> None:
        """Keep the entries of the queues that were read, and no others."""
        if self._new != self._old:
            with suppress(AgentTodoError):  # `status` works without it, only more slowly.
                make_folder(self._files.root)
                self._files.update(self._name, json.dumps(self._new).encode())

    def _remember(self, workspace: str, prints: object, queue: Queue) -> None:
        spare = set(queue.unneeded())
        kept = [task for task in queue.tasks if task not in spare]
        if len(kept) <= _MOST_TASKS:
            lines = [json.dumps(task.stored) for task in kept]
            left_out = Counter(task.status for task in spare)
            self._new[workspace] = [__version__, prints, queue.is_paused, left_out, lines]
