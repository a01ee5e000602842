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
DELEGATED = "delegated"  # Only ever shown. It is stored as blocked.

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
    revision: int = 0  # How many entries the history has ever had.
    key: str = ""
    background: str = ""  # Quoted in the brief.
    promise: str = ""  # The sentence that `capture` made it from.
    not_before: str = ""

    retry_at: str = ""  # What a failed attempt set `not_before` to.
    attempts: int = 0
    max_attempts: int = 0  # Zero here and below leaves it to the settings.
    lease_seconds: int = 0
    lease_began_at: str = ""
    heard_at: str = ""  # When the agent last started, reported on or ended this task.
    told_to_go_on: bool = False  # More work was ready then, and the agent was told so.
    passed_over_at: str = ""  # It stayed claimed for a whole lease, and was not started.

    repeat: str = ""
    repeat_steps: Sequence[str] = ()
    series_id: str = ""
    scheduled_for: str = ""
    missed: int = 0
    next_id: str = ""

    delegated_by: str = ""
    delegated_to: str = ""
    delegated_status: str = ""
    delegated_revision: int = 0
    depends_on_there: Sequence[str] = ()
    follow_up: bool = True
    delivered: str = ""  # The last state of a hand-off that the other side is known to have.

    relayed: bool = False  # The other side is on another machine, and is named agent@host.
    relayed_in: str = ""  # The broker's stream that took it. If that is lost, it is sent again.
    alerts_owed: Sequence[str] = ()
    alerted_deadline: str = ""
    post_owed: bool = False  # Its result has yet to be posted to the forum.

    def __init__(self, fields: dict[str, Any]) -> None:
        self.__dict__ = fields

    def clear(self, *names: str) -> None:
        """Return fields that 1.2.1 does not have to their defaults."""
        for name in names:
            vars(self).pop(name, None)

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
    def is_delegated(self) -> bool:
        """Tell whether this is the sender's record of work that is open with another agent."""
        return bool(self.delegated_to) and not self.is_finished

    @property
    def shown_status(self) -> str:
        return DELEGATED if self.is_delegated else self.status

    @property
    def is_only_claimed(self) -> bool:
        return self.status == RUNNING and not self.started_at


DEFAULTS: dict[str, Any] = {name: getattr(Task, name) for name in Task.__annotations__}
_NAMES = list(DEFAULTS)
FIELDS_OF_1_2_1 = _NAMES[: _NAMES.index("priority")]
# What the work is, as opposed to how it has gone.
DESCRIPTION = (
    "title",
    "task_type",
    "source",
    "next_action",
    "success_criteria",
    "deadline",
    "owner_agent_id",
    "created_by_agent_id",
    "tags",
    "priority",
    "max_attempts",
    "lease_seconds",
)


def all_fields(task: Task) -> dict[str, Any]:
    """Return the task as JSON data, with every field that we know present."""
    fields = DEFAULTS | vars(task)
    return {name: list(v) if isinstance(v, tuple) else v for name, v in fields.items()}


def new_task(**fields: Any) -> Task:
    """Return a task with a new id, and with every field that 1.2.1 expects."""
    return Task({name: DEFAULTS[name] for name in FIELDS_OF_1_2_1} | {"id": new_id()} | fields)


def copied(task: Task, names: Sequence[str]) -> dict[str, Any]:
    """Return those of the named fields that the task has."""
    return {name: value for name, value in vars(task).items() if name in names}


def new_id() -> str:
    """Return a UUID4. The `uuid` module takes longer to import than a command takes to run."""
    digits = os.urandom(16).hex()
    variant = "89ab"[int(digits[16], 16) % 4]
    return f"{digits[:8]}-{digits[8:12]}-4{digits[13:16]}-{variant}{digits[17:20]}-{digits[20:]}"


def time_text(moment: datetime) -> str:
    return moment.isoformat(timespec="seconds")


def exact_time_text(moment: datetime) -> str:
    """For the times that a short lease is counted from, and that tell two events apart."""
    return moment.isoformat(timespec="milliseconds")


def epoch_seconds(stored: str, otherwise: float = 0.0) -> float:
    """Read a stored time. 1.2.1 kept any text that it could not understand as a deadline."""
    try:
        return datetime.fromisoformat(stored).timestamp() if stored else otherwise
    except (ValueError, OverflowError):
        return otherwise
