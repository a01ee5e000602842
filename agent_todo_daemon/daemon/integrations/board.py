"""Running the board on a thread, and telling it what each pass has left."""

from __future__ import annotations

import logging
import math
import threading
from collections.abc import Mapping

from agent_todo_daemon.actions.reconcile import PassResult
from agent_todo_daemon.agents.discovery import LoadedConfig
from agent_todo_daemon.daemon.context import Context
from agent_todo_daemon.daemon.integrations.base import Integration
from agent_todo_daemon.daemon.reconciler import Reconciler
from agent_todo_daemon.settings.sections import WebSettings
from agent_todo_daemon.web.access import board_access
from agent_todo_daemon.web.board.app import board_server
from agent_todo_daemon.web.board.site import Site

log = logging.getLogger(__name__)

LONGEST_SILENCE = 5.0
_TIME_TO_STOP = 0.5  # It frees its port first. Unfinished requests end by themselves.


class Board(Integration):
    """The web board and the metrics, served on a thread of their own."""

    def __init__(self, settings: WebSettings, context: Context) -> None:
        super().__init__("web")
        self._background = context.background
        self._site = Site(self._loop_answers)
        self._server = board_server(self._site, board_access(settings))
        self._thread = threading.Thread(target=self._server.run, daemon=True)

    def follow(self, loaded: LoadedConfig, reconcilers: Mapping[str, Reconciler]) -> None:
        states = {workspace: reconciler.state for workspace, reconciler in reconcilers.items()}
        self._site.follow(loaded.registry, states)

    def listen(self) -> None:
        self._thread.start()
        log.info("the board is at %s", self._server.url)

    def after_pass(self, reconciler: Reconciler, result: PassResult | None) -> float:
        managers = reconciler.runs, reconciler.wakes
        self._site.metrics.observe(
            reconciler.agent,
            result.queue if result else None,
            reconciler.changes.queue_written_at,
            wakes=(sum(m.started_count for m in managers), sum(m.failed_count for m in managers)),
            is_troubled=bool(reconciler.faults.log.standing),
        )
        self._site.version += 1
        return math.inf

    def stop(self) -> None:
        self._server.stop()
        self._thread.join(_TIME_TO_STOP)

    def _loop_answers(self) -> bool:
        answered = threading.Event()
        self._background.call_soon(answered.set)
        return answered.wait(LONGEST_SILENCE)
