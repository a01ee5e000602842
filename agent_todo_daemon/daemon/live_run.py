"""One run that the daemon is watching, from its start until a pass has recorded its end."""

from __future__ import annotations

import time
from collections.abc import Callable
from dataclasses import replace
from datetime import UTC, datetime
from functools import partial

from agent_todo_daemon.daemon.background import Background
from agent_todo_daemon.runtimes.base import (
    Accepted,
    Activity,
    Ended,
    Ending,
    OutOfSight,
    Run,
    RunEvent,
    RunRequest,
    Runtime,
)


class LiveRun:
    """Keeps a run's events.

    `on_event` hears them on the loop's thread. Of its activity, it hears only the first use of a
    tool and each count of tokens.
    """

    def __init__(
        self, request: RunRequest, background: Background, on_event: Callable[[RunEvent], None]
    ) -> None:
        self.request = request
        self.accepted_at: datetime | None = None
        self.ended: Ended | None = None
        self.tokens = 0
        self.is_reattached = False
        self.is_stop_asked = self.is_out_of_sight = False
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

    def give_up(self) -> None:
        """Count it as lost, whatever its runtime may report later."""
        self._note(Ended(Ending.LOST))

    def _report(self, event: RunEvent) -> None:
        if isinstance(event, Activity):
            self._active = time.time()
            is_first_tool = event.used_tool and not self._has_used_tool
            self._has_used_tool |= event.used_tool
            if not is_first_tool and not event.tokens:  # There are too many to wake the loop for.
                return
        self._background.call_soon(partial(self._note, event))

    def _note(self, event: RunEvent) -> None:
        if self.ended:
            return
        self.is_out_of_sight = isinstance(event, OutOfSight) and bool(event.error)
        if isinstance(event, Accepted):
            self.accepted_at = datetime.now(UTC)
        elif isinstance(event, Activity):
            self.tokens = event.tokens or self.tokens
        elif isinstance(event, Ended):
            self.tokens = max(event.tokens or 0, self.tokens)
            self.ended = replace(event, tokens=self.tokens or event.tokens)
        self._on_event(event)
        if not isinstance(event, Activity):
            self._background.ask_for_pass(self.request.workspace)
