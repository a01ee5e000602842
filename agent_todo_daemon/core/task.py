"""A task, as `tasks.json` stores it."""

from __future__ import annotations

import os
from datetime import datetime

TYPE_CHECKING = False  # Importing `typing` would slow every command down.
if TYPE_CHECKING:
    from collections.abc import Sequence
    from typing import Any

PENDING = "pending"
RUNNING = "running"
BLOCKED = "blocked"
DONE = "done"
CANCELLED = "cancelled"
# Never add one: agent-todo 1.2.1 runs any status that it does not know.
STATUSES = (PENDING, RUNNING, BLOCKED, DONE, CANCELLED)

PRIORITIES = ("low", "normal", "high", "urgent")
SHORT_ID_LENGTH = 8


class Task:
    """A typed view of one stored object, so that fields which we do not know survive.

    A field that the object lacks reads as its default below. The type of that default is also
    the type that the stored value must have.
    """

    id: str = ""
    title: str = ""
    status: str = PENDING
    task_type: str = ""
    source: str = ""
    next_action: str = ""
    success_criteria: str = ""
    result: str = ""
    deadline: str = ""
    owner_agent_id: str = ""
    created_by_agent_id: str = ""
    claimed_at: str = ""
    last_attempt_at: str = ""
    blocked_reason: str = ""
    parent_id: str = ""
    depends_on: Sequence[str] = ()
    created_at: str = ""
    updated_at: str = ""
    completed_at: str = ""
    tags: Sequence[str] = ()

    # The fields from here on are not in agent-todo 1.2.1.
    priority: str = "normal"
    started_at: str = ""
    history: Sequence[dict[str, str]] = ()

    def __init__(self, fields: dict[str, Any]) -> None:
        self.__dict__ = fields

    @property
    def short_id(self) -> str:
        return self.id[:SHORT_ID_LENGTH]

    @property
    def is_finished(self) -> bool:
        return self.status in (DONE, CANCELLED)

    @property
    def is_started(self) -> bool:
        return self.status == RUNNING and bool(self.started_at)

    @property
    def is_only_claimed(self) -> bool:
        return self.status == RUNNING and not self.started_at


DEFAULTS: dict[str, Any] = {name: getattr(Task, name) for name in Task.__annotations__}
_NAMES = list(DEFAULTS)
FIELDS_OF_1_2_1 = _NAMES[: _NAMES.index("priority")]


def all_fields(task: Task) -> dict[str, Any]:
    """Return the task as JSON data, with every field that we know present."""
    fields = DEFAULTS | vars(task)
    return {name: list(v) if isinstance(v, tuple) else v for name, v in fields.items()}


def new_id() -> str:
    """Return a UUID4. The `uuid` module takes longer to import than a command takes to run."""
    digits = os.urandom(16).hex()
    variant = "89ab"[int(digits[16], 16) % 4]
    return f"{digits[:8]}-{digits[8:12]}-4{digits[13:16]}-{variant}{digits[17:20]}-{digits[20:]}"


def time_text(moment: datetime) -> str:
    return moment.isoformat(timespec="seconds")


def epoch_seconds(stored: str, otherwise: float = 0.0) -> float:
    """Read a stored time. 1.2.1 kept any text that it could not understand as a deadline."""
    try:
        return datetime.fromisoformat(stored).timestamp() if stored else otherwise
    except (ValueError, OverflowError):
        return otherwise
