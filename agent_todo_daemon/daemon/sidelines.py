"""Starting and stopping the sidelines as the settings change. None is imported until it is set."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any

from agent_todo_daemon.daemon.complaints import Complaints
from agent_todo_daemon.daemon.errands import Errands
from agent_todo_daemon.daemon.post import Post
from agent_todo_daemon.daemon.sideline import Sideline
from agent_todo_daemon.daemon.staff import Staff
from agent_todo_daemon.errors import AgentTodoError
from agent_todo_daemon.extras import needing_extra
from agent_todo_daemon.queue.bulletin import save_faults
from agent_todo_daemon.queue.reconcile import Outcome
from agent_todo_daemon.settings.sections import ForumSettings, RelaySettings, WebSettings


def _bridge(settings: ForumSettings, errands: Errands) -> Sideline:
    from agent_todo_daemon.daemon.bridge import Bridge

    return Bridge(settings, errands)


def _board(settings: WebSettings, errands: Errands) -> Sideline:
    with needing_extra("web"):
        from agent_todo_daemon.daemon.board import Board

    return Board(settings, errands)


def _relay(settings: RelaySettings, errands: Errands) -> Sideline:
    with needing_extra("relay"):
        from agent_todo_daemon.daemon.relay import Relay

    return Relay(settings, errands)


_MAKERS: dict[str, Callable[[Any, Errands], Sideline]] = {
    "forum": _bridge,
    "web": _board,
    "relay": _relay,
}


class Sidelines:
    """One that cannot start is reported and tried again, and the queues are served meanwhile."""

    def __init__(self, staff: Staff, errands: Errands, is_once: bool) -> None:
        self._is_once = is_once
        self._staff = staff
        self._errands = errands
        self._running: dict[str, Sideline] = {}
        self._settings: dict[str, object] = {}
        self._complaints = Complaints()
        self._posted: list[str] | None = None

    def follow(self) -> None:
        """Bring them in step with the staff and its settings."""
        fleet, problems = self._staff.fleet, []
        for name, make in _MAKERS.items():
            is_wanted = not (self._is_once and name == "web")
            settings = getattr(fleet.settings, name) if is_wanted else None
            if name in self._running and settings != self._settings[name]:
                self._running.pop(name).stop()
            if name in self._running:
                self._running[name].follow(fleet, self._staff.posts)
            elif settings:
                try:
                    sideline = self._running[name] = make(settings, self._errands)
                except AgentTodoError as error:
                    problems.append(f"{name}: {error}")
                    continue
                self._settings[name] = settings
                sideline.follow(fleet, self._staff.posts)
                (sideline.catch_up if self._is_once else sideline.listen)()
        self._complaints.update(problems)

    @property
    def are_all_started(self) -> bool:
        return not self._complaints.standing

    def faults(self) -> list[str]:
        everyone = [self._complaints, *(sideline.complaints for sideline in self._running.values())]
        return [line for complaints in everyone for line in complaints.lines()]

    def post_faults(self) -> None:
        """Let `status`, `doctor` and the board know."""
        if (faults := self.faults()) != self._posted:
            self._posted = faults
            save_faults(self._staff.fleet.directory.origin.settings, faults)

    def after_look(self, post: Post, outcome: Outcome | None) -> float:
        dues = [sideline.after_look(post, outcome) for sideline in self._running.values()]
        return min(dues, default=math.inf)

    def stop(self) -> None:
        for sideline in self._running.values():
            sideline.stop()
