"""A hand-off: the sender's record and the receiver's task share one id.

Each side sends the other a copy of its own, as often as need be. What is known already is ignored.
"""

from __future__ import annotations

from datetime import datetime

from agent_todo_daemon.core import deliveries, follow_ups, lifecycle, refusals, waits
from agent_todo_daemon.core.deliveries import OFFERED, hand_off_state, owes_delivery
from agent_todo_daemon.core.drafts import dependency_ids, inherit_priority, refuse_endless_waits
from agent_todo_daemon.core.policy import Policy
from agent_todo_daemon.core.queue import Queue
from agent_todo_daemon.core.selection import dead_end, held_by, open_steps, task_in_run
from agent_todo_daemon.core.task import MIRROR, OFFER, REPORT, Status, Task
from agent_todo_daemon.errors import Refused
from agent_todo_daemon.language import Phrase

COPIED = "copied"  # Marks an entry of a history that was made in another queue.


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
        plan = theirs.lookup(record.parent_id) or queue.find(record.parent_id)
        record.parent_id = plan.id
        inherit_priority(record, plan)
    lifecycle.delegate(queue, record, now)
    if record.parent_id:
        refuse_endless_waits(queue, record)
    return record


def move(queue: Queue, task: Task, receiver: str, policy: Policy, now: datetime) -> None:
    """Give an open task to the agent of another queue.

    A task of our own becomes the record of a hand-off, so what depends on it goes on waiting. One
    that was handed to us goes back to its sender, who hands it on.
    """
    refusals.unless_open_here(task)
    is_needed = any(task.id in other.depends_on for other in queue.unfinished())
    if open_steps(queue, task) or (task.delegated_by and is_needed):
        raise Refused(
            "Task {id} cannot be moved, since it has open steps or other tasks here need it.",
            "Finish or cancel those first, or move the steps one by one.",
            id=task.short_id,
        )
    if task.wait_until and waits.is_for_time(task):  # Other waits are for things here.
        task.not_before = task.wait_until
    if task.delegated_by:
        lifecycle.pass_on(queue, task, receiver, policy, now)
    else:
        _point_at(queue, task, receiver, now)
        task.follow_up = False


def reassign(queue: Queue, task: Task, owner: str, now: datetime) -> None:
    """Give a task and its open steps to another agent that shares the queue."""
    former, family = task.owner_agent_id, [task]
    for member in family:
        family += [s for s in open_steps(queue, member) if s not in family]
        if member.owner_agent_id != former or member.is_delegated:
            continue
        member.owner_agent_id = owner
        if member.status == Status.RUNNING:
            lifecycle.give_back(queue, member, "moved", "", now)
        else:
            queue.record(member, "moved", now)


def is_held_back(queue: Queue, record: Task, now: datetime) -> Phrase | None:
    """Say what must end in this queue before the other side hears of this task."""
    is_unsent = record.is_delegated and not record.delivered
    if (is_unsent or record.moved_to) and record.open_run and task_in_run(queue, now) is record:
        return Phrase("its last run here is being stopped")
    return held_by(queue, record, now) if is_unsent else None


def owed_deliveries(queue: Queue, now: datetime) -> list[Task]:
    return [t for t in queue.active() if owes_delivery(t) and not is_held_back(queue, t, now)]


def offer_of(queue: Queue, record: Task) -> Task:
    """Return what the receiver is sent: the work, with the results that it waited for here."""
    offer = Task.new().take_for(OFFER, record)
    offer.depends_on, offer.revision = record.depends_on_there, record.delegated_revision
    if record.is_moved:
        offer.history = [entry | {COPIED: True} for entry in record.history]
        offer.starts = record.starts
    if hand_off_state(record) != OFFERED:
        offer.status, offer.result = Status.CANCELLED, record.result
    earlier = filter(None, map(queue.lookup, record.depends_on))
    if results := [f"{task.title}: {task.result}" for task in earlier if task.result]:
        offer.background = "\n".join(filter(None, [offer.background, *results]))
    return offer


def report_of(task: Task) -> Task:
    """Return the part of the receiver's task that `take_report` reads."""
    return Task({"status": task.status}).take_for(REPORT, task)


def take_offer(queue: Queue, offer: Task, sender: str, policy: Policy, now: datetime) -> Task:
    """At the receiver. A withdrawal is kept even if it comes first, to turn the offer away."""
    task = queue.lookup(offer.id)
    if task is None:
        task = Task.new().take_for(OFFER, offer)
        task.take(offer, "depends_on", "revision", "history", "starts")
        task.delegated_by = sender
        queue.record(task, "received", now)
        task.delivered = hand_off_state(task)
    elif task.moved_to and not offer.is_finished and offer.revision >= task.revision:
        _take_again(queue, task, offer, now)
    if offer.is_finished and task.delegated_by == sender and not task.is_finished:
        lifecycle.cancel(queue, task, offer.result, policy, now)
    return task


