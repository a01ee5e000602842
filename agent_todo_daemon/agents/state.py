"""What the daemon remembers of one agent across restarts. It is kept out of the agent's reach."""

from __future__ import annotations

import json
import logging
import threading
import time
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from datetime import date
from enum import StrEnum
from typing import Any

from agent_todo_daemon.agents.registry import AgentSpec
from agent_todo_daemon.core.wakes import WakeLog
from agent_todo_daemon.digests import digest
from agent_todo_daemon.errors import AgentTodoError
from agent_todo_daemon.paths import MIB, make_folder, state_file, state_folder
from agent_todo_daemon.workspace.files import Files

log = logging.getLogger(__name__)

_VERSION = 1
_TASKS_REMEMBERED = 2_000


@dataclass
class Spending:
    """The tokens that runs have used. `today` maps agent ids, and `tasks` task ids, to sums."""

    day: str = ""
    today: dict[str, int] = field(default_factory=dict)
    tasks: dict[str, int] = field(default_factory=dict)
    last_run: str = ""

    def on(self, day: date, agent_id: str) -> int:
        return self.today.get(agent_id, 0) if str(day) == self.day else 0

    def is_day_spent(self, spec: AgentSpec, day: date, more: int = 0) -> bool:
        """Tell whether `max_tokens_per_day` is reached, with `more` that are not counted yet."""
        return 0 < spec.policy.max_tokens_per_day <= self.on(day, spec.id) + more

    def is_task_spent(self, spec: AgentSpec, task_id: str, more: int = 0) -> bool:
        return 0 < spec.policy.max_tokens_per_task <= self.tasks.get(task_id, 0) + more

    def add(self, run_id: str, task_id: str, agent_id: str, day: str, tokens: int) -> None:
        """A run that is reported again after a restart counts once."""
        if run_id == self.last_run:
            return
        today = self.today if day == self.day else {}
        self.today = today | {agent_id: today.get(agent_id, 0) + tokens}
        self.day, self.last_run = day, run_id
        others = [item for item in self.tasks.items() if item[0] != task_id][-_TASKS_REMEMBERED:]
        self.tasks = dict(others) | {task_id: self.tasks.get(task_id, 0) + tokens}


@dataclass
class OpenWake:
    """A `wake` command that has been started, and whose end has not been dealt with."""

    id: str
    agent_id: str
    began: float


class Failing(StrEnum):
    """What the last failure of a wake or a run lay with."""

    COMMAND = "command"  # A `wake` or `run` command ended badly.
    START = "start"  # No run could be started.
    PROVIDER = "provider"
    SIGHT = "sight"  # The gateway went away in the middle of a run.


class AgentState:
    """The daemon's own notes on one workspace. A file that cannot be read counts as empty.

    `alerts_sent` maps each alert that is owed to the digests of the URLs that have it. `messages`
    are alerts that no task owes, each a title and a body. `sessions` maps the OpenClaw sessions
    that we made to their tasks. `folder` is for the runtimes.
    """

    def __init__(self, settings: str, workspace: str) -> None:
        self._files = Files(state_folder())
        stem = f"{state_file(settings, 'agents')}/{digest(workspace)}"
        self._name = f"{stem}.json"
        self._saving = threading.Lock()
        self.folder = self._files.path(f"{stem}.runs")
        self.wakes = WakeLog()
        self.failed_at = 0.0
        self.failing = Failing.COMMAND
        self.open_wake: OpenWake | None = None
        self.alerts_sent: dict[str, list[str]] = {}
        self.messages: dict[str, list[str]] = {}
        self.sessions: dict[str, str] = {}
        self.spending = Spending()
        with suppress(AgentTodoError, AttributeError, LookupError, TypeError, ValueError):
            self._load(json.loads(self._files.read(self._name, 64 * MIB) or b"{}"))

    def note_failure(self, text: str, failing: Failing = Failing.COMMAND) -> None:
        """Keep why the last wake or run failed, or "" if it did not."""
        self.wakes.failure, self.failed_at = text, time.time() if text else 0
        self.failing = failing

    def is_failing(self, *kinds: Failing) -> bool:
        return bool(self.wakes.failure) and self.failing in kinds

    def save(self) -> None:
        with self._saving:
            fields = {
                "version": _VERSION,
                "wakes": vars(self.wakes),
                "alerts_sent": self.alerts_sent,
                "open_wake": self.open_wake and asdict(self.open_wake),
                "failed_at": self.failed_at,
                "failing": self.failing,
                "messages": self.messages,
                "sessions": self.sessions,
                "spending": vars(self.spending),
            }
            try:
                make_folder(self._files.root)
                self._files.update(self._name, json.dumps(fields).encode())
            except AgentTodoError as error:  # What is in memory still holds until a restart.
                log.warning("%s", error)

    def _load(self, fields: dict[str, Any]) -> None:
        wakes = fields["wakes"]
        self.wakes = WakeLog(
            since=str(wakes["since"]),
            unanswered=int(wakes["unanswered"]),
            reminded=bool(wakes["reminded"]),
            recent=[float(time) for time in wakes["recent"]],
            failure=str(wakes["failure"]),
        )
        self.alerts_sent = {name: list(urls) for name, urls in fields["alerts_sent"].items()}
        self.spending = Spending(**fields.get("spending", {}))
        self.failed_at = float(fields.get("failed_at", 0))
        self.messages = dict(fields.get("messages", {}))
        self.sessions = dict(fields.get("sessions", {}))
        self.open_wake = OpenWake(**wake) if (wake := fields.get("open_wake")) else None
        self.failing = Failing(fields.get("failing", Failing.COMMAND))
