"""Finding out which members have an unread mention, at no cost while none has."""

from __future__ import annotations

import threading
import time
from collections.abc import Callable, Sequence
from http import HTTPStatus

from agent_todo_daemon.daemon.faults import Backoff
from agent_todo_daemon.errors import AgentTodoError
from agent_todo_daemon.forum.client import ApiError, ForumClient

_WAIT = 50.0  # Under the minute after which many proxies end a silent request.
_SHORTEST_ROUND = 0.05
_LONGEST_RETRY = 30
_ASK_AGAIN_AFTER = 60  # Rounds of polling. The server may have been replaced by ours.


class Listener:
    """Waits for the forum to have new mentions.

    The callbacks run on its own thread. `on_outage` gets None when an outage ends.
    """

    def __init__(
        self,
        forum: ForumClient,
        poll_seconds: float,
        on_news: Callable[[list[str]], None],
        on_outage: Callable[[AgentTodoError | None], None],
    ) -> None:
        self.names: Sequence[str] = ()
        self._forum = forum
        self._poll_seconds = poll_seconds
        self._on_news = on_news
        self._on_outage = on_outage
        self._marker: int | None = None
        self._polls_left = 0
        self._stopped = threading.Event()

    def start(self) -> None:
        threading.Thread(target=self._run, daemon=True).start()

    def stop(self) -> None:
        """The thread ends when the request that it waits for does."""
        self._stopped.set()

    def _run(self) -> None:
        backoff, pause = Backoff(_LONGEST_RETRY), 0.0
        while not self._stopped.wait(pause):
            try:
                # After an outage, ask without waiting, so that its end is known at once.
                names = self._mentioned(wait=0 if backoff.is_failing else _WAIT)
            except AgentTodoError as error:
                self._polls_left = 0
                backoff.fail()
                pause = (backoff.holds_until() or 0) - time.time()
                self._report(self._on_outage, error)
                continue
            if backoff.is_failing:
                backoff.reset()
                self._report(self._on_outage, None)
            if names:
                self._report(self._on_news, names)
            pause = self._poll_seconds if self._polls_left else _SHORTEST_ROUND

    def _report(self, callback: Callable[..., None], news: object) -> None:
        if not self._stopped.is_set():
            callback(news)

    def _mentioned(self, wait: float) -> list[str]:
        if not self._polls_left:
            try:
                changes = self._forum.changes(self._marker, wait)
                self._marker = changes["marker"]
                return changes["members"]
            except ApiError as error:
                if error.status != HTTPStatus.NOT_FOUND:
                    raise
            self._polls_left = _ASK_AGAIN_AFTER
        self._polls_left -= 1
        return [name for name in self.names if self._needs_a_visit(name)]

    def _needs_a_visit(self, name: str) -> bool:
        try:
            return self._forum.acting_as(name).mention_count() > 0
        except ApiError as error:
            if error.text != "member not found":
                raise
            return True
