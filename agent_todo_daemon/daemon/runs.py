"""One workspace's runs: starting each when it may, and watching it to its end."""

from __future__ import annotations

import logging
import math
import time
from collections.abc import Callable
from datetime import datetime

from agent_todo_daemon.actions.reconcile import News, PassResult
from agent_todo_daemon.actions.runs import NewRun, Planner
from agent_todo_daemon.agents.agent import Agent
from agent_todo_daemon.agents.state import AgentState
from agent_todo_daemon.core import runs, upkeep
from agent_todo_daemon.core.alerts import Alert
from agent_todo_daemon.core.leases import lease_end
from agent_todo_daemon.core.queue import Queue
from agent_todo_daemon.core.selection import running_task
from agent_todo_daemon.core.task import PRIORITIES, Run, Task, short_id
from agent_todo_daemon.daemon import budgets
from agent_todo_daemon.daemon.context import Context
from agent_todo_daemon.daemon.outage import Outage
from agent_todo_daemon.daemon.run_rules import RunRules, WakeCount
from agent_todo_daemon.daemon.sessions import SessionCleaner
from agent_todo_daemon.daemon.slots import AT_ONCE
from agent_todo_daemon.daemon.task_run import TaskRun
from agent_todo_daemon.language import one_line
from agent_todo_daemon.runtimes.base import (
    Accepted,
    Ended,
    Ending,
    OutOfSight,
    RunEvent,
    RunRequest,
    Runtime,
)

log = logging.getLogger(__name__)


