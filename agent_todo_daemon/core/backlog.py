"""The backlog: pending tasks that only wait for their turn, and need not be read until then."""

from __future__ import annotations

import json

from agent_todo_daemon.core.task import FIELDS_OF_1_2_1, PRIORITIES, Status, Task

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

# No rule looks at a pending task that has only these. Any other field makes it active.
_PLAIN = {*FIELDS_OF_1_2_1, "priority", "history", "revision", "key", "background"}
_ID_AT = len('{"id": "')
_ONE_PRIORITY = 10**10  # In seconds: later than any time that a task is made at.


class PackedTask(Task):
    """A task of the backlog, still as its line in `tasks.json`. Using any field unpacks it."""

    __slots__ = ("packed", "packed_id", "rank")

    def __init__(self, line: bytes, rank: int) -> None:
        self.packed, self.rank = line, rank
        self.packed_id = line[_ID_AT : line.index(b'"', _ID_AT)].decode()

    def __getattr__(self, name: str) -> Any:
        if name != "_stored":
            raise AttributeError(name)
        self._stored = json.loads(self.packed.rstrip(b",\n"))
        self.packed = b""
        return self._stored


def rank_of(task: Task) -> int:
    """Return the task's place in line, lowest first, or 0 if it does not belong to the backlog."""
    if isinstance(task, PackedTask) and task.packed:
        return task.rank
    if task.status != Status.PENDING or not task.stored.keys() <= _PLAIN:
        return 0
    if task.parent_id or task.depends_on or task.text_of("deadline"):
        return 0
    if next(iter(task.stored)) != "id" or not task.id.replace("-", "").isalnum():
        return 0  # Its id could not be cut from its line.
    made = task.created_at
    if not made or made.microsecond or not 0 < made.timestamp() < _ONE_PRIORITY:
        return 0
    return PRIORITIES[::-1].index(task.priority) * _ONE_PRIORITY + int(made.timestamp())
