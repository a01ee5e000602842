"""Slow work that runs beside the loop, so that it never delays an inbox."""

from __future__ import annotations

import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Future, wait
from typing import TypeVar

from agent_todo_daemon.crashes import as_known
from agent_todo_daemon.errors import AgentTodoError
from agent_todo_daemon.processes import Processes

_AT_ONCE = {"alert": 8, "chat": 4, "check": 4, "forum": 4, "relay": 8}
_A_MOMENT = 0.1

Result = TypeVar("Result")


class Background:
    """Runs jobs on threads, and brings their ends back to the loop.

    `call_soon` has the loop call a function, and may be called from any thread. `ask_for_pass`
    has it reconcile a workspace. That, and every method, is called on the loop's thread.
    """

    def __init__(
        self, call_soon: Callable[[Callable[[], None]], None], ask_for_pass: Callable[[str], None]
    ) -> None:
        self.call_soon = call_soon
        self.ask_for_pass = ask_for_pass
        self.processes = Processes()
        self.is_closed = False
        self._running: dict[tuple[str, str], None] = {}
        self._turned_away: dict[tuple[str, str], None] = {}

    @property
    def has_jobs(self) -> bool:
        return bool(self._running)

    def has_jobs_for(self, workspace: str) -> bool:
        return any(place == workspace for _, place in (*self._running, *self._turned_away))

    def start(
        self,
        name: str,
        workspace: str,
        work: Callable[[], None],
        then: Callable[[AgentTodoError | None], None],
    ) -> bool:
        """Run `work` on a thread and `then` on the loop, unless a job of that name runs here.

        Tell whether it was started. The first word of the name is its kind, of which only so many
        run at once. Nothing is queued: when there is room the workspace gets a pass.
        """
        job = name, workspace
        if job in self._running or self.is_closed:
            return False
        if not self._has_room(name):
            self._turned_away[job] = None
            return False
        self._running[job] = None

        def run() -> None:
            failure = None
            try:
                work()
            except Exception as error:
                failure = as_known(error)
            self.call_soon(lambda: finish(failure))

        def finish(failure: AgentTodoError | None) -> None:
            del self._running[job]
            then(failure)
            self.ask_for_pass(workspace)

        _beside_the_loop(run)
        return True

    def begin(self, workspace: str, work: Callable[[], Result]) -> Future[Result]:
        """Run `work` on a thread, and wait a moment for it.

        If it takes longer, the loop goes on, and the workspace gets a pass when it is over.
        """
        future: Future[Result] = Future()

        def run() -> None:
            try:
                future.set_result(work())
            except Exception as error:
                future.set_exception(error)

        _beside_the_loop(run)
        if not wait([future], _A_MOMENT).done:
            future.add_done_callback(lambda _: self.call_soon(lambda: self.ask_for_pass(workspace)))
        return future

    def next_in_line(self) -> Iterator[str]:
        """Yield the workspaces that were turned away, for as long as there is room."""
        for job in list(self._turned_away):
            if self._has_room(job[0]):
                del self._turned_away[job]
                yield job[1]

    def _has_room(self, name: str) -> bool:
        kind = name.partition(" ")[0]
        return sum(other.partition(" ")[0] == kind for other, _ in self._running) < _AT_ONCE[kind]


def _beside_the_loop(run: Callable[[], None]) -> None:
    try:
        threading.Thread(target=run, daemon=True).start()
    except RuntimeError:  # This user may have no more threads.
        run()