class RunManager:
    """Serves the runs of one queue, which has one at a time. It works on the loop's thread."""

    def __init__(self, agent: Agent, state: AgentState, context: Context) -> None:
        self.agent = agent
        self.started_count = 0
        self._state = state
        self._context = context
        self._sessions = SessionCleaner(agent.workspace, state, context)
        self._outage = Outage(state)
        self._wake_count = WakeCount(state.wakes)
        self._live: TaskRun | None = None
        self._is_closed = False
        self._awaited_pids: set[int] = set()
        self._passed_over: frozenset[str] = frozenset()

    @property
    def failed_count(self) -> int:
        return self._outage.failed_count

    @property
    def is_busy(self) -> bool:
        """A run that is out of sight does not count: it may stay so for days."""
        is_waiting = self._context.slots.is_waiting(self.agent.workspace)
        is_running = self._live is not None and not self._live.is_out_of_sight
        return is_running or is_waiting or self._sessions.is_busy

    @property
    def has_ended_run(self) -> bool:
        return self._live is not None and self._live.ended is not None

    @property
    def has_news(self) -> bool:
        return self._live is not None and self._live.has_news

    @property
    def has_live_command(self) -> bool:
        return self._live is not None and not self._live.ended and not self._live.request.session

    def news(self) -> list[News]:
        """Return what the next pass is to record. Call this before `planner`."""
        self._passed_over = self._agents_to_pass_over()
        if self._live:
            return [self._live.news(self.agent)]
        return [self._spare_unseen_work, *([self._excuse_delay] if self._is_held_back() else [])]

    def planner(self) -> Planner | None:
        """Take a slot for the next pass, if a run could start after it."""
        if not self._is_free or self._held_until() or self._is_closed:
            return None
        return self._rules.plan if self._context.slots.take(self.agent.workspace) else None

    def may_take(self, has_planner: bool) -> Callable[[Task], bool]:
        """Say which tasks the next pass may claim."""
        rules = self._rules
        return lambda task: rules.is_served(task) and (has_planner or not task.chat)

    def gets_run(self) -> Callable[[Task], bool]:
        """Say which tasks lack only a slot for their run."""
        return (lambda _: False) if self._held_until() or self._is_closed else self._rules.gets_run

    def update(self, result: PassResult | None) -> float:
        """Act on a pass. Return when the next is needed, in seconds since the epoch."""
        if result is None:
            if self._is_free:
                self._context.slots.leave(self.agent.workspace)
            return math.inf
        queue, now = result.queue, self.agent.now()
        if self._is_free:
            self._live = None
        self._outage.note_pass(result)
        if result.new_run:
            self._start(result.new_run)
        elif not self._live and not self._is_closed and (found := runs.open_run_in(queue)):
            self._reattach(*found)
        self._sessions.clean(queue, now)
        if not self._live:
            return self._wait_for_slot(queue, now)
        return self._watch(self._live, queue, now)

    def alerts(self) -> list[Alert]:
        now, rules = self.agent.now(), self._rules
        spent = [budgets.day_alert(self._state.spending, s, now) for s in rules.over_budget(now)]
        outage = self._outage.alerts(self.agent.spec.id)
        return spent + outage if outage and rules.uses_runs() else spent

    def retry_now(self) -> None:
        """The gateway is back."""
        if self._outage.note_connection():
            self._context.background.ask_for_pass(self.agent.workspace)

    def close(self) -> None:
        """Start no further run."""
        self._is_closed = True

    def stop_command(self) -> None:
        """A command ends with the daemon. A run in OpenClaw goes on, and is found again."""
        if self._live and self.has_live_command:
            self._live.stop()

    @property
    def _rules(self) -> RunRules:
        return RunRules(self.agent, self._state, self._context, self._passed_over)

    @property
    def _is_free(self) -> bool:
        """Tell whether the pass that is under way leaves no run of ours open."""
        return self._live is None or self._live.is_end_given

    def _held_until(self) -> float:
        """Return when an outage or the hourly cap next allows a run, or 0 if it does now."""
        return max(self._outage_holds_until(), self._wake_count.capped_until(self.agent.policy))

    def _outage_holds_until(self) -> float:
        return 0 if self._passed_over else self._outage.holds_until()

    def _agents_to_pass_over(self) -> frozenset[str]:
        """Those whose provider refuses wait alone, if others share their workspace."""
        refused = self._outage.refused
        if not (refused and self._outage.holds_until()):
            return frozenset()
        sharing = self.agent.registry.sharing(self.agent.workspace)
        return refused if any(spec.id not in refused for spec in sharing) else frozenset()

    def _is_held_back(self) -> bool:
        is_held = self.is_busy or self._outage.is_on or self._held_until()
        return bool(is_held) and self._rules.uses_runs()

    def _spare_unseen_work(self, queue: Queue, now: datetime) -> None:
        """Before a lease ends, ask about work that this daemon has not watched."""
        if not (task := running_task(queue)) or not task.is_started:
            return
        if run := task.open_run:
            runs.keep_while_unseen(task, run, self.agent.policy, now)
        elif self._context.loaded.runtime_for(self.agent.owner_of(task)) == "openclaw":
            runs.ask_instead_of_redoing(task, self.agent.policy, now)

    def _excuse_delay(self, queue: Queue, now: datetime) -> None:
        """An agent that gets no run cannot be called silent."""
        if (task := running_task(queue)) and lease_end(task, self.agent.policy) <= now:
            upkeep.restart_claim(queue, now)

    def _wait_for_slot(self, queue: Queue, now: datetime) -> float:
        """With no run going, get in line if a task is ready for one."""
        rules, slots = self._rules, self._context.slots
        task = rules.next_task(queue, now)
        if not task or self._outage_holds_until():
            self._wake_count.note_pause()
        held_until = self._held_until() if task else 0
        if task and not held_until:
            urgency = AT_ONCE if task.awaits_verdict else PRIORITIES.index(task.priority)
            slots.leave(self.agent.workspace, urgency)
        else:
            slots.leave(self.agent.workspace)
        new_days = [budgets.next_day(spec, now).timestamp() for spec in rules.over_budget(now)]
        next_try = (self._outage.holds_until() or time.time()) if self._passed_over else math.inf
        return min([held_until or math.inf, next_try, *new_days])

    def _watch(self, live: TaskRun, queue: Queue, now: datetime) -> float:
        self._awaited_pids = runs.awaited_pids(queue)
        due = live.watch(self.agent, queue, now)
        if live.is_out_of_sight and live.is_stop_asked:
            spec = self._rules.spec_named(live.request.agent_id)
            if self._context.loaded.runtime_for(spec) != "openclaw":
                live.give_up()  # Or a gateway that is gone for good would hold the queue for ever.
        return due

    def _start(self, new: NewRun) -> None:
        live, runtime = self._take_on(new.task, new.run, new.message)
        live.start(runtime)

    def _reattach(self, task: Task, run: Run) -> None:
        log.info("%s: asking what became of the run of %s", one_line(run.agent_id), task.short_id)
        live, runtime = self._take_on(task, run, "")
        live.reattach(runtime)

    def _take_on(self, task: Task, run: Run, message: str) -> tuple[TaskRun, Runtime]:
        context, spec = self._context, self._rules.spec_named(run.agent_id)
        request = RunRequest(
            run_id=run.id,
            agent_id=spec.id,
            workspace=self.agent.workspace,
            task_id=task.id,
            message=message,
            session=run.session,
            folder=self._state.folder,
            spared=lambda: self._awaited_pids,
        )
        self._live = TaskRun(request, context.background, self._on_event)
        context.slots.occupy(self.agent.workspace)
        self._sessions.note(run.session, task)
        if run.runtime == "openclaw":
            return self._live, context.openclaw
        return self._live, context.command_runtime(spec, spec.policy.run_command)

    def _on_event(self, event: RunEvent) -> None:
        if not (live := self._live):
            return
        if isinstance(event, Accepted):
            self._note_acceptance(live)
        elif isinstance(event, Ended):
            self._note_end(live, event)
        elif isinstance(event, OutOfSight):
            self._outage.note_sight(self._rules.spec_named(live.request.agent_id), event.error)
            slots = self._context.slots  # Agents that need no gateway must not wait for it.
            (slots.leave if event.error else slots.occupy)(self.agent.workspace)
        else:
            self._outage.note_work(self._rules.spec_named(live.request.agent_id))
            if self._rules.is_past_budget(live.request, live.tokens):
                live.stop()
        self._state.save()

    def _note_acceptance(self, live: TaskRun) -> None:
        self._outage.note_acceptance()
        self._wake_count.note_run(live.is_reattached)
        if not live.is_reattached:
            self.started_count += 1
            log.info(
                "%s: running %s", one_line(live.request.agent_id), short_id(live.request.task_id)
            )

    def _note_end(self, live: TaskRun, ended: Ended) -> None:
        request, was_accepted = live.request, live.accepted_at is not None
        if live.tokens:
            day = str(self.agent.now().date())
            self._state.spending.add(
                request.run_id, request.task_id, request.agent_id, day, live.tokens
            )
        if ended.ending is Ending.UNAVAILABLE and was_accepted and not ended.did_work:
            self._wake_count.note_free_run()
        spec = self._rules.spec_named(request.agent_id)
        self._outage.note_end(spec, ended, was_accepted, live.is_reattached)
