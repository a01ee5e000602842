"""`max_runs`: which workspaces may have a run now."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

# Being passed over this often is worth one step of priority, so that no agent is starved.
_TURNS_PER_PRIORITY = 2


@dataclass
class _Waiter:
    """A workspace with a task that is ready for a run."""

    priority: int
    passed_over: int = 0


class RunSlots:
    """Hands the fleet's slots out, most urgent first. `on_turn` hears who should ask again.

    None is handed out until `open` is called, by when every workspace has said what it has.
    """

    def __init__(self, limit: int, on_turn: Callable[[str], None]) -> None:
        self.limit = limit
        self._on_turn = on_turn
        self._is_open = False
        self._holders: set[str] = set()
        self._waiters: dict[str, _Waiter] = {}

    def open(self) -> None:
        self._is_open = True
        self._call_next()

    def is_waiting(self, workspace: str) -> bool:
        return workspace in self._waiters

    def take(self, workspace: str) -> bool:
        """Take a slot, or keep one for a further run, unless it is another's turn."""
        self._holders.discard(workspace)
        is_turn = workspace in self._next() or len(self._waiters) < self._free()
        if is_turn:
            self._holders.add(workspace)
        return is_turn

    def occupy(self, workspace: str) -> None:
        """Count a run that has begun, whether or not there was room for it."""
        self._holders.add(workspace)
        self._waiters.pop(workspace, None)
        for waiter in self._waiters.values():
            waiter.passed_over += 1
        self._call_next()

    def leave(self, workspace: str, wanted_for: int | None = None) -> None:
        """Give back any slot. With the priority of a ready task, wait for one."""
        self._holders.discard(workspace)
        if wanted_for is None:
            self._waiters.pop(workspace, None)
        else:
            self._waiters.setdefault(workspace, _Waiter(wanted_for)).priority = wanted_for
        self._call_next()

    def _free(self) -> int:
        return max(self.limit - len(self._holders), 0) if self._is_open else 0

    def _next(self) -> list[str]:
        def rank(workspace: str) -> int:
            waiter = self._waiters[workspace]
            return -(waiter.priority * _TURNS_PER_PRIORITY + waiter.passed_over)

        return sorted(self._waiters, key=rank)[:free] if (free := self._free()) else []

    def _call_next(self) -> None:
        for workspace in self._next():
            self._on_turn(workspace)
