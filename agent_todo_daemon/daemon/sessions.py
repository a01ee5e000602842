"""Deleting the OpenClaw sessions that we made, once their tasks are long over."""

from __future__ import annotations

from datetime import datetime
from functools import partial

from agent_todo_daemon.agents.state import AgentState
from agent_todo_daemon.core.clock import DAY, HOUR, LONG_AGO, after
from agent_todo_daemon.core.queue import Queue
from agent_todo_daemon.core.runs import open_run_in
from agent_todo_daemon.core.task import Task
from agent_todo_daemon.daemon.context import Context
from agent_todo_daemon.daemon.faults import Backoff
from agent_todo_daemon.runtimes.openclaw.sessions import is_ours

KEPT = 20
# A deletion costs the gateway more than a turn, and holds up the agent's runs.
KEPT_WHILE_BUSY = 100
KEPT_FOR = 7 * DAY
_BATCH = 10


class SessionCleaner:
    """Keeps the sessions of one workspace's open tasks, and the newest few of the others."""

    def __init__(self, workspace: str, state: AgentState, context: Context) -> None:
        self._workspace = workspace
        self._state = state
        self._context = context
        self._backoff = Backoff(HOUR)
        self.is_busy = False

    def note(self, session: str, task: Task) -> None:
        if is_ours(session) and session not in self._state.sessions:
            self._state.sessions = self._state.sessions | {session: task.id}
            self._state.save()

    def clean(self, queue: Queue, now: datetime) -> None:
        if self.is_busy or self._backoff.holds_until() or self._state.wakes.failure:
            return
        ended_at = {
            session: (task.updated_at if task else None) or LONG_AGO
            for session, task_id in self._state.sessions.items()
            if not (task := queue.lookup(task_id) if queue.has(task_id) else None)
            or (task.is_finished and not task.open_run)
        }
        is_at_work = open_run_in(queue) is not None
        is_too_many = len(ended_at) >= (KEPT_WHILE_BUSY if is_at_work else KEPT) + _BATCH
        doomed = [
            session
            for session, ended in ended_at.items()
            if is_too_many or (not is_at_work and after(ended, KEPT_FOR) < now)
        ][:_BATCH]
        if doomed:
            self.is_busy = True
            call_soon = self._context.background.call_soon
            self._context.openclaw.forget(
                doomed, lambda gone: call_soon(partial(self._forget, gone, len(doomed)))
            )

    def _forget(self, gone: list[str], asked: int) -> None:
        self.is_busy = False
        (self._backoff.fail if len(gone) < asked else self._backoff.reset)()
        self._state.sessions = {
            s: task for s, task in self._state.sessions.items() if s not in gone
        }
        self._state.save()
        self._context.background.ask_for_pass(self._workspace)  # `--once` is waiting for this.
