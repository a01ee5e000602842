"""Looking, at no cost in turns, at what waiting tasks wait for: files, processes and checks."""

from __future__ import annotations

import math
import time
from datetime import datetime
from functools import partial

from agent_todo_daemon.actions import checks
from agent_todo_daemon.actions.reconcile import News, PassResult
from agent_todo_daemon.agents.agent import Agent
from agent_todo_daemon.core import waits
from agent_todo_daemon.core.queue import Queue
from agent_todo_daemon.core.task import Task
from agent_todo_daemon.daemon.background import Background
from agent_todo_daemon.errors import AgentTodoError
from agent_todo_daemon.language import Phrase

# The shortest and longest gaps. In between, a gap is a tenth of the time waited so far.
_LOOK_GAPS = 0.5, 10.0
_CHECK_GAPS = 2.0, 300.0

_WaitKey = tuple[str, str]


class WaitWatcher:
    """Times the passes that look for files and processes, and runs the checks that tasks await."""

    def __init__(self, agent: Agent, background: Background) -> None:
        self.agent = agent
        self._background = background
        self._next_check: dict[_WaitKey, float] = {}
        self._passed: set[_WaitKey] = set()

    def news(self) -> list[News]:
        return [partial(self._end_wait, key) for key in self._passed]

    def update(self, result: PassResult | None) -> float:
        """Act on a pass. Return when the next is needed, in seconds since the epoch."""
        if result is None:
            return math.inf
        tasks = (t for t in result.queue.unfinished() if "wait" in t.stored)
        waiting = {_key_of(task): task for task in tasks if task.wait_since}
        self._passed &= waiting.keys()
        self._next_check = {
            key: self._next_check.get(key, 0) for key, task in waiting.items() if task.wait_check
        }
        now = time.time()
        dues = [now + _gap(t, _LOOK_GAPS) for t in waiting.values() if t.wait_file or t.wait_pid]
        for key, due in sorted(self._next_check.items(), key=lambda item: item[1]):
            if due > now:
                dues.append(due)
            elif key not in self._passed:
                self._run_check(key, waiting[key])
        return min(dues, default=math.inf)

    def _run_check(self, key: _WaitKey, task: Task) -> None:
        policy, workspace = self.agent.owner_of(task).policy, self.agent.workspace
        failures: list[str] = []

        def check() -> None:
            names, processes = [task.wait_check], self._background.processes
            failures.append(checks.first_failure(names, task.id, workspace, policy, processes))

        def then(_: AgentTodoError | None) -> None:
            self._next_check[key] = time.time() + _gap(task, _CHECK_GAPS)
            if failures == [""]:
                self._passed.add(key)

        self._background.start("check of a wait", workspace, check, then)

    def _end_wait(self, key: _WaitKey, queue: Queue, now: datetime) -> None:
        if (task := queue.lookup(key[0])) and _key_of(task) == key:
            cause = Phrase("the check '{name}' passes", name=task.wait_check)
            waits.end(queue, task, cause, self.agent.policy, now)


def _key_of(task: Task) -> _WaitKey:
    return task.id, task.text_of("wait_since")


def _gap(task: Task, limits: tuple[float, float]) -> float:
    waited = time.time() - task.wait_since.timestamp() if task.wait_since else 0
    return min(max(waited / 10, limits[0]), limits[1])
