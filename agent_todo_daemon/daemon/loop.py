"""The daemon's loop. Other threads and signal handlers reach it only by posting messages."""

from __future__ import annotations

import logging
import math
import os
import signal
import time
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import partial
from itertools import chain
from queue import Empty, SimpleQueue

from agent_todo_daemon.agents.registry import Origin
from agent_todo_daemon.daemon.background import Background
from agent_todo_daemon.daemon.integrations.manager import Integrations
from agent_todo_daemon.daemon.reconciler import Reconciler
from agent_todo_daemon.daemon.reconcilers import Reconcilers
from agent_todo_daemon.daemon.schedule import Ticker, schedule_of
from agent_todo_daemon.daemon.service.sd_notify import Notifier
from agent_todo_daemon.daemon.watcher import Watcher

log = logging.getLogger(__name__)

SWEEP_SECONDS = 10.0
_CONFIG = "config"  # A subject of the watcher. The others are workspaces, which begin with a slash.
_SETTLE_AFTER_SAVE = 0.2
_SETTLE_AFTER_REMOVAL = 1.0  # Writing into a folder that is being deleted would stop the deletion.
_CLOCK_JUMP = 1.0
_TIME_TO_END = 5.0


class Daemon:
    def __init__(self, origin: Origin) -> None:
        self._notifier = Notifier()
        self._messages: SimpleQueue[Callable[[], None]] = SimpleQueue()
        self._is_stopping = False
        for number in (signal.SIGTERM, signal.SIGINT):
            signal.signal(number, lambda *_: self._stop())
        self._background = Background(self._messages.put, partial(self._look_in, 0))
        self._reconcilers = Reconcilers(origin, self._background)
        self._due: dict[str, float] = {}
        self._next_sweep = self._next_ping = 0.0
        self._clock_offset = time.time() - time.monotonic()

    def run_once(self) -> int:
        """Make one scheduled pass, wait for its wakes and alerts, and return the exit status."""
        reconcilers = self._reconcilers.reconcilers
        self._integrations = Integrations(self._reconcilers, self._background, is_once=True)
        self._integrations.follow()
        self._take_messages(0)
        self._look_once_at(reconcilers)
        # A hand-off may have reached a workspace after its turn.
        self._look_once_at(
            workspace for workspace, reconciler in reconcilers.items() if reconciler.has_changed()
        )
        while self._background.are_running and not self._is_stopping:
            self._take_messages(None)
            due, self._due = self._due, {}
            self._look_once_at(chain(self._background.next_in_line(), due))
        self._end_errands()
        return 1 if self._reconcilers.has_faults() or self._integrations.faults() else 0

    def run(self) -> int:
        self._integrations = Integrations(self._reconcilers, self._background, is_once=False)
        self._watcher = Watcher(partial(self._post, self._file_changed))
        self._ticker = Ticker(partial(self._post, self._tick))
        # Not before now: a reload needs those two.
        signal.signal(signal.SIGHUP, lambda *_: self._post(self._reload, True))
        self._reconcilers.introduce()
        self._follow_staff()
        self._look_at_what_is_due()
        self._integrations.post_faults()
        self._notifier.send("READY=1")
        log.info("ready, with pid %d", os.getpid())
        while not self._is_stopping:
            self._take_messages(self._seconds_to_wait())
            self._notice_clock_jump()
            self._sweep_if_due()
            self._look_at_what_is_due()
            self._integrations.post_faults()
        self._notifier.send("STOPPING=1")
        self._end_errands()
        self._ticker.stop()
        self._watcher.stop()
        for reconciler in self._reconcilers.reconcilers.values():
            reconciler.leave()
        log.info("stopped")
        return 0

    def _look_once_at(self, workspaces: Iterable[str]) -> None:
        for workspace in workspaces:
            if not self._is_stopping:
                reconciler = self._reconcilers.reconcilers[workspace]
                self._integrations.after_pass(reconciler, reconciler.look_once())

    def _end_errands(self) -> None:
        self._background.is_closed = True
        self._integrations.stop()
        for number, timeout in ((signal.SIGTERM, _TIME_TO_END), (signal.SIGKILL, 1.0)):
            self._background.processes.signal_all(number)
            give_up = time.monotonic() + timeout
            while self._background.are_running and (left := give_up - time.monotonic()) > 0:
                self._take_messages(left)

    def _post(self, handler: Callable[..., None], *arguments: object) -> None:
        self._messages.put(partial(handler, *arguments))

    def _stop(self) -> None:
        self._is_stopping = True
        self._post(lambda: None)

    def _seconds_to_wait(self) -> float:
        until_chore = min(self._next_sweep, self._next_ping) - time.monotonic()
        until_look = min(self._due.values(), default=math.inf) - time.time()
        return max(0, min(until_chore, until_look))

    def _take_messages(self, timeout: float | None) -> None:
        with suppress(Empty):
            self._messages.get(timeout=timeout)()
        for _ in range(self._messages.qsize()):
            self._messages.get()()

    def _look_in(self, seconds: float, subject: str) -> None:
        self._due[subject] = min(time.time() + seconds, self._due.get(subject, math.inf))

    def _file_changed(self, subject: str, is_removal: bool) -> None:
        soon = _SETTLE_AFTER_SAVE if subject == _CONFIG else 0
        self._look_in(_SETTLE_AFTER_REMOVAL if is_removal else soon, subject)

    def _tick(self, schedule: str) -> None:
        for workspace, reconciler in self._reconcilers.reconcilers.items():
            if schedule_of(reconciler.agent.policy) == schedule and reconciler.tick():
                self._look_in(0, workspace)

    def _notice_clock_jump(self) -> None:
        offset = time.time() - time.monotonic()
        jump, self._clock_offset = offset - self._clock_offset, offset
        if abs(jump) > _CLOCK_JUMP:
            self._ticker.notice_clock_jump(went_back=jump < 0)
            self._due = dict.fromkeys([*self._due, *self._reconcilers.reconcilers], 0.0)

    def _sweep_if_due(self) -> None:
        if time.monotonic() < self._next_sweep:
            return
        self._next_sweep = time.monotonic() + SWEEP_SECONDS
        if not self._reconcilers.loaded.registry.is_current():
            self._look_in(_SETTLE_AFTER_SAVE, _CONFIG)
        if not self._integrations.are_all_started:
            self._integrations.follow()
        for workspace, reconciler in self._reconcilers.reconcilers.items():
            if reconciler.has_changed():
                self._look_in(0, workspace)

    def _look_at_what_is_due(self) -> None:
        now = time.time()
        due = [subject for subject, moment in self._due.items() if moment <= now]
        for subject in chain(self._background.next_in_line(), due):
            if self._is_stopping:
                return
            self._due.pop(subject, None)
            if subject == _CONFIG:
                self._reload(False)
            elif reconciler := self._reconcilers.reconcilers.get(subject):
                self._look_at(subject, reconciler)
            self._ping_if_due()
        self._ping_if_due()

    def _look_at(self, workspace: str, reconciler: Reconciler) -> None:
        self._watcher.follow(workspace, reconciler.watched)
        outcome = reconciler.look()
        if reconciler.is_in_a_pass:
            return
        if (
            due := min(reconciler.due, self._integrations.after_pass(reconciler, outcome))
        ) < math.inf:
            self._due[workspace] = due

    def _ping_if_due(self) -> None:
        """Sent from this thread, so that systemd restarts a loop that is stuck."""
        if time.monotonic() >= self._next_ping:
            self._next_ping = time.monotonic() + self._notifier.ping_interval
            if self._next_ping < math.inf:
                self._notifier.send("WATCHDOG=1")

    def _reload(self, was_asked: bool) -> None:
        if self._is_stopping:  # The sidelines may be stopped already, and none may start.
            return
        if was_asked:
            self._notifier.send("RELOADING=1")
        if was_asked or not self._reconcilers.loaded.registry.is_current():
            for workspace in self._reconcilers.reload(was_asked):
                self._watcher.follow(workspace, [])
            self._follow_staff()
        else:
            self._watcher.follow(_CONFIG, self._reconcilers.config_paths())
        if was_asked:
            self._notifier.send("READY=1")

    def _follow_staff(self) -> None:
        reconcilers = self._reconcilers.reconcilers
        self._watcher.follow(_CONFIG, self._reconcilers.config_paths())
        self._ticker.follow(reconciler.agent.policy for reconciler in reconcilers.values())
        self._integrations.follow()
        self._due |= dict.fromkeys(reconcilers, 0.0)
