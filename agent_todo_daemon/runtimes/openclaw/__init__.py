"""Runs as turns of OpenClaw's agents, started and watched through its gateway."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from concurrent.futures import Future, wait
from typing import Any

from agent_todo_daemon import async_thread
from agent_todo_daemon.agents.discovery import LoadedConfig
from agent_todo_daemon.crashes import as_known
from agent_todo_daemon.openclaw.config import Config
from agent_todo_daemon.openclaw.gateway.client import Gateway, Installation
from agent_todo_daemon.openclaw.gateway.errors import Rejected
from agent_todo_daemon.runtimes.base import Report, Run, RunRequest
from agent_todo_daemon.runtimes.openclaw.run import OpenClawRun
from agent_todo_daemon.runtimes.openclaw.sessions import is_ours, main_session, task_session

_CLOSING_LIMIT = 5


class OpenClawRuntime:
    """Serves all of OpenClaw's agents. Its callbacks come on the asyncio thread: never block."""

    def __init__(
        self, loaded: LoadedConfig, on_connected: Callable[[], None] = lambda: None
    ) -> None:
        self.gateway = Gateway(_installation(loaded), on_connected)
        self._runs: dict[Future[None], tuple[OpenClawRun, str]] = {}
        self._deletions: set[Future[Any]] = set()

    def connect(self) -> None:
        """Begin to keep a connection to the gateway, without waiting for it."""
        self.gateway.connect()

    def follow(self, loaded: LoadedConfig) -> None:
        """Go by a config that was read again."""
        self.gateway.follow(_installation(loaded))

    def close(self) -> None:
        """Stop watching. The runs go on, and nothing more is reported of them."""
        runs = self._runs.copy()
        for run, _ in runs.values():
            run.abandon()
        for deletion in self._deletions.copy():
            deletion.cancel()
        self.gateway.close()
        wait(runs, _CLOSING_LIMIT)

    def start(self, request: RunRequest, report: Report) -> Run:
        return self._watch(request, report, is_new=True)

    def reattach(self, request: RunRequest, report: Report) -> Run:
        return self._watch(request, report, is_new=False)

    def check(self) -> None:
        self.gateway.call("health", {}).result()

    def session_for(self, agent_id: str, task_id: str, mode: str) -> str:
        """Name the task's own session, or with the mode "main" the agent's main one."""
        if mode == "main":
            return main_session(self.gateway.installation.config, agent_id)
        return task_session(agent_id, task_id)

    def forget(self, sessions: Iterable[str], done: Callable[[list[str]], None]) -> None:
        """Delete those of the sessions that we made and no run uses. `done` gets those gone."""
        deletion = async_thread.submit(self._delete(list(sessions), done))
        self._deletions.add(deletion)
        deletion.add_done_callback(self._deletions.discard)

    def _watch(self, request: RunRequest, report: Report, is_new: bool) -> Run:
        run = OpenClawRun(self.gateway, request, report)
        watching = async_thread.submit(run.watch(is_new))
        self._runs[watching] = (run, request.session)
        watching.add_done_callback(self._runs.pop)
        self.connect()
        return run

    async def _delete(self, sessions: list[str], done: Callable[[list[str]], None]) -> None:
        gone = []
        for session in filter(is_ours, sessions):
            if any(session == busy for _, busy in self._runs.copy().values()):
                continue
            try:
                await self.gateway.request_as_admin("sessions.delete", {"key": session})
            except Rejected:
                continue
            except Exception as error:  # `done` is waited for, whatever goes wrong.
                as_known(error)
                break
            gone.append(session)
        done(gone)


def _installation(loaded: LoadedConfig) -> Installation:
    program = loaded.openclaw if loaded.has_openclaw else None
    return Installation(loaded.config or Config(), loaded.location, loaded.generation, program)
