"""A hand-off: the sender's record and the receiver's task share one id.

Each side sends the other a copy of its own, as often as need be. What is known already is ignored.
"""

from __future__ import annotations

from datetime import datetime

from agent_todo_daemon.core import lifecycle
from agent_todo_daemon.core.deliveries import OFFERED, hand_off_state, owes_delivery
from agent_todo_daemon.core.drafts import dependency_ids, refuse_endless_waits
from agent_todo_daemon.core.policy import Policy
from agent_todo_daemon.core.queue import Queue
from agent_todo_daemon.core.report import topic_to_post_in
from agent_todo_daemon.core.selection import dead_end, held_by
from agent_todo_daemon.core.task import (
    BLOCKED,
    CANCELLED,
    DESCRIPTION,
    DONE,
    Task,
    copied,
    new_task,
    time_text,
)
from agent_todo_daemon.language import Phrase

_OFFERED_FIELDS = (
    *DESCRIPTION,
    "id",
    "created_at",
    "parent_id",
    "not_before",
    "background",
    "promise",
)
_MIRRORED_FIELDS = ("title", "next_action", "success_criteria", "priority", "tags", "attempts")
_REPORTED_FIELDS = (
    *_MIRRORED_FIELDS,
    "id",
    "status",
    "revision",
    "history",
    "result",
    "blocked_reason",
    "deadline",
)


def is_host_name(text: str) -> bool:
    """A machine's name is part of a NATS subject, where a dot or a star would mean more."""
    return 0 < len(text) < 64 and not text.strip("abcdefghijklmnopqrstuvwxyz0123456789_-")


def hand_off(queue: Queue, record: Task, theirs: Queue, now: datetime) -> Task:
    """Add a drafted record to the sender's queue. The ids in it may be from either queue."""
    if existing := queue.with_key(record.key):
        return existing
    there = [name for name in record.depends_on if theirs.lookup(name)]
    record.depends_on_there = dependency_ids(theirs, there)
    record.depends_on = dependency_ids(queue, [n for n in record.depends_on if n not in there])
    if record.parent_id:
        record.parent_id = (theirs.lookup(record.parent_id) or queue.find(record.parent_id)).id
    lifecycle.delegate(queue, record, now)
    if record.parent_id:
        refuse_endless_waits(queue, record)
    return record


def is_held_back(queue: Queue, record: Task, now: datetime) -> Phrase | None:
    """Say which of the sender's own tasks must be done before the receiver hears of this one."""
    return held_by(queue, record, now) if record.is_delegated and not record.delivered else None


def owed_deliveries(queue: Queue, now: datetime) -> list[Task]:
    return [t for t in queue.tasks if owes_delivery(t) and not is_held_back(queue, t, now)]


def offer_of(queue: Queue, record: Task) -> Task:
    """Return what the receiver is sent: the work, with the results that it waited for here."""
    offer = new_task(**copied(record, _OFFERED_FIELDS), depends_on=list(record.depends_on_there))
    offer.revision = record.delegated_revision
    if hand_off_state(record) != OFFERED:
        offer.status, offer.result = CANCELLED, record.result
    earlier = filter(None, map(queue.lookup, record.depends_on))
    if results := [f"{task.title}: {task.result}" for task in earlier if task.result]:
        offer.background = "\n".join(filter(None, [offer.background, *results]))
    return offer


def report_of(task: Task) -> Task:
    """Return the part of the receiver's task that `take_report` reads."""
    return Task(copied(task, _REPORTED_FIELDS))


def take_offer(queue: Queue, offer: Task, sender: str, now: datetime) -> Task:
    """At the receiver. A withdrawal is kept even if it comes first, to turn the offer away."""
    task = queue.lookup(offer.id)
    if task is None:
        task = new_task(**copied(offer, (*_OFFERED_FIELDS, "depends_on", "revision")))
        task.delegated_by = sender
        queue.record(task, "received", now)
        task.delivered = hand_off_state(task)
    if offer.status == CANCELLED and task.delegated_by == sender and not task.is_finished:
        lifecycle.cancel(queue, task, offer.result, now)
    return task


