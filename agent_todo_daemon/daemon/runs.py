"""One workspace's runs: starting each when it may, and watching it to its end."""

from __future__ import annotations

import logging
import math
import time
from collections.abc import Callable
from datetime import datetime
from functools import partial

from agent_todo_daemon.actions import checks
from agent_todo_daemon.actions.reconcile import News, PassResult
from agent_todo_daemon.actions.runs import (
    NewRun,
    Planner,
    RunNews,
    RunPlan,
    reading_of,
    take_news,
    task_for_run,
)
from agent_todo_daemon.agents.agent import Agent
from agent_todo_daemon.agents.registry import AgentSpec
from agent_todo_daemon.agents.state import AgentState
from agent_todo_daemon.core import runs, upkeep
from agent_todo_daemon.core.alerts import Alert
from agent_todo_daemon.core.leases import lease_end
from agent_todo_daemon.core.queue import Queue
from agent_todo_daemon.core.selection import next_ready, running_task, takes_work
from agent_todo_daemon.core.task import PRIORITIES, Run, Task
from agent_todo_daemon.daemon import budgets
from agent_todo_daemon.daemon.context import Context
from agent_todo_daemon.daemon.faults import Backoff
from agent_todo_daemon.daemon.live_run import LiveRun
from agent_todo_daemon.daemon.sessions import SessionCleaner
from agent_todo_daemon.errors import AgentTodoError, Refused
from agent_todo_daemon.language import Phrase, one_line, shortened
from agent_todo_daemon.parsing.verdicts import Verdict
from agent_todo_daemon.runtimes.base import Accepted, Ended, Ending, RunEvent, RunRequest, Runtime

log = logging.getLogger(__name__)

RUNTIMES = ("openclaw", "run")
LONGEST_RETRY = 300
_NO_PAUSE = 2.0  # A run that follows another within this time is part of the same wake.
_SHORTEST_LOOK = 0.1
_CANNOT_START = "no run can start: "


