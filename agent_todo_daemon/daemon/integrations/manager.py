"""Starting and stopping the sidelines as the settings change. None is imported until it is set."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any

from agent_todo_daemon.actions.reconcile import PassResult
from agent_todo_daemon.agents.daemon_status import save_faults
from agent_todo_daemon.daemon.background import Background
from agent_todo_daemon.daemon.faults import FaultLog
from agent_todo_daemon.daemon.integrations.base import Integration
from agent_todo_daemon.daemon.reconciler import Reconciler
from agent_todo_daemon.daemon.reconcilers import Reconcilers
from agent_todo_daemon.errors import AgentTodoError
from agent_todo_daemon.extras import needing_extra
from agent_todo_daemon.settings.sections import ForumSettings, RelaySettings, WebSettings


def _bridge(settings: ForumSettings, background: Background) -> Integration:
    from agent_todo_daemon.daemon.integrations.forum import ForumIntegration

    return ForumIntegration(settings, background)


def _board(settings: WebSettings, background: Background) -> Integration:
    with needing_extra("web"):
        from agent_todo_daemon.daemon.integrations.board import Board

    return Board(settings, background)


def _relay(settings: RelaySettings, background: Background) -> Integration:
    with needing_extra("relay"):
        from agent_todo_daemon.daemon.integrations.relay import Relay

    return Relay(settings, background)


_MAKERS: dict[str, Callable[[Any, Background], Integration]] = {
    "forum": _bridge,
    "web": _board,
    "relay": _relay,
}


class Integrations:
    """One that cannot start is reported and tried again, and the queues are served meanwhile."""

    def __init__(self, reconcilers: Reconcilers, background: Background, is_once: bool) -> None:
        self._is_once = is_once
        self._reconcilers = reconcilers
        self._background = background
        self._running: dict[str, Integration] = {}
        self._settings: dict[str, object] = {}
        self._complaints = FaultLog()
        self._posted: list[str] | None = None

    def follow(self) -> None:
        """Bring them in step with the staff and its settings."""
        loaded, problems = self._reconcilers.loaded, []
        for name, make in _MAKERS.items():
            is_wanted = not (self._is_once and name == "web")
            settings = getattr(loaded.settings, name) if is_wanted else None
            if name in self._running and settings != self._settings[name]:
                self._running.pop(name).stop()
            if name in self._running:
                self._running[name].follow(loaded, self._reconcilers.reconcilers)
            elif settings:
                try:
                    integration = self._running[name] = make(settings, self._background)
                except AgentTodoError as error:
                    problems.append(f"{name}: {error}")
                    continue
                self._settings[name] = settings
                integration.follow(loaded, self._reconcilers.reconcilers)
                (integration.catch_up if self._is_once else integration.listen)()
        self._complaints.update(problems)

    @property
    def are_all_started(self) -> bool:
        return not self._complaints.standing

    def faults(self) -> list[str]:
        everyone = [
            self._complaints,
            *(integration.faults for integration in self._running.values()),
        ]
        return [line for faults in everyone for line in faults.lines()]

    def post_faults(self) -> None:
        """Let `status`, `doctor` and the board know."""
        if (faults := self.faults()) != self._posted:
            self._posted = faults
            save_faults(self._reconcilers.loaded.registry.origin.settings, faults)

    def after_pass(self, reconciler: Reconciler, outcome: PassResult | None) -> float:
        dues = [
            integration.after_pass(reconciler, outcome) for integration in self._running.values()
        ]
        return min(dues, default=math.inf)

    def stop(self) -> None:
        for integration in self._running.values():
            integration.stop()
