"""One run that the daemon is watching, from its start until a pass has recorded its end."""

from __future__ import annotations

import time
from collections.abc import Callable
from datetime import UTC, datetime
from functools import partial

from agent_todo_daemon.daemon.background import Background
from agent_todo_daemon.runtimes.base import (
    Accepted,
    Activity,
    Ended,
    Run,
    RunEvent,
    RunRequest,
    Runtime,
)


class LiveRun:
    """Keeps a run's events.

    `on_event` hears them on the loop's thread, but of its activity only the first use of a tool.
    """

    def __init__(
        self, request: RunRequest, background: Background, on_event: Callable[[RunEvent], None]
    ) -> None:
        self.request = request
        self.accepted_at: datetime | None = None
        self.ended: Ended | None = None
        self.is_reattached = False
        self.is_stop_asked = False
        self._active = 0.0
        self._has_used_tool = False
        self._background = background
        self._on_event = on_event
        self._run: Run | None = None

    @property
    def active_at(self) -> datetime | None:
        return datetime.fromtimestamp(self._active, UTC) if self._active else None

    def start(self, runtime: Runtime) -> None:
        self._run = runtime.start(self.request, self._report)

    def reattach(self, runtime: Runtime) -> None:
        self.is_reattached = True
        self._run = runtime.reattach(self.request, self._report)

    def stop(self) -> None:
        if self._run and not self.ended and not self.is_stop_asked:
            self.is_stop_asked = True
            self._run.stop()

    def _report(self, event: RunEvent) -> None:
        if isinstance(event, Activity):
            self._active = time.time()
            if self._has_used_tool or not event.used_tool:  # Too many to wake the loop for.
                return
            self._has_used_tool = True
        self._background.call_soon(partial(self._note, event))

    def _note(self, event: RunEvent) -> None:
        if isinstance(event, Accepted):
            self.accepted_at = datetime.now(UTC)
        elif isinstance(event, Ended):
            self.ended = event
        self._on_event(event)
        if not isinstance(event, Activity):
            self._background.ask_for_pass(self.request.workspace)
