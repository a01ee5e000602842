"""The daemon's loop, which gives each workspace a pass whenever one is due."""

from __future__ import annotations

import logging
import math
import os
import signal
import time
from collections.abc import Iterable
from contextlib import suppress
from functools import partial

from agent_todo_daemon.agents.daemon_status import save_faults
from agent_todo_daemon.agents.instance import DaemonLock
from agent_todo_daemon.agents.registry import Origin
from agent_todo_daemon.daemon.base_loop import IN_A_ROW, BaseLoop
from agent_todo_daemon.daemon.reconciler import Reconciler
from agent_todo_daemon.daemon.schedule import Ticker, schedule_of
from agent_todo_daemon.daemon.service.sd_notify import Notifier
from agent_todo_daemon.daemon.watcher import Watcher
from agent_todo_daemon.errors import AgentTodoError
from agent_todo_daemon.language import one_line

log = logging.getLogger(__name__)

SWEEP_SECONDS = 10.0
_CONFIG = "config"  # A subject of the watcher. The others are workspaces, which begin with a slash.
_SETTLE_AFTER_SAVE = 0.2
_SETTLE_AFTER_REMOVAL = 1.0  # Writing into a folder that is being deleted would stop the deletion.
_CLOCK_JUMP = 1.0
_SWEPT_WHOLE = 100
_QUEUES_PER_SWEEP = 500


