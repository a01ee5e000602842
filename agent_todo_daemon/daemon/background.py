"""Slow work that runs beside the loop, so that it never delays an inbox."""

from __future__ import annotations

import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import Future, wait
from typing import TypeVar

from agent_todo_daemon.errors import AgentTodoError
from agent_todo_daemon.processes import Processes

# An OpenClaw process takes up to 400 MB.
_AT_ONCE = {"openclaw": 2, "alert": 4, "forum": 4, "relay": 8}

SHORTEST_RETRY = 2.0
_A_MOMENT = 0.1

Result = TypeVar("Result")
Message = Callable[[], None]


class Background:
    """`call_soon` hands a message to the loop, and `look` asks it to look at a workspace.

    Every method is called on the loop's thread.
    """

    def __init__(self, call_soon: Callable[[Message], None], look: Callable[[str], None]) -> None:
        self.call_soon = call_soon
        self.processes = Processes()
        self.is_closed = False
        self.look = look
        self._running: dict[tuple[str, str], None] = {}
        self._turned_away: dict[tuple[str, str], None] = {}

    @property
    def are_running(self) -> bool:
        return bool(self._running)

    def start(
        self,
        kind: str,
        workspace: str,
        work: Callable[[], None],
        then: Callable[[AgentTodoError | None], None],
    ) -> bool:
        """Run `work` on a thread and `then` on the loop, unless one of its kind is running here.

        Tell whether it was started. Nothing is queued: when there is room the workspace gets a
        look, and decides afresh.
        """
        errand = kind, workspace
        if errand in self._running or self.is_closed:
            return False
        if not self._has_room(kind):
            self._turned_away[errand] = None
            return False
        self._running[errand] = None

        def run() -> None:
            failure = _failure_of(work)
            self.call_soon(lambda: finish(failure))

        def finish(failure: AgentTodoError | None) -> None:
            del self._running[errand]
            then(failure)
            self.look(workspace)

        _beside_the_loop(run)
        return True

    def begin(self, workspace: str, work: Callable[[], Result]) -> Future[Result]:
        """Run `work` on a thread, and wait a moment for it. If it takes longer, the loop goes on
        and the workspace gets a look when it is over.
        """
        future: Future[Result] = Future()

        def run() -> None:
            try:
                future.set_result(work())
            except Exception as error:
                future.set_exception(error)

        _beside_the_loop(run)
        if not wait([future], _A_MOMENT).done:
            future.add_done_callback(lambda _: self.call_soon(lambda: self.look(workspace)))
        return future

    def next_in_line(self) -> Iterator[str]:
        """Yield the workspaces that were turned away, for as long as there is room."""
        for errand in list(self._turned_away):
            if self._has_room(errand[0]):
                del self._turned_away[errand]
                yield errand[1]

    def _has_room(self, kind: str) -> bool:
        return kind not in _AT_ONCE or sum(k == kind for k, _ in self._running) < _AT_ONCE[kind]


class Backoff:
    """When to try a failing errand again. A short outage is seen to end soon, and a long one
    costs few tries.
    """

    def __init__(self, longest: float) -> None:
        self._longest = longest
        self.reset()

    @property
    def is_failing(self) -> bool:
        return self._failing_since is not None

    def reset(self) -> None:
        self._failing_since: float | None = None
        self._retry_at = 0.0  # Both by the monotonic clock.

    def fail(self) -> None:
        now = time.monotonic()
        self._failing_since = self._failing_since or now
        delay = max((now - self._failing_since) / 4, SHORTEST_RETRY)
        self._retry_at = now + min(delay, self._longest)

    def holds_until(self) -> float | None:
        """Return the end of the wait, in seconds since the epoch, if it has not come yet."""
        left = self._retry_at - time.monotonic()
        return time.time() + left if left > 0 else None


def _beside_the_loop(run: Callable[[], None]) -> None:
    try:
        threading.Thread(target=run, daemon=True).start()
    except RuntimeError:  # The watches have taken all the threads that this user may have.
        run()


def _failure_of(work: Callable[[], None]) -> AgentTodoError | None:
    try:
        work()
    except AgentTodoError as error:
        return error
    except Exception as error:  # Only the type: the text of a library's error may hold a secret.
        return AgentTodoError("Unexpected {error}", error=type(error).__name__)
    return None
