"""A task and its runs, as `tasks.json` stores them."""

from __future__ import annotations

import os
from enum import StrEnum

from agent_todo_daemon.core.fields import Count, ExactTime, Flag, Objects, Record, Text, Texts, Time

TYPE_CHECKING = False  # Importing `typing` would slow every command down.
if TYPE_CHECKING:
    from datetime import datetime
    from typing import Any


class Status(StrEnum):
    """A task's stored status.

    Never add one: agent-todo 1.2.1 runs any status that it does not know.
    """

    PENDING = "pending"
    RUNNING = "running"
    BLOCKED = "blocked"
    DONE = "done"
    CANCELLED = "cancelled"


STATUSES = tuple(map(str, Status))
DELEGATED = "delegated"  # Only ever shown. It is stored as blocked.
PRIORITIES = ("low", "normal", "high", "urgent")
NORMAL = "normal"
FOLLOW_UP = "follow-up"  # A `task_type`.
BY_CHAIN, BY_PERSON = "chain", "person"  # What a task can be `held_by`.
FOR_ATTEMPTS, FOR_OTHER = "attempts", "other"  # What a task can be `blocked_for`.
_SHORT_ID_LENGTH = 8
_CHAT_ID_LENGTH = 16
_FINISHED = (Status.DONE.value, Status.CANCELLED.value)

# The copies of a task that a field can travel to.
STEPS = "steps"  # A plan's steps.
SERIES = "series"  # The next occurrence.
OFFER = "offer"  # The receiver's task in a hand-off.
REPORT = "report"  # What the receiver tells the sender.
MIRROR = "mirror"  # The part of a report that the sender's record takes over as it is.
_WORK = f"{STEPS} {SERIES} {OFFER}"
_SHARED = f"{_WORK} {REPORT} {MIRROR}"


class Run(Record):
    """One turn that the daemon started for a task. It is open until it has an `outcome`."""

    __slots__ = ()

    id = Text()
    agent_id = Text()
    runtime = Text()
    session = Text()
    attempt = Count()  # The task's `attempt_serial`.
    is_nudge = Flag(at="nudge")  # It only asks for the verdict that the run before it left out.
    asked_at = ExactTime()
    started_at = ExactTime()
    released_at = ExactTime()  # When something other than this run's end took the task from it.
    released_by = Text()  # The event that did.
    ended_at = ExactTime()
    outcome = Text()
    tokens = Count(-1)  # Negative if the runtime reports none.
    last_words = Text()


