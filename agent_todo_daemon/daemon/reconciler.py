"""The daemon's view of one workspace: whether it needs a look, and what comes of one."""

from __future__ import annotations

import math
import os
import time
from collections.abc import Callable
from concurrent.futures import Future, wait

from agent_todo_daemon.actions.heartbeat import Waking
from agent_todo_daemon.actions.reconcile import PassResult, keep_block, reconcile
from agent_todo_daemon.agents.agent import CACHE, Agent
from agent_todo_daemon.agents.discovery import LoadedConfig
from agent_todo_daemon.agents.registry import AgentSpec
from agent_todo_daemon.agents.state import AgentState
from agent_todo_daemon.core.alerts import Alert, damage_alert, owed_alerts
from agent_todo_daemon.daemon.background import Background
from agent_todo_daemon.daemon.faults import FaultLog
from agent_todo_daemon.daemon.integrations.alerts import AlertChannel
from agent_todo_daemon.daemon.pass_log import log_block, log_outcome
from agent_todo_daemon.daemon.runs import RunManager
from agent_todo_daemon.errors import AgentTodoError, Busy, DamagedQueue
from agent_todo_daemon.language import one_line
from agent_todo_daemon.paths import fingerprint
from agent_todo_daemon.workspace.heartbeat import HEARTBEAT
from agent_todo_daemon.workspace.store import PAUSED, TASKS

_FIRST_RETRY = 0.001
_LAST_RETRY = 2.0
# A file caught in the middle of a save, or a lock held by a command, is not worth a word.
_GRACE_FOR_FAULT = 0.5
_GRACE_FOR_LOCK = 10.0
_PATIENCE_OF_ERRAND = _TIME_TO_END_PASS = 2.0


