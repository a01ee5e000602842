"""Serves one workspace: reconciles its queue, starts its runs and sends its deliveries."""

from __future__ import annotations

import math
import os
import time
from collections.abc import Callable
from concurrent.futures import Future, wait

from agent_todo_daemon.actions.heartbeat import Waking
from agent_todo_daemon.actions.reconcile import News, PassInput, PassResult, keep_block, reconcile
from agent_todo_daemon.agents.agent import Agent
from agent_todo_daemon.agents.registry import AgentSpec
from agent_todo_daemon.agents.state import AgentState
from agent_todo_daemon.core.alerts import Alert, damage_alert, loss_alert
from agent_todo_daemon.crashes import as_known
from agent_todo_daemon.daemon.changes import ChangeDetector, ClaimGate
from agent_todo_daemon.daemon.context import Context
from agent_todo_daemon.daemon.faults import GRACE_FOR_FAULT, GRACE_FOR_LOCK, PassFaults
from agent_todo_daemon.daemon.outbox import Source
from agent_todo_daemon.daemon.ownership import Ownership, ServedElsewhere
from agent_todo_daemon.daemon.pass_log import log_block, log_result
from agent_todo_daemon.daemon.runs import RunManager
from agent_todo_daemon.daemon.waits import WaitWatcher
from agent_todo_daemon.daemon.wakes import WakeManager
from agent_todo_daemon.errors import AgentTodoError, DamagedQueue

_BACKGROUND_TIMEOUT = _TIME_TO_END_PASS = 2.0


