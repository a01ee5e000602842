"""One task's run, once it has begun: what passes are told of it, and when it is stopped."""

from __future__ import annotations

import math
import time
from datetime import datetime
from functools import partial

from agent_todo_daemon.actions import checks
from agent_todo_daemon.actions.reconcile import News
from agent_todo_daemon.actions.runs import RunNews, reading_of, take_news
from agent_todo_daemon.agents.agent import Agent
from agent_todo_daemon.core import runs
from agent_todo_daemon.core.leases import lease_end
from agent_todo_daemon.core.policy import Policy
from agent_todo_daemon.core.queue import Queue
from agent_todo_daemon.daemon.live_run import LiveRun
from agent_todo_daemon.errors import AgentTodoError
from agent_todo_daemon.parsing.verdicts import Verdict
from agent_todo_daemon.runtimes.base import Ending

_SHORTEST_GAP = 0.1


class TaskRun(LiveRun):
    """A run that holds a task. If it says `TASK_DONE`, its end waits for the task's checks."""

    is_end_given = False  # To the pass that is under way.
    _acceptance_given: datetime | None = None
    _checks: tuple[str, ...] = ()
    _check_failure: str | None = None  # None until the checks are over.

    @property
    def has_news(self) -> bool:
        """Tell whether the run has got further than the last pass was told."""
        return bool(self.ended or self.accepted_at != self._acceptance_given)

    def news(self, agent: Agent) -> News:
        """Return what the next pass is to record."""
        self.is_end_given = self.ended is not None and not self._awaits_checks()
        self._acceptance_given = self.accepted_at
        seen = RunNews(
            self.request.run_id,
            self.accepted_at,
            agent.now() if self.ended else self.active_at,  # Checks may take long.
            self.ended if self.is_end_given else None,
            self._check_failure or "",
        )
        return lambda queue, now: take_news(agent, queue, seen, now)

    def watch(self, agent: Agent, queue: Queue, now: datetime) -> float:
        """Act on a pass. Return when the next is needed, in seconds since the epoch."""
        found = runs.open_run_in(queue)
        if not found or found[1].id != self.request.run_id:  # The queue was replaced.
            self._checks = ()
            self.stop()
            return time.time() if self.ended else math.inf
        task, run = found
        policy = agent.owner_of(task).policy
        self._checks = tuple(policy.checks_for(task.checks)) if runs.may_finish(task, run) else ()
        if self._awaits_checks():
            self._run_checks(policy)
        elif self.ended:
            return time.time()
        if runs.has_task(task, run):  # Renew the lease well before a command could find it over.
            left = (lease_end(task, agent.policy) - now).total_seconds()
            return now.timestamp() + max(left / 2, _SHORTEST_GAP)
        if (stop_at := runs.stop_time(task, run)) > now:
            return stop_at.timestamp()
        self.stop()
        return math.inf

    def _awaits_checks(self) -> bool:
        ended = self.ended
        if not (ended and self._checks) or self._check_failure is not None:
            return False
        return ended.ending is Ending.REPLIED and reading_of(ended.reply).verdict is Verdict.DONE

    def _run_checks(self, policy: Policy) -> None:
        request, background = self.request, self._background
        check = partial(checks.first_failure, self._checks, request.task_id, request.workspace)
        failures: list[str] = []

        def work() -> None:
            failures.append(check(policy, background.processes))

        def then(error: AgentTodoError | None) -> None:
            if not background.is_closed:  # Or we stopped it, and the next daemon runs it again.
                self._check_failure = str(error) if error else failures[0]

        background.start("check", request.workspace, work, then)