class Reconciler:
    """`due` is when to look again, in seconds since the epoch, if nothing changes before."""

    def __init__(self, loaded: LoadedConfig, spec: AgentSpec, background: Background) -> None:
        self.faults = FaultLog(spec.id)
        self.due = math.inf
        self.state = AgentState(loaded.registry.origin.settings, spec.workspace)
        self.bell = RunManager(background, self.state)
        self._courier = AlertChannel(background, self.state)
        self._problems: list[AgentTodoError] = []
        self._troubled_since: float | None = None
        self._wants_tick = False
        self._is_tick_owed = self._spends_tick = False
        self._background = background
        self._pass: Future[PassResult | None] | None = None
        self.assign(loaded, spec)

    def assign(self, loaded: LoadedConfig, spec: AgentSpec) -> None:
        self._loaded = loaded
        # With no patience, a held lock is tried again later and stalls no other workspace.
        self.agent = Agent(loaded.registry, spec, self._problems.append, timeout=0)
        self.name = one_line(spec.id)
        self.watched = [self.agent.files.path(n) for n in (TASKS, PAUSED, spec.policy.inbox)]
        self._swept = [
            self.agent.files.path(n) for n in (TASKS, spec.policy.inbox, HEARTBEAT, CACHE)
        ]
        self._pause_mark = self.agent.files.path(PAUSED)
        self._seen: object = None

    def agent_for_background(self) -> Agent:
        """Open the queue anew for another thread, which can afford to wait for the lock."""
        agent = self.agent
        # The next pass meets whatever this would warn of, and reports it.
        return Agent(agent.registry, agent.spec, lambda _: None, _PATIENCE_OF_ERRAND)

    def has_changed(self) -> bool:
        return self._seen != self._fingerprints()

    def queue_changed_at(self) -> float:
        """Return when the queue was last written before the latest look."""
        stamp = self._found[0] if isinstance(self._found, list) else None
        return stamp[2] / 1e9 if stamp else 0.0

    def tick(self) -> bool:
        """Allow a claim, and tell whether that is worth a look."""
        waits_for_tick = not self.agent.policy.claim_on_change
        self._is_tick_owed |= self._wants_tick or (
            waits_for_tick and (self.is_in_a_pass or self.has_changed())
        )
        return self._is_tick_owed

    @property
    def is_in_a_pass(self) -> bool:
        return self._pass is not None

    def look_once(self) -> PassResult | None:
        """Make a scheduled pass that no later one follows."""
        self.agent.timeout = _GRACE_FOR_LOCK
        self._is_tick_owed = True
        return self._end_pass(self._prepare_pass(Waking.FAILS), report_at_once=True)

    def look(self) -> PassResult | None:
        """Make a pass. It has no outcome if the workspace is missing or cannot be used.

        One that is slow goes on by itself, and a later look takes its outcome.
        """
        is_late = self.is_in_a_pass
        if self._pass is None:
            work = self._prepare_pass(self.bell.waking(self._loaded, self.agent))
            self._pass = self._background.begin(self.agent.workspace, work)
        if not self._pass.done():
            return None
        ended, self._pass = self._pass, None
        has_missed_something = is_late and (self.has_changed() or self._is_tick_owed)
        outcome = self._end_pass(ended.result, report_at_once=False)
        if has_missed_something:
            # A pass that fails may write a little each time, and must not run without a break.
            self._look_again_in(_GRACE_FOR_FAULT if self._problems else 0)
        return outcome

    def leave(self) -> None:
        """Nobody will wake the agent from now on, so its heartbeat must look for work."""
        if self._pass:  # It may be about to take the block away.
            wait([self._pass], _TIME_TO_END_PASS)
        self._problems.clear()
        if os.path.lexists(self.agent.workspace):
            log_block(self.agent, keep_block(self.agent, Waking.FAILS, is_busy=False))
        if self._problems:
            self.faults.update(self._problems)

    def _prepare_pass(self, waking: Waking) -> Callable[[], PassResult | None]:
        # Taken first, so that a change made during the pass is seen by the next sweep.
        self._seen = self._found = self._fingerprints()
        self.due = math.inf
        self._problems.clear()
        self._spends_tick, self._is_tick_owed = self._is_tick_owed, False
        agent, told = self.agent, self._courier.told(self._loaded.settings.alerts)
        may_claim = self._spends_tick or agent.policy.claim_on_change

        def make_pass() -> PassResult | None:
            exists = os.path.lexists(agent.workspace)
            return reconcile(agent, agent.now(), may_claim, waking, told) if exists else None

        return make_pass

    def _end_pass(
        self, result: Callable[[], PassResult | None], report_at_once: bool
    ) -> PassResult | None:
        outcome = None
        try:
            if outcome := result():
                self._act_on(outcome)
        except AgentTodoError as error:
            self._problems.append(error)
        except Exception as error:  # A fault of ours in one workspace must not stop the rest.
            self._problems.append(AgentTodoError("Unexpected {error}", error=repr(error)))
        if self._problems and not outcome:
            self._is_tick_owed |= self._spends_tick
        if (outcome and (outcome.block_change or outcome.redrew_inbox)) or self.has_changed():
            self._seen = None  # Or deleting a file that the pass made would look like no change.
        self._handle_problems(report_at_once)
        return outcome

    def _act_on(self, outcome: PassResult) -> None:
        log_outcome(self.agent, outcome)
        self._wants_tick = outcome.wants_tick
        self.due = min(
            outcome.next_due,
            self.bell.ring_if_due(self._loaded, self.agent, outcome.queue, self.agent.now()),
            self._alert(owed_alerts(outcome.queue, self.agent.spec.id)),
        )

    def _alert(self, alerts: list[Alert]) -> float:
        return self._courier.send_owed(self.agent, self._loaded.settings.alerts, alerts)

    def _fingerprints(self) -> object:
        # The mark is nearly always missing, and a `stat` that fails is slow.
        found = [*map(fingerprint, self._swept), os.access(self._pause_mark, os.F_OK)]
        return found if any(found) else os.path.isdir(self.agent.workspace)

    def _handle_problems(self, report_at_once: bool) -> None:
        if not self._problems:
            self.faults.update([])
            self._troubled_since = None
            return
        self._troubled_since = self._troubled_since or time.monotonic()
        trouble = time.monotonic() - self._troubled_since
        is_busy = all(isinstance(problem, Busy) for problem in self._problems)
        is_reported = report_at_once or trouble >= (
            _GRACE_FOR_LOCK if is_busy else _GRACE_FOR_FAULT
        )
        if is_reported:
            self.faults.update(self._problems)
        damage = next((p for p in self._problems if isinstance(p, DamagedQueue)), None)
        if is_busy:
            self._look_again_in(min(max(trouble / 2, _FIRST_RETRY), _LAST_RETRY))
        elif not is_reported:
            self._look_again_in(_GRACE_FOR_FAULT)
        elif damage:
            self.due = self._alert([damage_alert(self.agent.spec.id, damage)])
        else:
            self._seen = None  # A full disk or a missing right can be cured with no file changing.

    def _look_again_in(self, seconds: float) -> None:
        self.due = min(self.due, time.time() + seconds)
