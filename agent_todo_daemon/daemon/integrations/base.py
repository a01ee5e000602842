"""What the daemon does beside serving queues, if a section of the settings asks for it."""

from __future__ import annotations

import math
from collections.abc import Mapping
from typing import Any

from agent_todo_daemon.actions.reconcile import PassResult
from agent_todo_daemon.agents.discovery import LoadedConfig
from agent_todo_daemon.daemon.faults import FaultLog
from agent_todo_daemon.daemon.outbox import Channel
from agent_todo_daemon.daemon.reconciler import Reconciler


class Integration:
    """A connection to one other service. What it sends goes through its `channels`.

    Every method is called on the loop's thread, and only `catch_up` and `stop` may wait.
    """

    def __init__(self, name: str) -> None:
        self.faults = FaultLog(name)
        self.channels: list[Channel[Any]] = []

    def follow(self, loaded: LoadedConfig, reconcilers: Mapping[str, Reconciler]) -> None:
        """Take note of the agents. This comes first, and again after each reload."""

    def listen(self) -> None:
        """Begin to wait for news from outside."""

    def catch_up(self) -> None:
        """Take the news that there is. `--once` calls this in place of `listen`."""

    def after_pass(self, reconciler: Reconciler, result: PassResult | None) -> float:
        """Return when the workspace needs a pass again, if nothing changes."""
        return math.inf

    def stop(self) -> None:
        """End all threads, or let them end by themselves."""
