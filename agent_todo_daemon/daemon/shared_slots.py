"""`max_runs` for `--once`, of which several may overlap."""

from __future__ import annotations

from collections.abc import Callable

from agent_todo_daemon.agents.instance import HeldLock
from agent_todo_daemon.daemon.slots import RunSlots
from agent_todo_daemon.errors import AgentTodoError, Busy
from agent_todo_daemon.paths import make_folder, state_file, state_folder
from agent_todo_daemon.workspace.files import Files


class SharedSlots(RunSlots):
    """Slots that are also locks on files, so that the runs of other processes count.

    Nothing tells when another process gives one back, so call `open` again now and then.
    """

    def __init__(self, limit: int, on_turn: Callable[[str], None], settings: str) -> None:
        super().__init__(limit, lambda workspace: self._call_if_free(workspace, on_turn))
        self._settings = settings
        self._locks: dict[str, HeldLock] = {}

    def take(self, workspace: str) -> bool:
        return self._lock(workspace) and super().take(workspace)

    def occupy(self, workspace: str) -> None:
        self._lock(workspace)
        super().occupy(workspace)

    def leave(self, workspace: str, urgency: float | None = None) -> None:
        self._unlock(workspace)
        super().leave(workspace, urgency)

    def _call_if_free(self, workspace: str, on_turn: Callable[[str], None]) -> None:
        """The slot is kept for the pass that is asked for, which takes it or leaves it."""
        if self._lock(workspace):
            on_turn(workspace)

    def _lock(self, workspace: str) -> bool:
        if workspace in self._locks:
            return True
        for number in range(self.limit):
            lock = HeldLock(Files(state_folder()), state_file(self._settings, f"slot{number}"))
            try:
                make_folder(state_folder())
                lock.take()
            except Busy:
                continue
            except AgentTodoError:  # With no state folder, the count in this process still holds.
                return True
            self._locks[workspace] = lock
            return True
        return False

    def _unlock(self, workspace: str) -> None:
        if lock := self._locks.pop(workspace, None):
            lock.release()
