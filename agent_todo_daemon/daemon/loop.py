"""The daemon's loop. Other threads and signal handlers reach it only through `call_soon`."""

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

from agent_todo_daemon.agents.daemon_status import save_faults
from agent_todo_daemon.agents.instance import DaemonLock
from agent_todo_daemon.agents.registry import Origin
from agent_todo_daemon.daemon.background import Background
from agent_todo_daemon.daemon.digest import Digest
from agent_todo_daemon.daemon.integrations.manager import Integrations
from agent_todo_daemon.daemon.reconciler import Reconciler
from agent_todo_daemon.daemon.reconcilers import Reconcilers
from agent_todo_daemon.daemon.schedule import Ticker, schedule_of
from agent_todo_daemon.daemon.service.sd_notify import Notifier
from agent_todo_daemon.daemon.watcher import Watcher
from agent_todo_daemon.errors import AgentTodoError
from agent_todo_daemon.language import one_line

log = logging.getLogger(__name__)

SWEEP_SECONDS = 10.0
_ONCE_SWEEP_SECONDS = 0.5
_CONFIG = "config"  # A subject of the watcher. The others are workspaces, which begin with a slash.
_SETTLE_AFTER_SAVE = 0.2
_SETTLE_AFTER_REMOVAL = 1.0  # Writing into a folder that is being deleted would stop the deletion.
_CLOCK_JUMP = 1.0
_TIME_TO_END = 5.0


class Loop:
    """What the daemon and `--once` share: the reconcilers, their timers, and a way to stop."""

    def __init__(self, origin: Origin, is_once: bool) -> None:
        self._calls: SimpleQueue[Callable[[], None]] = SimpleQueue()
        self._is_stopping = False
        for number in (signal.SIGTERM, signal.SIGINT):
            signal.signal(number, lambda *_: self._stop())
        self._due: dict[str, float] = {}
        self._background = Background(self._calls.put, partial(self._pass_in, 0))
        self._reconcilers = Reconcilers(origin, self._background, is_once)
        self._context = self._reconcilers.context
        self._integrations = Integrations(self._reconcilers)
        self._digest = Digest(self._reconcilers)
        self._saved_faults: list[str] | None = None

    def _call_soon(self, function: Callable[..., None], *arguments: object) -> None:
        self._calls.put(partial(function, *arguments))

    def _stop(self) -> None:
        self._is_stopping = True
        self._call_soon(lambda: None)

    def _take_calls(self, timeout: float) -> None:
        with suppress(Empty):
            self._calls.get(timeout=timeout)()
        for _ in range(self._calls.qsize()):
            self._calls.get()()

    def _pass_in(self, seconds: float, subject: str) -> None:
        self._due[subject] = min(time.time() + seconds, self._due.get(subject, math.inf))

    def _what_is_due(self) -> Iterable[str]:
        now = time.time()
        due = [subject for subject, moment in self._due.items() if moment <= now]
        return chain(self._background.next_in_line(), due)

    def _seconds_until_due(self) -> float:
        return max(min(self._due.values(), default=math.inf) - time.time(), 0)

    def _save_faults(self) -> None:
        """Let `status`, `doctor` and the board know."""
        faults = self._integrations.faults() + self._context.outbox.faults()
        # `doctor` looks at the workspaces itself, and `--once` would never take a fault back.
        faults += [] if self._context.is_once else self._reconcilers.faults()
        if faults != self._saved_faults:
            self._saved_faults = faults
            settings = self._context.loaded.registry.origin.settings
            save_faults(settings, faults, self._context.is_once)

    def _shut_down(self) -> None:
        """Stop the commands, and give them and the other jobs a moment to end."""
        self._background.is_closed = True
        managers = [manager for each in self._reconcilers for manager in (each.runs, each.wakes)]
        for manager in managers:
            manager.stop_command()
        self._integrations.stop()
        for number, timeout in ((signal.SIGTERM, _TIME_TO_END), (signal.SIGKILL, 1.0)):
            self._background.processes.signal_all(number)
            give_up = time.monotonic() + timeout
            while (left := give_up - time.monotonic()) > 0 and (
                self._background.has_jobs or any(m.has_live_command for m in managers)
            ):
                self._take_calls(left)
        self._context.openclaw.close()
        self._take_calls(0)
        for reconciler in self._reconcilers:
            reconciler.leave()


