"""`max_runs`: which workspaces may have a run now."""

from __future__ import annotations

import math
from collections.abc import Callable

AT_ONCE = math.inf  # The urgency of a nudge, which only finishes the run before it.
# After this many more urgent runs, whoever has waited longest goes next, so none is starved.
_MOST_PASSED_OVER = 3


class RunSlots:
    """Hands the fleet's slots out, most urgent first. `on_turn` hears who should ask again.

    None is handed out until `open` is called, by when every workspace has said what it has.
    """

    def __init__(self, limit: int, on_turn: Callable[[str], None]) -> None:
        self.limit = limit
        self._on_turn = on_turn
        self._is_open = False
        self._holders: set[str] = set()
        self._line: dict[str, float] = {}  # Each workspace's urgency, in the order of arrival.
        self._passed_over = 0

    def open(self) -> None:
        self._is_open = True
        self._call_next()

    def is_waiting(self, workspace: str) -> bool:
        return workspace in self._line

    def take(self, workspace: str) -> bool:
        """Take a slot, or keep one for a further run, unless it is another's turn."""
        self._holders.discard(workspace)
        is_turn = workspace in self._next() or len(self._line) < self._free()
        if is_turn:
            self._holders.add(workspace)
        return is_turn

    def occupy(self, workspace: str) -> None:
        """Count a run that has begun, whether or not there was room for it."""
        if workspace in self._line:
            is_first = workspace == next(iter(self._line))
            self._passed_over = 0 if is_first else self._passed_over + 1
            del self._line[workspace]
        self._holders.add(workspace)
        self._call_next()

    def leave(self, workspace: str, urgency: float | None = None) -> None:
        """Give back any slot. With the urgency of a ready task, wait for one."""
        self._holders.discard(workspace)
        if urgency is None:
            self._line.pop(workspace, None)
        else:
            self._line[workspace] = urgency
        self._call_next()

    def _free(self) -> int:
        return max(self.limit - len(self._holders), 0) if self._is_open else 0

    def _next(self) -> list[str]:
        if not (free := self._free()):
            return []
        is_overdue = self._passed_over >= _MOST_PASSED_OVER
        overdue = next(iter(self._line), None) if is_overdue else None

        def rank(workspace: str) -> tuple[bool, bool, float]:
            urgency = self._line[workspace]
            return urgency != AT_ONCE, workspace != overdue, -urgency

        # One that is taking its slot in a slow pass is among the holders already.
        return sorted((each for each in self._line if each not in self._holders), key=rank)[:free]

    def _call_next(self) -> None:
        for workspace in self._next():
            self._on_turn(workspace)
