"""Running the board on a thread, and telling it what each pass has left."""

from __future__ import annotations

import logging
import math
import threading
from collections.abc import Mapping

from agent_todo_daemon.daemon.errands import Errands
from agent_todo_daemon.daemon.post import Post
from agent_todo_daemon.daemon.sideline import Sideline
from agent_todo_daemon.queue.fleet import Fleet
from agent_todo_daemon.queue.reconcile import Outcome
from agent_todo_daemon.settings.sections import WebSettings
from agent_todo_daemon.web.access import board_access
from agent_todo_daemon.web.board.app import board_server
from agent_todo_daemon.web.board.site import Site

log = logging.getLogger(__name__)

LONGEST_SILENCE = 5.0
_TIME_TO_STOP = 0.5  # It frees its port first. Unfinished requests end by themselves.


class Board(Sideline):
    def __init__(self, settings: WebSettings, errands: Errands) -> None:
        super().__init__("web")
        self._errands = errands
        self._site = Site(self._loop_answers)
        self._server = board_server(self._site, board_access(settings))
        self._thread = threading.Thread(target=self._server.run, daemon=True)

    def follow(self, fleet: Fleet, posts: Mapping[str, Post]) -> None:
        wakes = {workspace: post.memory.wakes for workspace, post in posts.items()}
        self._site.follow(fleet.directory, wakes)

    def listen(self) -> None:
        self._thread.start()
        log.info("the board is at %s", self._server.url)

    def after_look(self, post: Post, outcome: Outcome | None) -> float:
        self._site.metrics.observe(
            post.agent,
            outcome.queue if outcome else None,
            post.queue_changed_at(),
            wakes=(post.bell.sent_count, post.bell.failed_count),
            is_troubled=bool(post.complaints.standing),
        )
        self._site.version += 1
        return math.inf

    def stop(self) -> None:
        self._server.stop()
        self._thread.join(_TIME_TO_STOP)

    def _loop_answers(self) -> bool:
        answered = threading.Event()
        self._errands.post(answered.set)
        return answered.wait(LONGEST_SILENCE)