def take_report(queue: Queue, theirs: Task, receiver: str, policy: Policy, now: datetime) -> None:
    """At the sender: bring the record up to date with the receiver's task."""
    record = queue.lookup(theirs.id)
    if record is None or not receiver or record.delegated_to != receiver:
        return
    if record.is_finished:
        if theirs.status == DONE:  # It crossed with the withdrawal.
            lifecycle.keep_late_note(queue, record, theirs.result, now)
        return
    unseen = theirs.revision - record.delegated_revision
    has_moved = theirs.status != record.delegated_status
    if not theirs.is_finished and (unseen < 0 or (unseen == 0 and not has_moved)):
        return
    news = [
        (str(entry.get("event")), str(entry.get("note", "")))
        for entry in (theirs.history[-unseen:] if unseen > 0 else ())
    ]
    if has_moved and theirs.status == BLOCKED and all(event != "blocked" for event, _ in news):
        news.append(("blocked", theirs.blocked_reason))  # 1.2.1 keeps no history.
    vars(record).update(copied(theirs, _MIRRORED_FIELDS))
    if not record.repeat:  # A series counts its next deadline from this one.
        record.deadline = theirs.deadline
    record.delegated_status, record.delegated_revision = theirs.status, theirs.revision
    record.delivered = OFFERED
    record.result = theirs.blocked_reason if theirs.status == BLOCKED else ""
    queue.changed = True
    for event, note in news:
        if event not in ("done", "cancelled"):
            queue.record(record, f"{receiver}: {event}", now, note)
        if event == "blocked":
            _follow_up(queue, record, BLOCKED, note, policy, now)
    if theirs.is_finished:
        _close(queue, record, theirs.status, theirs.result, policy, now)


def offer_again(queue: Queue, record: Task, now: datetime) -> None:
    """The receiver's queue was deleted or replaced, and the task went with it."""
    record.clear("delivered", "delegated_status")
    queue.record(record, "missing at the receiver", now)


def drop_if_never_due(queue: Queue, record: Task, policy: Policy, now: datetime) -> None:
    """Cancel a record that waits, unsent, for a task that will never be done."""
    if record.delivered:
        return
    if reason := next(filter(None, (dead_end(queue, name) for name in record.depends_on)), None):
        _close(queue, record, CANCELLED, reason.render(policy.language), policy, now)


def _close(
    queue: Queue, record: Task, status: str, result: str, policy: Policy, now: datetime
) -> None:
    if status == DONE:
        if topic_to_post_in(queue, record, policy):
            record.post_owed = True
        lifecycle.record_result(queue, record, result, now)
    else:
        lifecycle.cancel(queue, record, result, now)
    if status != DONE or not _is_awaited(queue, record):
        _follow_up(queue, record, status, result, policy, now)


def _is_awaited(queue: Queue, record: Task) -> bool:
    """Tell whether an open task will have the result in a brief that is yet to be read."""
    return any(
        record.id in task.depends_on or task.id == record.parent_id
        for task in queue.tasks
        if not task.is_finished and not task.is_started
    )


def _follow_up(
    queue: Queue, record: Task, status: str, text: str, policy: Policy, now: datetime
) -> None:
    if not record.follow_up:
        return
    values = {"agent": record.delegated_to, "title": record.title, "id": record.short_id}
    if status == DONE:
        title = Phrase("{agent} finished: {title}", **values)
        action = Phrase("Read the result of task {id} below, and act on it if need be.", **values)
    elif status == BLOCKED:
        title = Phrase("{agent} is blocked: {title}", **values)
        action = Phrase(
            "Read the reason below. `why {id}` says how to free that task. Supply what is "
            "missing and do so, or cancel it, or tell your owner.",
            **values,
        )
    else:
        title = Phrase("Cancelled for {agent}: {title}", **values)
        action = Phrase(
            "Read why task {id} was cancelled, and decide what to do instead.", **values
        )
    task = new_task(
        title=title.render(policy.language),
        task_type="follow-up",
        source=f"task:{record.id}",
        next_action=action.render(policy.language),
        background=text,
        owner_agent_id=record.created_by_agent_id,
        created_by_agent_id=record.delegated_to,
        priority=record.priority,
        created_at=time_text(now),
    )
    queue.record(task, "added", now)