class Reconciler:
    """One workspace's passes. `due` is when the next is needed, in seconds since the epoch."""

    def __init__(self, spec: AgentSpec, context: Context) -> None:
        self._context = context
        self._problems: list[AgentTodoError] = []
        self._acknowledged: list[News] = []
        self._pass: Future[PassResult | None] | None = None
        self._gate = ClaimGate()
        self.due = math.inf
        self.agent = self._open(spec)
        self.changes = ChangeDetector(self.agent.files, self.agent.policy.inbox)
        self.faults = PassFaults(spec.id)
        self.ownership = Ownership(self.agent)
        self.state = AgentState(context.loaded.registry.origin.settings, spec.workspace)
        self.runs = RunManager(self.agent, self.state, context)
        self.wakes = WakeManager(self.agent, self.state, context)
        self._waits = WaitWatcher(self.agent, context.background)

    def assign(self, spec: AgentSpec) -> None:
        """Take up the agent's settings, which may have changed."""
        self.agent = self.runs.agent = self.wakes.agent = self._waits.agent = self._open(spec)
        self.changes = ChangeDetector(self.agent.files, self.agent.policy.inbox)

    def agent_for_background(self) -> Agent:
        """Open the queue anew for another thread, which can afford to wait for the lock."""
        # The next pass meets whatever this would warn of, and reports it.
        return Agent(self.agent.registry, self.agent.spec, lambda _: None, _BACKGROUND_TIMEOUT)

    @property
    def is_in_a_pass(self) -> bool:
        return self._pass is not None

    @property
    def is_busy(self) -> bool:
        """Tell whether a run or a wake is under way, or waits for a slot."""
        return self.runs.is_busy or self.wakes.is_busy

    def has_news(self) -> bool:
        """Tell whether something has happened that only a pass can record."""
        is_wake_over = self.wakes.is_busy and not self.wakes.has_live_command
        acknowledgements = self._context.outbox.acknowledgements(self.agent.workspace)
        return self.runs.has_news or is_wake_over or bool(acknowledgements or self._waits.news())

    def tick(self) -> bool:
        """Allow a claim, and tell whether that is worth a pass."""
        waits_for_tick = not self.agent.policy.claim_on_change
        return self._gate.tick(waits_for_tick and (self.is_in_a_pass or self.changes.has_changed()))

    def reconcile(self) -> PassResult | None:
        """Make a pass. It has no result if the workspace is missing or cannot be used.

        One that is slow goes on by itself, and a later call takes its result.
        """
        is_late = self.is_in_a_pass
        if self._pass is None:
            self._pass = self._context.background.begin(self.agent.workspace, self._prepare())
        if not self._pass.done():
            return None
        ended, self._pass = self._pass, None
        result = self._finish(ended.result)
        if is_late:  # Files, ticks and runs may all have had news meanwhile.
            has_news = self.changes.has_changed() or self._gate.is_tick_owed or self.has_news()
            self._pass_in(math.inf if not has_news else GRACE_FOR_FAULT if self._problems else 0)
        return result

    def reconcile_and_wait(self) -> PassResult | None:
        """Make a pass that no later one may follow."""
        if self._pass:
            wait([self._pass], _TIME_TO_END_PASS)
            if self.reconcile() is None and self._pass:
                return None
        self.agent.timeout = GRACE_FOR_LOCK if self._context.is_once else _TIME_TO_END_PASS
        return self._finish(self._prepare())

    def leave(self) -> None:
        """Nobody will wake the agent from now on, so its heartbeat must look for work."""
        self.runs.close()
        if self._pass or (self.has_news() and self.ownership.is_held):
            self.reconcile_and_wait()
        self._context.slots.leave(self.agent.workspace)
        self._problems.clear()
        if self.ownership.is_held:
            log_block(self.agent, keep_block(self.agent, Waking.FAILS, is_busy=False))
        self.ownership.release()
        if self._problems:
            self.faults.log.update(self._problems)

    def _open(self, spec: AgentSpec) -> Agent:
        # With no timeout, a held lock is tried again later and stalls no other workspace.
        return Agent(self._context.loaded.registry, spec, self._problems.append, timeout=0)

    def _input(self) -> PassInput:
        self._acknowledged = self._context.outbox.acknowledgements(self.agent.workspace)
        news = [*self._acknowledged, *self.runs.news(), *self.wakes.news(), *self._waits.news()]
        may_claim = self._gate.open_for_pass(self.agent.policy.claim_on_change)
        # A run's end is as good as a tick, as the agent's own `start` would be.
        may_claim |= self._context.is_once or self.runs.has_ended_run
        planner = self.runs.planner()
        may_take = self.runs.may_take(bool(planner)) if may_claim else lambda _: False
        return PassInput(news, may_take, planner, self.runs.gets_run(), self._waking())

    def _prepare(self) -> Callable[[], PassResult | None]:
        """Return the part of a pass that uses files, and so may be run on another thread."""
        self.changes.note()
        self.due = math.inf
        self._problems.clear()
        agent, given = self.agent, self._input()

        def make_pass() -> PassResult | None:
            if not os.path.lexists(agent.workspace):
                return None
            self.ownership.take(agent)
            return reconcile(agent, agent.now(), given)

        return make_pass

    def _finish(self, make_pass: Callable[[], PassResult | None]) -> PassResult | None:
        """Act on what the pass left. Each step says when it needs the next pass."""
        result = self._result_of(make_pass)
        try:
            self._record(result)
            self._pass_at(result.next_due if result else math.inf)
            self._pass_at(self.runs.update(result))
            self._pass_at(self.wakes.update(result))
            self._pass_at(self._waits.update(result))
            self._pass_in(self.faults.note(self._problems, time.monotonic(), self._context.is_once))
            self._pass_at(self._send(result))
        except Exception as error:  # A fault of ours in one workspace must not stop the rest.
            self.faults.log.update([as_known(error)])
        return result

    def _result_of(self, make_pass: Callable[[], PassResult | None]) -> PassResult | None:
        try:
            return make_pass()
        except Exception as error:
            if not (self._context.is_once and isinstance(error, ServedElsewhere)):
                self._problems.append(as_known(error))
            return None

    def _record(self, result: PassResult | None) -> None:
        if result:
            log_result(self.agent, result, bool(self.state.wakes.failure))
            self._gate.pass_succeeded(result.wants_tick)
            self._context.outbox.note_written(self.agent.workspace, self._acknowledged)
            self.ownership.remember(result.queue)
        elif self._problems:
            self._gate.pass_failed()
        has_written = result and (result.block_change or result.queue.redrew_inbox)
        # A full disk or a missing right can be cured with no file changing. And deleting a file
        # that the pass made would look like no change.
        is_curable = any(result or not isinstance(p, DamagedQueue) for p in self._problems)
        if has_written or is_curable or self.changes.has_changed():
            self.changes.forget()

    def _send(self, result: PassResult | None) -> float:
        if not self.ownership.is_held:
            return math.inf
        alerts: list[Alert] = self.runs.alerts()
        for problem in self._problems:
            if isinstance(problem, DamagedQueue) and (result or self.faults.log.standing):
                alerts.append((loss_alert if result else damage_alert)(self.agent.spec.id, problem))
        queue = result.queue if result else None
        return self._context.outbox.send(
            Source(self.agent_for_background(), self.state, queue, alerts)
        )

    def _waking(self) -> Waking:
        if self._context.is_once or self._context.background.is_closed:
            return Waking.FAILS
        if self._context.loaded.runtime_for(self.agent.spec) == "off":
            return Waking.IS_OFF
        return Waking.FAILS if self.state.wakes.failure else Waking.WORKS

    def _pass_at(self, moment: float) -> None:
        self.due = min(self.due, moment)

    def _pass_in(self, seconds: float) -> None:
        self._pass_at(time.time() + seconds)
