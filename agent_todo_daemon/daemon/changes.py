"""Whether a workspace needs a pass, and whether that pass may claim."""

from __future__ import annotations

import os

from agent_todo_daemon.agents.agent import CACHE
from agent_todo_daemon.agents.instance import DAEMON_LOCK
from agent_todo_daemon.paths import fingerprint
from agent_todo_daemon.workspace.files import TASKS, Files
from agent_todo_daemon.workspace.heartbeat import HEARTBEAT
from agent_todo_daemon.workspace.store import PAUSED, RETRY


class ChangeDetector:
    """Tells, at the cost of a few `stat` calls, whether a workspace's files have changed."""

    def __init__(self, files: Files, inbox: str) -> None:
        self.watched = [files.path(name) for name in (TASKS, PAUSED, RETRY, inbox)]
        self._swept = [files.path(name) for name in (TASKS, inbox, HEARTBEAT, CACHE)]
        self._marks = [files.path(name) for name in (PAUSED, RETRY, DAEMON_LOCK)]
        self._root = files.root
        self._seen: object = None
        self._queue_seen: list[int] | None = None

    @property
    def queue_written_at(self) -> float:
        """When the queue was last written before the latest pass, in seconds since the epoch."""
        return self._queue_seen[2] / 1e9 if self._queue_seen else 0.0

    def has_changed(self, only_the_queue: bool = False) -> bool:
        if only_the_queue:
            return self._seen is None or self.has_new_queue()
        return self._seen != self._fingerprints()

    def has_new_queue(self) -> bool:
        return self._queue_seen != fingerprint(self._swept[0])

    def note(self) -> None:
        """Call this before a pass, so that a change made during it is seen afterwards."""
        self._seen = seen = self._fingerprints()
        self._queue_seen = seen[0] if isinstance(seen, list) else None

    def forget(self) -> None:
        """Count the files as changed, until the next `note`."""
        self._seen = None

    def _fingerprints(self) -> object:
        # A mark is nearly always missing, and a `stat` that fails is slow.
        found = [*map(fingerprint, self._swept), *(os.access(m, os.F_OK) for m in self._marks)]
        return found if any(found) else os.path.isdir(self._root)


class ClaimGate:
    """Lets a pass claim: always, or with `claim_on_change: false` once after each tick."""

    def __init__(self) -> None:
        self._wants_tick = False
        self._is_tick_owed = False
        self._is_spending_tick = False

    @property
    def is_tick_owed(self) -> bool:
        return self._is_tick_owed

    def tick(self, may_have_news: bool) -> bool:
        """Allow a claim if there may be something to claim, and tell whether there may."""
        self._is_tick_owed |= self._wants_tick or may_have_news
        return self._is_tick_owed

    def open_for_pass(self, claim_on_change: bool) -> bool:
        self._is_spending_tick, self._is_tick_owed = self._is_tick_owed, False
        return self._is_spending_tick or claim_on_change

    def pass_succeeded(self, wants_tick: bool) -> None:
        self._wants_tick = wants_tick

    def pass_failed(self) -> None:
        self._is_tick_owed |= self._is_spending_tick
