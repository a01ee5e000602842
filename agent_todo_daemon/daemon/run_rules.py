"""Which of a queue's tasks get a run, in which session, and how many runs an hour allows."""

from __future__ import annotations

import time
from datetime import datetime

from agent_todo_daemon.actions.runs import RunPlan, task_for_run
from agent_todo_daemon.agents.agent import Agent
from agent_todo_daemon.agents.registry import AgentSpec
from agent_todo_daemon.agents.state import AgentState
from agent_todo_daemon.core.policy import Policy
from agent_todo_daemon.core.queue import Queue
from agent_todo_daemon.core.runs import has_lapsed_before_runs, is_from_before_runs
from agent_todo_daemon.core.selection import next_ready, running_task, takes_work
from agent_todo_daemon.core.task import Task
from agent_todo_daemon.core.wakes import WakeLog
from agent_todo_daemon.daemon import budgets
from agent_todo_daemon.daemon.context import Context
from agent_todo_daemon.errors import Refused
from agent_todo_daemon.runtimes.base import RunRequest


class RunRules:
    """What the settings and the budgets allow one queue. A pass may ask on its own thread.

    The tasks of the agents in `passed_over` are left in line.
    """

    def __init__(
        self, agent: Agent, state: AgentState, context: Context, passed_over: frozenset[str]
    ) -> None:
        self._passed_over = passed_over
        self._agent = agent
        self._state = state
        self._context = context

    def uses_runs(self) -> bool:
        return any(map(self._context.loaded.has_runs, self._specs()))

    def spec_named(self, agent_id: str) -> AgentSpec:
        specs = self._specs()
        return next((spec for spec in specs if spec.id == agent_id), specs[0])

    def over_budget(self, now: datetime) -> list[AgentSpec]:
        """Return the agents that have spent today's tokens."""
        return [s for s in self._specs() if self._state.spending.is_day_spent(s, now.date())]

    def is_past_budget(self, request: RunRequest, tokens: int) -> bool:
        """Tell whether a run that has used so many tokens so far must be stopped."""
        spec, spending = self.spec_named(request.agent_id), self._state.spending
        is_day_spent = spending.is_day_spent(spec, self._agent.now().date(), tokens)
        return is_day_spent or spending.is_task_spent(spec, request.task_id, tokens)

    def is_served(self, task: Task) -> bool:
        """Tell whether the daemon may claim the task."""
        owner = self._agent.owner_of(task)
        if self._context.only_task not in ("", task.id) or owner.id in self._passed_over:
            return False
        return owner.policy.enabled and not (
            owner.policy.max_tokens_per_day
            and self._state.spending.is_day_spent(owner, self._agent.now().date())
        )

    def gets_run(self, task: Task) -> bool:
        has_runs = self._context.loaded.has_runs(self._agent.owner_of(task))
        return (has_runs or bool(task.chat)) and self.is_served(task)

    def next_task(self, queue: Queue, now: datetime) -> Task | None:
        """Return the task that a run would be started for, if there were room for one."""
        policy = self._agent.policy
        task = task_for_run(self._agent, queue, now)
        if policy.claim_on_change and not running_task(queue) and takes_work(queue, policy, now):
            # A chat's task is claimed only by the pass that opens its run.
            task = next_ready(queue, now, lambda each: bool(each.chat) and self.is_served(each))
        return task if task and self.gets_run(task) else None

    def plan(self, spec: AgentSpec, task: Task) -> RunPlan | None:
        """This is the pass's `Planner`."""
        loaded = self._context.loaded
        runtime = loaded.runtime_for(spec)
        if task.chat and runtime != "openclaw":
            raise Refused("It belongs to a chat, and this agent's tasks do not run in OpenClaw.")
        if not self.gets_run(task):
            return None
        budgets.refuse_if_task_spent(self._state.spending, spec, task)
        if runtime == "run":
            return RunPlan(runtime)
        if not task.chat:
            is_old = is_from_before_runs(task) or has_lapsed_before_runs(task)
            mode = "main" if is_old else spec.policy.session
            return RunPlan(runtime, self._context.openclaw.session_for(spec.id, task.id, mode))
        from agent_todo_daemon.chats.runs import context_for, session_for

        owner = self._agent.open(spec)
        return RunPlan(runtime, session_for(loaded, owner, task), context_for(owner, task))

    def _specs(self) -> list[AgentSpec]:
        return self._agent.registry.sharing(self._agent.workspace)


class WakeCount:
    """Counts runs toward `max_wakes_per_hour`. Those with no pause between them are one wake."""

    def __init__(self, wakes: WakeLog) -> None:
        self._wakes = wakes
        self._is_awake = self._began_with_last_run = False

    def capped_until(self, policy: Policy) -> float:
        """Return when a run is next allowed, in seconds since the epoch, or 0 if it is now."""
        now = time.time()
        self._wakes.rewind(now)
        until = 0 if self._is_awake else self._wakes.capped_until(policy)
        return until if until > now else 0

    def note_run(self, is_old: bool) -> None:
        """A run `is_old` if an earlier daemon asked for it, and so has counted it."""
        self._began_with_last_run = not self._is_awake and not is_old
        self._is_awake = True
        if self._began_with_last_run:
            self._wakes.count(time.time())

    def note_free_run(self) -> None:
        """The provider turned the last run away, so that cost nothing."""
        if self._began_with_last_run and self._wakes.recent:
            self._wakes.recent.pop()
        self._began_with_last_run = False

    def note_pause(self) -> None:
        self._is_awake = self._began_with_last_run = False