class Once(Loop):
    """`--once`: does the work that is ready, and holds only the workspaces that have some."""

    def __init__(self, origin: Origin, only_task: str = "", only_workspace: str = "") -> None:
        lock = DaemonLock(origin.settings)
        lock.take()  # Only to give way to a daemon. Later runs of this kind may overlap this one.
        lock.release()
        super().__init__(origin, is_once=True)
        self._busy: set[str] = set()
        if only_task:
            self._context.only_task = only_task
            served = self._reconcilers.by_workspace.items()
            self._reconcilers.by_workspace = {at: r for at, r in served if at == only_workspace}

    def run(self) -> int:
        """Return the exit status."""
        if not self._context.only_task:
            self._integrations.follow()
            self._take_calls(0)
            self._digest.send_if_due()
        self._reconcile(self._reconcilers.by_workspace)
        self._context.slots.open()
        while not self._is_stopping:
            # A hand-off may have reached a workspace after its turn.
            changed = [r.agent.workspace for r in self._reconcilers if r.changes.has_new_queue()]
            self._reconcile(dict.fromkeys([*self._what_is_due(), *changed]))
            if self._seconds_until_due() and not self._busy and not changed:
                break
            self._take_calls(min(self._seconds_until_due(), _ONCE_SWEEP_SECONDS * bool(self._busy)))
        self._save_faults()
        self._shut_down()
        unsent = [line for line in self._context.outbox.faults() if not line.startswith("alert")]
        faults = [*self._context.loaded.faults, *self._integrations.faults(), *unsent]
        return 1 if faults or self._reconcilers.faults() else 0

    def _reconcile(self, workspaces: Iterable[str]) -> None:
        for workspace in workspaces:
            self._due.pop(workspace, None)
            if self._is_stopping:
                return
            reconciler = self._reconcilers.by_workspace[workspace]
            result = reconciler.reconcile_and_wait()
            self._integrations.after_pass(reconciler, result)
            is_stuck = result is None and reconciler.has_news()  # A later pass finds the run again.
            if self._background.has_jobs_for(workspace) or (reconciler.is_busy and not is_stuck):
                self._busy.add(workspace)
                self._pass_in(reconciler.due - time.time(), workspace)
            else:
                self._busy.discard(workspace)
                reconciler.ownership.release()


class Daemon(Loop):
    """The long-running daemon: it follows files, ticks and timers until it is stopped."""

    def __init__(self, origin: Origin) -> None:
        self._notifier = Notifier()
        self._lock = DaemonLock(origin.settings)
        self._lock.take()
        super().__init__(origin, is_once=False)
        self._watcher = Watcher(partial(self._call_soon, self._file_changed))
        self._ticker = Ticker(partial(self._call_soon, self._tick))
        self._next_sweep = self._next_ping = 0.0
        self._clock_offset = time.time() - time.monotonic()

    def run(self) -> int:
        signal.signal(signal.SIGHUP, lambda *_: self._call_soon(self._reload, True))
        save_faults(self._context.loaded.registry.origin.settings, [], is_once=True)
        self._reconcilers.introduce()
        self._follow_config()
        self._reconcile_what_is_due()
        self._context.slots.open()
        self._save_faults()
        self._notifier.send("READY=1")
        log.info("ready, with pid %d", os.getpid())
        while not self._is_stopping:
            until_chore = min(self._next_sweep, self._next_ping) - time.monotonic()
            self._take_calls(max(min(until_chore, self._seconds_until_due()), 0))
            self._notice_clock_jump()
            self._sweep_if_due()
            self._reconcile_what_is_due()
            self._save_faults()
        self._notifier.send("STOPPING=1")
        self._ticker.stop()
        self._watcher.stop()
        self._shut_down()
        log.info("stopped")
        return 0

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
        self._next_sweep = time.monotonic() + SWEEP_SECONDS
        with suppress(AgentTodoError):  # Its file may have been deleted with the state folder.
            self._lock.take(timeout=0)
        if not self._context.loaded.registry.is_current():
            self._pass_in(_SETTLE_AFTER_SAVE, _CONFIG)
        if not self._integrations.are_all_started:
            self._integrations.follow()
        self._digest.send_if_due()
        for reconciler in self._reconcilers:
            if reconciler.changes.has_changed():
                self._pass_in(0, reconciler.agent.workspace)

    def _reconcile_what_is_due(self) -> None:
        for subject in self._what_is_due():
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