def take_report(queue: Queue, theirs: Task, receiver: str, policy: Policy, now: datetime) -> None:
    """At the sender: bring the record up to date with the receiver's task."""
    record = queue.lookup(theirs.id)
    if record is None or not receiver or record.delegated_to != receiver:
        return
    unseen = theirs.revision - record.delegated_revision
    news = [
        (str(entry.get("event")), str(entry.get("note", "")))
        for entry in (theirs.history[-unseen:] if unseen > 0 else ())
    ]
    if record.is_finished and any(event == "reopened" for event, _ in news):
        lifecycle.delegate(queue, record, now)
        record.repeat = "" if record.next_id else record.repeat
    elif record.is_finished:
        if theirs.status == Status.DONE:  # It crossed with the withdrawal.
            lifecycle.keep_late_note(queue, record, theirs.result, now)
        return
    has_moved = theirs.status != record.delegated_status or record.is_stranded
    if not theirs.is_finished and (unseen < 0 or (unseen == 0 and not has_moved)):
        return
    if record.is_stranded:
        lifecycle.delegate(queue, record, now, "found again")
    is_blocked = theirs.status == Status.BLOCKED
    is_newly_blocked = is_blocked and (has_moved or any(event == "blocked" for event, _ in news))
    _mirror(record, theirs)
    for event, note in news:
        if event not in ("done", "cancelled"):
            queue.record(record, f"{receiver}: {event}", now, note)
    if theirs.moved_to and theirs.status == Status.CANCELLED:
        record.take(theirs, "not_before")
        _point_at(queue, record, theirs.moved_to, now)
    elif theirs.is_finished:
        _close(queue, record, theirs.status, theirs.result, policy, now)
    elif is_newly_blocked and not theirs.held_by:  # A hold is for a person to end.
        follow_ups.tell_sender(queue, record, Status.BLOCKED, theirs.blocked_reason, policy, now)
    if not is_blocked and not record.is_finished:
        follow_ups.withdraw(queue, record, policy, now)


def take_back(queue: Queue, record: Task, owner: str, now: datetime) -> None:
    """Turn the record of a task that was moved to this very queue into the task itself."""
    # `delegated_revision` stays. It shows an agent that had the task that a later offer is new.
    record.reset("delegated_to", "follow_up", "is_moved", "peer_workspace")
    record.owner_agent_id, record.depends_on_there = owner, []
    held_by = record.held_by
    lifecycle.release(queue, record, now, "received")
    record.held_by = held_by


def offer_again(queue: Queue, record: Task, policy: Policy, now: datetime) -> None:
    """The receiver's queue was deleted or replaced, and the task went with it."""
    record.reset("delivered", "delegated_status")
    follow_ups.withdraw(queue, record, policy, now)
    lifecycle.delegate(queue, record, now, "missing at the receiver")


def strand(queue: Queue, record: Task, cause: Phrase, policy: Policy, now: datetime) -> None:
    """Block a record whose receiver is gone. It goes on by itself if the receiver returns."""
    if not record.is_stranded:
        reason = cause.render(policy.language)
        deliveries.owe_alert(record, deliveries.BLOCKED_ALERT, policy)
        lifecycle.mark_blocked(queue, record, reason, policy, now)
        deliveries.owe_notice(record, deliveries.BLOCKED_ALERT, policy)
        record.is_stranded = True
        follow_ups.tell_sender(queue, record, Status.BLOCKED, reason, policy, now)


def redirect(queue: Queue, record: Task, receiver: str, policy: Policy, now: datetime) -> None:
    """Hand a task that no receiver has, or will finish, to another one."""
    follow_ups.withdraw(queue, record, policy, now)
    _point_at(queue, record, receiver, now)


def drop_if_never_due(queue: Queue, record: Task, policy: Policy, now: datetime) -> None:
    """Cancel a record that waits, unsent, for a task that will never be done."""
    if record.delivered:
        return
    if reason := next(filter(None, (dead_end(queue, name) for name in record.depends_on)), None):
        _close(queue, record, Status.CANCELLED, reason.render(policy.language), policy, now)


def _take_again(queue: Queue, task: Task, offer: Task, now: datetime) -> None:
    """The task was moved away from here, and has been moved back."""
    ours = f"{task.owner_agent_id}: "
    events = enumerate(str(entry.get("event")) for entry in offer.history)
    left = max((number + 1 for number, event in events if event.startswith(ours)), default=0)
    task.history = [*task.history, *offer.history[left:]]
    task.reset("moved_to", "result")
    task.take_for(MIRROR, offer).take(offer, "revision", "owner_agent_id", "not_before")
    lifecycle.reopen(queue, task, "", now, "received")
    task.held_by = offer.held_by


def _point_at(queue: Queue, record: Task, receiver: str, now: datetime) -> None:
    record.delegated_to = record.owner_agent_id = receiver
    record.reset("delivered", "delegated_status", "depends_on_there", "peer_workspace", "attempts")
    record.reset("relayed", "relayed_in", "alerts_owed")
    record.is_moved = True
    lifecycle.delegate(queue, record, now, "moved")


def _mirror(record: Task, theirs: Task) -> None:
    record.take_for(MIRROR, theirs)
    if not record.repeat:  # A series counts its next deadline from this one.
        record.take(theirs, "deadline")
    record.delegated_status, record.delegated_revision = theirs.status, theirs.revision
    record.held_by = theirs.held_by
    record.delivered = OFFERED
    record.result = theirs.blocked_reason if theirs.status == Status.BLOCKED else ""


def _close(
    queue: Queue, record: Task, status: str, result: str, policy: Policy, now: datetime
) -> None:
    if status == Status.DONE:
        lifecycle.record_result(queue, record, result, policy, now)
    else:
        lifecycle.cancel(queue, record, result, policy, now)
    if record.delivered and not record.relayed:  # The agent that had the task tells who asked.
        record.notices_owed = []
    follow_ups.tell_sender(queue, record, status, result, policy, now)