class Daemon(BaseLoop):
    """The long-running daemon: it follows files, ticks and timers until it is stopped."""

    def __init__(self, origin: Origin) -> None:
        self._notifier = Notifier()
        self._lock = DaemonLock(origin.settings)
        self._lock.take()
        super().__init__(origin, is_once=False)
        self._watcher = Watcher(partial(self._call_soon, self._file_changed))
        self._ticker = Ticker(partial(self._call_soon, self._tick))
        self._next_sweep = self._next_ping = 0.0
        self._sweeps = 0
        self._clock_offset = time.time() - time.monotonic()

    def run(self) -> int:
        signal.signal(signal.SIGHUP, lambda *_: self._call_soon(self._reload, True))
        save_faults(self._context.loaded.registry.origin.settings, [], is_once=True)
        self._reconcilers.introduce()
        self._follow_config()
        self._make_first_passes()
        self._save_faults()
        self._notifier.send("READY=1")
        log.info("ready, with pid %d", os.getpid())
        while not self._is_stopping:
            until_chore = min(self._next_sweep, self._next_ping) - time.monotonic()
            self._take_calls(max(min(until_chore, self._seconds_until_due()), 0))
            self._notice_clock_jump()
            self._sweep_if_due()
            self._reconcile_each(self._what_is_due())
            self._save_faults()
        self._notifier.send("STOPPING=1")
        self._ticker.stop()
        self._watcher.stop()
        self._shut_down()
        log.info("stopped")
        return 0

    def _make_first_passes(self) -> None:
        """Start the work that is waiting, and keep it going while idle workspaces get a pass."""
        served = self._reconcilers.by_workspace
        busy = {at: None for at, each in served.items() if each.agent.store.may_have_work()}
        idle = [at for at in served if at not in busy]
        self._reconcile_each(busy)
        self._context.slots.open()
        for first in range(0, len(idle), IN_A_ROW):
            self._take_calls(0)
            now = time.time()
            self._reconcile_each([at for at in busy if self._due.get(at, math.inf) <= now])
            self._reconcile_each(idle[first : first + IN_A_ROW])

    def _file_changed(self, subject: str, is_removal: bool) -> None:
        soon = _SETTLE_AFTER_SAVE if subject == _CONFIG else 0
        self._pass_in(_SETTLE_AFTER_REMOVAL if is_removal else soon, subject)

    def _tick(self, schedule: str) -> None:
        for reconciler in self._reconcilers:
            if schedule_of(reconciler.agent.policy) == schedule and reconciler.tick():
                self._pass_in(0, reconciler.agent.workspace)

    def _notice_clock_jump(self) -> None:
        offset = time.time() - time.monotonic()
        jump, self._clock_offset = offset - self._clock_offset, offset
        if abs(jump) > _CLOCK_JUMP:
            self._ticker.notice_clock_jump(went_back=jump < 0)
            self._due = dict.fromkeys([*self._due, *self._reconcilers.by_workspace], 0.0)

    def _sweep_if_due(self) -> None:
        if time.monotonic() < self._next_sweep:
            return
        count = len(self._reconcilers.by_workspace)
        self._next_sweep = time.monotonic() + SWEEP_SECONDS * max(count / _QUEUES_PER_SWEEP, 1)
        if not self._lock.is_held:
            self._restore_state()
        if not self._context.loaded.registry.is_current():
            self._pass_in(_SETTLE_AFTER_SAVE, _CONFIG)
        if not self._integrations.are_all_started:
            self._integrations.follow()
        self._digest.send_if_due()
        # In a large fleet each sweep looks at every queue, but at the other files only in turn.
        self._sweeps += 1
        turns = math.ceil(count / _SWEPT_WHOLE)
        for place, reconciler in enumerate(self._reconcilers, start=self._sweeps):
            if reconciler.changes.has_changed(only_the_queue=place % turns != 0):
                self._pass_in(0, reconciler.agent.workspace)

    def _restore_state(self) -> None:
        """The state folder has been deleted, and what is in memory still holds."""
        with suppress(AgentTodoError):
            self._lock.take(timeout=0)
            self._saved_faults = None
            for reconciler in self._reconcilers:
                reconciler.state.save()

    def _reconcile_each(self, subjects: Iterable[str]) -> None:
        for subject in subjects:
            if self._is_stopping:
                return
            self._due.pop(subject, None)
            if subject == _CONFIG:
                self._reload(False)
            elif reconciler := self._reconcilers.by_workspace.get(subject):
                self._reconcile(subject, reconciler)
            self._ping_if_due()
        self._ping_if_due()

    def _reconcile(self, workspace: str, reconciler: Reconciler) -> None:
        self._watcher.follow(workspace, reconciler.changes.watched)
        result = reconciler.reconcile()
        if not reconciler.is_in_a_pass:
            due = min(reconciler.due, self._integrations.after_pass(reconciler, result))
            if due < math.inf:
                self._pass_in(due - time.time(), workspace)

    def _ping_if_due(self) -> None:
        """Sent from this thread, so that systemd restarts a loop that is stuck."""
        if time.monotonic() >= self._next_ping:
            self._next_ping = time.monotonic() + self._notifier.ping_interval
            if self._next_ping < math.inf:
                self._notifier.send("WATCHDOG=1")

    def _reload(self, was_asked: bool) -> None:
        if self._is_stopping:  # The integrations may be stopped already, and none may start.
            return
        if was_asked:
            self._notifier.send("RELOADING=1")
        if was_asked or not self._context.loaded.registry.is_current():
            for reconciler in self._reconcilers.reload(was_asked):
                self._drop(reconciler)
            self._follow_config()
        else:
            self._watcher.follow(_CONFIG, self._reconcilers.config_paths())
        if was_asked:
            self._notifier.send("READY=1")

    def _drop(self, reconciler: Reconciler) -> None:
        """A run that is under way goes on, and is found again if the agent is served again."""
        agent = reconciler.agent
        self._watcher.follow(agent.workspace, [])
        reconciler.leave()
        log.info("%s: no longer serving %s", one_line(agent.spec.id), one_line(agent.workspace))

    def _follow_config(self) -> None:
        self._watcher.follow(_CONFIG, self._reconcilers.config_paths())
        self._ticker.follow(reconciler.agent.policy for reconciler in self._reconcilers)
        self._context.connect_if_needed()
        self._integrations.follow()
        self._due |= dict.fromkeys(self._reconcilers.by_workspace, 0.0)
