"""What the daemon remembers of one agent across restarts. It is kept out of the agent's reach."""

from __future__ import annotations

import hashlib
import json
import logging
import os
from contextlib import suppress

from agent_todo_daemon.core.wakes import WakeLog
from agent_todo_daemon.errors import AgentTodoError
from agent_todo_daemon.paths import MIB, state_file, state_folder
from agent_todo_daemon.workspace.files import Files

log = logging.getLogger(__name__)

_VERSION = 1


class AgentState:
    """`alerts_sent` maps each alert that is owed to the digests of the URLs that have it.

    A file that cannot be read counts as empty, which costs a wake or an alert too many.
    """

    def __init__(self, settings: str, workspace: str) -> None:
        self.files = Files(state_folder())
        self._stem = f"{state_file(settings, 'agents')}/{digest(workspace)}"
        self.turn_lock = f"{self._stem}.turn"
        self.wakes = WakeLog()
        self.alerts_sent: dict[str, list[str]] = {}
        with suppress(AgentTodoError, AttributeError, LookupError, TypeError, ValueError):
            self._load()

    def save(self) -> None:
        fields = {"version": _VERSION, "wakes": vars(self.wakes), "alerts_sent": self.alerts_sent}
        try:
            self.files.update(f"{self._stem}.json", json.dumps(fields).encode())
        except AgentTodoError as error:  # What is in memory still holds until a restart.
            log.warning("%s", error)

    def _load(self) -> None:
        fields = json.loads(self.files.read(f"{self._stem}.json", 64 * MIB) or b"{}")
        wakes = fields["wakes"]
        self.wakes = WakeLog(
            since=str(wakes["since"]),
            unanswered=int(wakes["unanswered"]),
            reminded=bool(wakes["reminded"]),
            recent=[float(time) for time in wakes["recent"]],
            failure=str(wakes["failure"]),
        )
        self.alerts_sent = {name: list(urls) for name, urls in fields["alerts_sent"].items()}


def digest(text: str) -> str:
    return hashlib.sha256(os.fsencode(text)).hexdigest()[:16]
