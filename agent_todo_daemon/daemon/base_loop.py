"""What both loops have. Other threads and signal handlers reach one only through `call_soon`."""

from __future__ import annotations

import math
import signal
import time
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import partial
from itertools import chain
from queue import Empty, SimpleQueue

from agent_todo_daemon.agents.daemon_status import save_faults
from agent_todo_daemon.agents.registry import Origin
from agent_todo_daemon.daemon.background import Background
from agent_todo_daemon.daemon.digest import Digest
from agent_todo_daemon.daemon.integrations.manager import Integrations
from agent_todo_daemon.daemon.reconcilers import Reconcilers

IN_A_ROW = 10  # Of many passes, so many are made before the loop looks for news.
_TIME_TO_END = 5.0


class BaseLoop:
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
        """A pass that is overdue already counts as newly asked for."""
        now = time.time()
        self._due[subject] = min(now + seconds, max(now, self._due.get(subject, math.inf)))

    def _what_is_due(self) -> Iterable[str]:
        """After a reload all are due, and a task that comes then must not wait for them all."""
        now = time.time()
        due = [subject for subject, moment in self._due.items() if moment <= now]
        if len(due) > 2 * IN_A_ROW:
            due.sort(key=self._due.__getitem__)
            due = due[: -IN_A_ROW - 1 : -1] + due[:IN_A_ROW]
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