class RunManager:
    """Serves the runs of one queue, which has one at a time. It works on the loop's thread."""

    def __init__(self, agent: Agent, state: AgentState, context: Context) -> None:
        self.agent = agent
        self.started_count = self.failed_count = 0
        self._state = state
        self._context = context
        self._sessions = SessionCleaner(state, context)
        self._backoff = Backoff(LONGEST_RETRY)
        self._live: LiveRun | None = None
        self._check_failure: str | None = None  # None until a finished run's checks are over.
        self._has_checks = self._is_end_given = False
        self._acceptance_given: datetime | None = None
        self._wake_lasts_until = 0.0
        self._counted_wake = self._is_closed = False
        self._open_ids: set[str] = set()
        self._awaited_pids: set[int] = set()

    @property
    def is_busy(self) -> bool:
        is_waiting = self._context.slots.is_waiting(self.agent.workspace)
        return self._live is not None or is_waiting or self._sessions.is_busy

    @property
    def has_ended_run(self) -> bool:
        return self._live is not None and self._live.ended is not None

    @property
    def has_news(self) -> bool:
        """Tell whether the run has got further than the last pass was told."""
        live = self._live
        return live is not None and bool(live.ended or live.accepted_at != self._acceptance_given)

    @property
    def has_live_command(self) -> bool:
        return self._live is not None and not self._live.ended and not self._live.request.session

    def news(self) -> list[News]:
        """Return what the next pass is to record. Call this before `planner`."""
        self._is_end_given = self.has_ended_run and self._check_failure is not None
        if not (live := self._live):
            return [self._excuse_delay] if self._is_held_back() else []
        self._acceptance_given = live.accepted_at
        seen = RunNews(
            live.request.run_id,
            live.accepted_at,
            self.agent.now() if live.ended else live.active_at,  # Checks may take long.
            live.ended if self._is_end_given else None,
            self._check_failure or "",
        )
        return [lambda queue, now: take_news(self.agent, queue, seen, now)]

    def planner(self) -> Planner | None:
        """Take a slot for the next pass, if a run could start after it."""
        is_free = self._live is None or self._is_end_given
        if not is_free or self._held_until() or self._is_closed:
            return None
        return self._plan if self._context.slots.take(self.agent.workspace) else None

    def may_take(self, has_planner: bool) -> Callable[[Task], bool]:
        """Say which tasks the next pass may claim."""
        return lambda task: self._is_served(task) and (has_planner or not task.chat)

    def update(self, result: PassResult | None) -> float:
        """Act on a pass. Return when the next is needed, in seconds since the epoch."""
        if result is None:
            if self._live is None or self._is_end_given:
                self._context.slots.leave(self.agent.workspace)
            return math.inf
        queue, now = result.queue, self.agent.now()
        if self._is_end_given:
            self._live, self._check_failure, self._is_end_given = None, None, False
        self._notice_reasons_to_retry(result)
        if result.new_run:
            self._start(result.new_run)
        elif not self._live and not self._is_closed and (found := runs.open_run_in(queue)):
            self._reattach(*found)
        self._sessions.clean(queue, now)
        return self._watch(self._live, queue, now) if self._live else self._wait(queue, now)

    def alerts(self) -> list[Alert]:
        now, spending = self.agent.now(), self._state.spending
        alerts = [budgets.day_alert(spending, spec, now) for spec in self._over_budget(now)]
        if (failure := self._state.wakes.failure) and self._uses_runs():
            title = Phrase("{agent}: its runs fail", agent=self.agent.spec.id)
            body = Phrase("Its tasks wait, and are tried again: {failure}", failure=failure)
            alerts.append(Alert("outage", title, body))
        return alerts

    def retry_now(self) -> None:
        """The gateway is back."""
        if self._state.wakes.failure.startswith(_CANNOT_START) and not self._open_ids:
            self._note_failure("")
        if self._backoff.holds_until():
            self._backoff.allow_one_try()
            self._context.background.ask_for_pass(self.agent.workspace)

    def close(self) -> None:
        """Start no further run."""
        self._is_closed = True

    def stop_command(self) -> None:
        """A command ends with the daemon. A run in OpenClaw goes on, and is found again."""
        if self._live and self.has_live_command:
            self._live.stop()

    def _uses_runs(self) -> bool:
        specs = self.agent.registry.sharing(self.agent.workspace)
        return any(self._context.loaded.runtime_for(spec) in RUNTIMES for spec in specs)

    def _is_served(self, task: Task) -> bool:
        owner = self.agent.owner_of(task)
        if self._context.only_task not in ("", task.id):
            return False
        return owner.policy.enabled and not (
            owner.policy.max_tokens_per_day
            and budgets.is_day_spent(self._state.spending, owner, self.agent.now())
        )

    def _over_budget(self, now: datetime) -> list[AgentSpec]:
        specs = self.agent.registry.sharing(self.agent.workspace)
        return [spec for spec in specs if budgets.is_day_spent(self._state.spending, spec, now)]

    def _held_until(self) -> float:
        """Return when an outage or the hourly cap next allows a run, or 0 if it does now."""
        now = time.time()
        self._state.wakes.rewind(now)
        is_new_wake = self._wake_lasts_until < now
        capped = self._state.wakes.capped_until(self.agent.policy) if is_new_wake else 0
        return max(self._backoff.holds_until() or 0, capped if capped > now else 0)

    def _is_held_back(self) -> bool:
        return self._uses_runs() and bool(
            self.is_busy or self._backoff.is_failing or self._held_until()
        )

    def _excuse_delay(self, queue: Queue, now: datetime) -> None:
        """An agent that gets no run cannot be called silent."""
        if (task := running_task(queue)) and lease_end(task, self.agent.policy) <= now:
            upkeep.restart_claim(queue, now)

    def _plan(self, spec: AgentSpec, task: Task) -> RunPlan | None:
        """This is called by the pass, on its thread."""
        loaded = self._context.loaded
        runtime = loaded.runtime_for(spec)
        if task.chat and runtime != "openclaw":
            raise Refused("It belongs to a chat, and this agent's tasks do not run in OpenClaw.")
        if runtime not in RUNTIMES or not self._is_served(task):
            return None
        budgets.refuse_if_task_spent(self._state.spending, spec, task)
        if runtime == "run":
            return RunPlan(runtime)
        if not task.chat:
            session = self._context.openclaw.session_for(spec.id, task.id, spec.policy.session)
            return RunPlan(runtime, session)
        from agent_todo_daemon.chats.runs import context_for, session_for

        owner = self.agent.open(spec)
        return RunPlan(runtime, session_for(loaded, owner, task), context_for(owner, task))

    def _start(self, new: NewRun) -> None:
        live, runtime = self._watch_run(new.task, new.run, new.message)
        live.start(runtime)
        if self.agent.owner_of(new.task).policy.session == "task" or new.task.chat:
            self._sessions.note(new.run.session, new.task)

    def _reattach(self, task: Task, run: Run) -> None:
        log.info("%s: asking what became of the run of %s", one_line(run.agent_id), task.short_id)
        live, runtime = self._watch_run(task, run, "")
        live.reattach(runtime)

    def _watch_run(self, task: Task, run: Run, message: str) -> tuple[LiveRun, Runtime]:
        workspace, context = self.agent.workspace, self._context
        spec = self._spec_named(run.agent_id)
        request = RunRequest(
            run.id, spec.id, workspace, task.id, message, run.session, self._state.folder
        )
        self._live = LiveRun(request, context.background, self._on_event)
        self._counted_wake = False
        context.slots.occupy(workspace)
        if run.runtime == "openclaw":
            return self._live, context.openclaw
        arguments = spec.policy.run_command
        return self._live, context.command_runtime(spec, arguments, lambda: self._awaited_pids)

    def _spec_named(self, agent_id: str) -> AgentSpec:
        specs = self.agent.registry.sharing(self.agent.workspace)
        return next((spec for spec in specs if spec.id == agent_id), specs[0])

    def _on_event(self, event: RunEvent) -> None:
        if not (live := self._live):
            return
        if isinstance(event, Accepted) and not live.is_reattached:
            self.started_count += 1
            if self._wake_lasts_until < time.time():
                self._state.wakes.count(time.time())
                self._counted_wake = True
            log.info("%s: running %s", one_line(live.request.agent_id), live.request.task_id[:8])
        elif isinstance(event, Ended):
            self._note_end(live, event)
        self._state.save()

    def _note_end(self, live: LiveRun, ended: Ended) -> None:
        request = live.request
        if ended.tokens:
            day = str(self.agent.now().date())
            self._state.spending.add(
                request.run_id, request.task_id, request.agent_id, day, ended.tokens
            )
        if ended.ending is not Ending.REPLIED or reading_of(ended.reply).verdict != Verdict.DONE:
            self._check_failure = ""
        self._wake_lasts_until = time.time() + _NO_PAUSE
        if ended.ending is Ending.UNAVAILABLE and (live.accepted_at or not live.is_reattached):
            cause = "the provider refuses: " if live.accepted_at else _CANNOT_START
            self._note_failure(cause + shortened(ended.error, 500))
            self._backoff.fail()
            self.failed_count += 1
            self._wake_lasts_until = 0
            if self._counted_wake and not ended.did_work:  # It cost nothing.
                self._state.wakes.recent.pop()
        elif ended.ending in (Ending.REPLIED, Ending.FAILED):
            self._note_failure("")
            self._backoff.reset()
        if self._check_failure is None and not self._has_checks:
            self._check_failure = ""

    def _note_failure(self, text: str) -> None:
        if text and not self._backoff.is_failing:
            log.warning("%s: %s", one_line(self.agent.spec.id), one_line(text))
        self._state.note_failure(text)
        self._state.save()

    def _notice_reasons_to_retry(self, result: PassResult) -> None:
        tasks = [task for task in result.queue.tasks if not task.is_finished]
        open_ids = {task.id for task in tasks}
        if result.is_retry_asked or not open_ids <= self._open_ids:
            self._backoff.allow_one_try()
        self._open_ids = open_ids
        self._awaited_pids = {task.wait_pid for task in tasks if "wait" in task.stored} - {0}

    def _watch(self, live: LiveRun, queue: Queue, now: datetime) -> float:
        found = runs.open_run_in(queue)
        if not found or found[1].id != live.request.run_id:  # The queue was replaced.
            live.stop()
            return self._check(live, None)
        task, run = found
        self._has_checks = bool(self.agent.owner_of(task).policy.checks_for(task.checks))
        due = self._check(live, task if runs.may_finish(task, run) else None)
        # OpenClaw cannot stop a run and spare one of its processes, so that run is left to end.
        if (stop_at := runs.stop_time(task, run)) > now:
            due = min(due, stop_at.timestamp())
        elif not (task.wait_pid and run.session):
            live.stop()
        if runs.has_task(task, run):  # Renew the lease well before a command could find it over.
            left = (lease_end(task, self.agent.policy) - now).total_seconds()
            due = min(due, now.timestamp() + max(left / 2, _SHORTEST_LOOK))
        return due

    def _check(self, live: LiveRun, task: Task | None) -> float:
        """Run the checks of a task that its run calls done."""
        if not live.ended:
            return math.inf
        policy = self._spec_named(live.request.agent_id).policy
        if self._check_failure is None and not (task and policy.checks_for(task.checks)):
            self._check_failure = ""
        if self._check_failure is not None or task is None:
            return time.time()
        found: list[str] = []
        background = self._context.background
        names, workspace = policy.checks_for(task.checks), self.agent.workspace
        check = partial(checks.first_failure, names, task.id, workspace, policy)

        def then(error: AgentTodoError | None) -> None:
            if not background.is_closed:  # Or we stopped it, and the next daemon runs it again.
                self._check_failure = str(error) if error else found[0]

        background.start(
            "check", workspace, lambda: found.append(check(background.processes)), then
        )
        return math.inf

    def _wait(self, queue: Queue, now: datetime) -> float:
        """With no run going, get in line for a slot if a task is ready for one."""
        task = task_for_run(self.agent, queue, now)
        if not task and not running_task(queue) and takes_work(queue, self.agent.policy, now):
            is_chats = self.agent.policy.claim_on_change
            task = next_ready(
                queue, now, lambda t: is_chats and bool(t.chat) and self._is_served(t)
            )
        runtime = task and self._context.loaded.runtime_for(self.agent.owner_of(task))
        is_wanted = task and (runtime in RUNTIMES or task.chat) and self._is_served(task)
        held_until = self._held_until()
        priority = (
            PRIORITIES.index(task.priority) if task and is_wanted and not held_until else None
        )
        if priority is not None and self._wake_lasts_until > time.time():
            self._wake_lasts_until = math.inf  # Waiting for a slot is no pause.
        elif self._wake_lasts_until == math.inf:
            self._wake_lasts_until = 0
        self._context.slots.leave(self.agent.workspace, priority)
        days = [budgets.next_day(spec, now).timestamp() for spec in self._over_budget(now)]
        return min([held_until if is_wanted and held_until else math.inf, *days])