class Task(Record):
    """One piece of work. Setting a field marks the task's queue as changed."""

    __slots__ = ()
    packed = b""  # See `core.backlog`.

    # agent-todo 1.2.1 expects all of these in every task.
    id = Text(travels=f"{OFFER} {REPORT}", always=True)
    title = Text(travels=_SHARED, always=True)
    status = Text(Status.PENDING, travels=REPORT, always=True)  # A `Status`, or a stranger's word.
    task_type = Text(travels=_WORK, always=True)
    source = Text(travels=_WORK, always=True)
    next_action = Text(travels=_SHARED, always=True)
    success_criteria = Text(travels=_SHARED, always=True)
    result = Text(travels=REPORT, always=True)
    deadline = Time(travels=f"{_WORK} {REPORT}", always=True)
    owner_agent_id = Text(travels=_WORK, always=True)
    created_by_agent_id = Text(travels=_WORK, always=True)
    claimed_at = Time(always=True)
    last_attempt_at = Time(always=True)
    blocked_reason = Text(travels=REPORT, always=True)
    parent_id = Text(travels=OFFER, always=True)
    depends_on = Texts(always=True)
    created_at = Time(travels=f"{STEPS} {OFFER}", always=True)
    updated_at = Time(always=True)
    completed_at = Time(always=True)
    tags = Texts(travels=_SHARED, always=True)

    priority = Text(NORMAL, travels=_SHARED)
    started_at = ExactTime()
    history = Objects(travels=REPORT)
    revision = Count(travels=REPORT)  # How many entries the history has ever had.
    key = Text()
    background = Text(travels=OFFER)  # Quoted in the brief.
    promise = Text(travels=f"{SERIES} {OFFER}")  # The sentence that `capture` made it from.

    not_before = Time(travels=OFFER)
    retry_at = Time()  # What a failed attempt set `not_before` to.
    attempts = Count(travels=f"{REPORT} {MIRROR}")
    max_attempts = Count(travels=_WORK)  # Zero here and below leaves it to the settings.
    lease_seconds = Count(travels=_WORK)
    lease_began_at = ExactTime()
    heard_at = ExactTime()  # When the agent last started, reported on or ended this task.
    told_to_go_on = Flag()  # More work was ready then, and the agent was told so.
    passed_over_at = ExactTime()  # It stayed claimed for a whole lease, and was not started.
    starts = Count(at="attempt.starts")  # Unlike `attempts`, this never goes down.
    lapsed_start = ExactTime(at="attempt.lapsed")  # The start of the last attempt that timed out.
    given_back = Count(at="attempt.given_back")  # Attempts that an outage cut off in mid-work.
    awaits_verdict = Flag(at="attempt.awaits_verdict")
    first_reply = Text(at="attempt.reply")  # The reply that had none.
    blocked_for = Text(at="attempt.blocked_for", travels=REPORT)
    checks = Texts(at="done_when.checks", travels=f"{SERIES} {OFFER}")
    run_records = Objects(at="runs")

    repeat = Text(travels=SERIES)
    repeat_steps = Texts(travels=SERIES)
    series_id = Text(travels=SERIES)
    scheduled_for = Time(travels=SERIES)
    missed = Count()
    next_id = Text()
    deadline_rule = Text(at="series.deadline", travels=SERIES)  # Read anew from each run's time.

    wait_since = ExactTime(at="wait.since")  # Set for as long as the task waits.
    wait_until = Time(at="wait.until")
    wait_task = Text(at="wait.task")
    wait_file = Text(at="wait.file")
    wait_pid = Count(at="wait.pid")
    wait_process = Text(at="wait.process")  # Tells that process from a later one with its pid.
    wait_check = Text(at="wait.check")
    waits = Count(at="wait.count")  # Since a person last freed the task.
    first_wait_at = Time(at="wait.first")

    delegated_by = Text()
    delegated_to = Text(travels=SERIES)
    delegated_status = Text()
    delegated_revision = Count()
    depends_on_there = Texts()
    follow_up = Flag(True, travels=SERIES)
    delivered = Text()  # The last state of a hand-off that the other side is known to have.
    relayed = Flag(travels=SERIES)  # The other side is on another machine, named agent@host.
    relayed_in = Text()  # The broker's stream that took it. If that is lost, it is sent again.
    offered_at = ExactTime(at="handoff.offered_at")  # When the broker last took its offer.
    offer_repeats = Count(at="handoff.repeats")  # Since the last offer that had news.
    is_ended_there = Flag(at="handoff.ended_there")  # The receiver has answered the withdrawal.
    peer_workspace = Text(at="handoff.workspace", travels=SERIES)  # Finds a renamed agent.
    is_stranded = Flag(at="handoff.stranded")  # The receiver is gone.
    is_moved = Flag(at="handoff.moved")  # The receiver gets its history too.
    moved_to = Text(at="handoff.moved_to", travels=REPORT)  # The receiver passed it on.
    reports_to = Text(at="handoff.reports_to", travels=SERIES)  # A sender that shares the queue.
    reported = Text(at="handoff.reported")  # The status that this sender was last told of.

    chat = Text(at="origin.chat", travels=_WORK)  # A reference into the daemon's state.
    request = Text(at="origin.request", travels=_WORK)  # What an agent made this task for.
    chain = Texts(at="origin.chain", travels=_SHARED)  # See `core.chains`.
    is_uncounted = Flag(at="origin.uncounted", travels=OFFER)
    held_by = Text(at="origin.held_by", travels=f"{OFFER} {REPORT}")

    alerts_owed = Texts()
    alerted_deadline = Time()
    post_owed = Flag()  # Its result has yet to be posted to the forum.
    notices_owed = Texts(at="notices.owed")  # What the chat or topic that asked has yet to hear.
    is_stall_told = Flag(at="notices.stall_told")

    @classmethod
    def new(cls, now: datetime | None = None) -> Task:
        """Return a task with a new id, and with every field that 1.2.1 expects."""
        task = cls({name: _json(DEFAULTS[name]) for name in FIELDS_OF_1_2_1})
        task.id, task.created_at = new_id(), now
        return task

    def take_for(self, copy: str, other: Task) -> Task:
        """Take the fields that travel to this kind of copy, and return this task."""
        self.take(other, *(name for name, field in self.FIELDS.items() if copy in field.travels))
        return self

    @property
    def short_id(self) -> str:
        return short_id(self.id)

    @property
    def chat_id(self) -> str:
        """The rest of `chat` names a turn in that chat."""
        return self.chat[:_CHAT_ID_LENGTH]

    @property
    def is_finished(self) -> bool:
        return self._stored.get("status") in _FINISHED

    @property
    def is_started(self) -> bool:
        return bool(self._stored.get("started_at")) and self.status == Status.RUNNING

    @property
    def is_only_claimed(self) -> bool:
        return self.status == Status.RUNNING and not self.is_started

    @property
    def is_delegated(self) -> bool:
        """Tell whether this is the sender's record of work that is open with another agent."""
        return bool(self._stored.get("delegated_to")) and not self.is_finished

    @property
    def shown_status(self) -> str:
        return DELEGATED if self.is_delegated and not self.is_stranded else self.status

    @property
    def is_out_of_attempts(self) -> bool:
        if self.status != Status.BLOCKED or not self.attempts:
            return False
        if self.blocked_for:
            return self.blocked_for == FOR_ATTEMPTS
        reason = self.blocked_reason  # Up to 0.2.0 nothing was stored but these words.
        return reason.startswith("out of attempts after ") or "次尝试已用完；" in reason[:20]

    @property
    def may_drop(self) -> bool:
        """Tell whether the task is only our guess at what the agent should do."""
        return bool(self.promise) or self.task_type in (FOLLOW_UP, "forum")

    @property
    def attempt_serial(self) -> int:
        """The number of the attempt that is under way, or else of the next. It is never reused."""
        return self.starts + (not self.is_started)

    @property
    def runs(self) -> list[Run]:
        return [Run(stored, self.on_change) for stored in self.run_records if type(stored) is dict]

    @property
    def open_run(self) -> Run | None:
        if "runs" not in self._stored:  # Every task is asked, and few have runs.
            return None
        return next((run for run in self.runs[-1:] if run.id and not run.outcome), None)


DEFAULTS: dict[str, Any] = {
    name: field.default
    for name, field in Task.FIELDS.items()
    if not field.within and field.key == name
}
FIELDS_OF_1_2_1 = [name for name, field in Task.FIELDS.items() if field.always]


def all_fields(task: Task) -> dict[str, Any]:
    """Return the task as JSON data, with every field of the top level present."""
    fields = DEFAULTS | dict(task.stored)
    return {name: list(v) if type(v) is tuple else v for name, v in fields.items()}


def short_id(task_id: str) -> str:
    return task_id[:_SHORT_ID_LENGTH]


def new_id() -> str:
    """Return a UUID4. The `uuid` module takes longer to import than a command takes to run."""
    digits = os.urandom(16).hex()
    variant = "89ab"[int(digits[16], 16) % 4]
    return f"{digits[:8]}-{digits[8:12]}-4{digits[13:16]}-{variant}{digits[17:20]}-{digits[20:]}"


def _json(default: object) -> object:
    return [] if default == () else str(default)
