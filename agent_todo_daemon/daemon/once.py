"""The loop of `--once`, which ends when no work is ready."""

from __future__ import annotations

import time
from collections.abc import Iterable

from agent_todo_daemon.agents.daemon_status import save_faults
from agent_todo_daemon.agents.instance import DaemonLock, running_daemon
from agent_todo_daemon.agents.registry import Origin
from agent_todo_daemon.daemon.base_loop import BaseLoop

_SWEEP_SECONDS = 0.5


class Once(BaseLoop):
    """`--once`: does the work that is ready, and holds only the workspaces that have some."""

    def __init__(self, origin: Origin, only_task: str = "", only_workspace: str = "") -> None:
        lock = DaemonLock(origin.settings)
        lock.take()  # Only to give way to a daemon. Later runs of this kind may overlap this one.
        lock.release()
        super().__init__(origin, is_once=True)
        self._busy: set[str] = set()
        if only_task:
            self._context.only_task = only_task
            served = self._reconcilers.by_workspace.items()
            self._reconcilers.by_workspace = {at: r for at, r in served if at == only_workspace}

    def run(self) -> int:
        """Return the exit status."""
        if not self._context.only_task:
            self._integrations.follow()
            self._take_calls(0)
            self._digest.send_if_due()
        self._reconcile(self._reconcilers.by_workspace)
        while not self._is_stopping:
            self._context.slots.open()  # Another `--once` may have given a slot back.
            self._reconcile(dict.fromkeys(self._what_is_due()))
            for workspace, reconciler in self._reconcilers.by_workspace.items():
                # Work may end without asking for a pass, and a hand-off may come after its turn.
                has_ended = workspace in self._busy and not (
                    reconciler.is_busy or self._background.has_jobs_for(workspace)
                )
                if has_ended or reconciler.changes.has_new_queue():
                    self._pass_in(0, workspace)
            if self._seconds_until_due() and not self._busy:
                break
            self._take_calls(min(self._seconds_until_due(), _SWEEP_SECONDS))
        if not self._context.only_task:  # That sends nothing, so it cannot know what is at fault.
            self._save_faults()
        self._shut_down()
        unsent = [line for line in self._context.outbox.faults() if not line.startswith("alert")]
        faults = [*self._context.loaded.faults, *self._integrations.faults(), *unsent]
        return 1 if faults or self._reconcilers.faults() else 0

    def _save_faults(self) -> None:
        """These outdate what the last daemon left."""
        super()._save_faults()
        if not running_daemon(settings := self._context.loaded.registry.origin.settings):
            save_faults(settings, [])

    def _reconcile(self, workspaces: Iterable[str]) -> None:
        for workspace in workspaces:
            self._due.pop(workspace, None)
            if self._is_stopping:
                return
            reconciler = self._reconcilers.by_workspace[workspace]
            result = reconciler.reconcile_and_wait()
            self._integrations.after_pass(reconciler, result)
            is_stuck = result is None and reconciler.has_news()  # A later pass finds the run again.
            if self._background.has_jobs_for(workspace) or (reconciler.is_busy and not is_stuck):
                self._busy.add(workspace)
                self._pass_in(reconciler.due - time.time(), workspace)
            else:
                self._busy.discard(workspace)
                reconciler.ownership.release()
