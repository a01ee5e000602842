"""Starting and stopping the integrations as the settings change."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any

from agent_todo_daemon.actions.reconcile import PassResult
from agent_todo_daemon.daemon.context import Context
from agent_todo_daemon.daemon.faults import FaultLog
from agent_todo_daemon.daemon.integrations.alerts import Alerts
from agent_todo_daemon.daemon.integrations.base import Integration
from agent_todo_daemon.daemon.integrations.chat import ChatIntegration
from agent_todo_daemon.daemon.reconciler import Reconciler
from agent_todo_daemon.daemon.reconcilers import Reconcilers
from agent_todo_daemon.errors import AgentTodoError
from agent_todo_daemon.extras import needing_extra
from agent_todo_daemon.settings.sections import ForumSettings, RelaySettings, WebSettings


def _forum(settings: ForumSettings, context: Context) -> Integration:
    from agent_todo_daemon.daemon.integrations.forum import ForumIntegration

    return ForumIntegration(settings, context)


def _board(settings: WebSettings, context: Context) -> Integration:
    with needing_extra("web"):
        from agent_todo_daemon.daemon.integrations.board import Board
    return Board(settings, context)


def _relay(settings: RelaySettings, context: Context) -> Integration:
    with needing_extra("relay"):
        from agent_todo_daemon.daemon.integrations.relay import Relay
    return Relay(settings, context)


_MAKERS: dict[str, Callable[[Any, Context], Integration]] = {
    "alerts": Alerts,
    "chat": ChatIntegration,
    "forum": _forum,
    "web": _board,
    "relay": _relay,
}


class Integrations:
    """The integrations that are set up. One that cannot start is reported and tried again."""

    def __init__(self, reconcilers: Reconcilers) -> None:
        self._reconcilers = reconcilers
        self._running: dict[str, Integration] = {}
        self._settings: dict[str, object] = {}
        self._start_faults = FaultLog()

    def follow(self) -> None:
        """Bring them in step with the agents and the settings."""
        context, problems = self._reconcilers.context, []
        loaded, reconcilers = context.loaded, self._reconcilers.by_workspace
        for name, make in _MAKERS.items():
            settings = self._settings_for(name)
            if name in self._running and settings != self._settings[name]:
                self._running.pop(name).stop()
            if name in self._running:
                self._running[name].follow(loaded, reconcilers)
            elif settings:
                try:
                    integration = self._running[name] = make(settings, context)
                except AgentTodoError as error:
                    problems.append(f"{name}: {error}")
                    continue
                self._settings[name] = settings
                integration.follow(loaded, reconcilers)
                (integration.catch_up if context.is_once else integration.listen)()
        self._start_faults.update(problems)
        channels = [channel for each in self._running.values() for channel in each.channels]
        context.outbox.follow(channels, reconcilers)

    @property
    def are_all_started(self) -> bool:
        return not self._start_faults.standing

    def faults(self) -> list[str]:
        logs = [self._start_faults, *(each.faults for each in self._running.values())]
        return [line for faults in logs for line in faults.lines()]

    def after_pass(self, reconciler: Reconciler, result: PassResult | None) -> float:
        dues = [each.after_pass(reconciler, result) for each in self._running.values()]
        return min(dues, default=math.inf)

    def stop(self) -> None:
        for integration in self._running.values():
            integration.stop()

    def _settings_for(self, name: str) -> object:
        """Return what turns an integration on. A change in it starts the integration anew."""
        context = self._reconcilers.context
        if name == "chat":
            return True
        return None if name == "web" and context.is_once else getattr(context.loaded.settings, name)
