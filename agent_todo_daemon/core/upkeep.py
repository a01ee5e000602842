"""What happens to a queue with nobody asking: time passes, and other programs write to it."""

from __future__ import annotations

from datetime import datetime

from agent_todo_daemon.core import chains, deliveries, follow_ups, lifecycle, refusals, waits
from agent_todo_daemon.core.clock import CLOCK_SLACK, MINUTE, NEVER, after
from agent_todo_daemon.core.handoff import drop_if_never_due
from agent_todo_daemon.core.leases import lease_end
from agent_todo_daemon.core.policy import Policy
from agent_todo_daemon.core.queue import Queue
from agent_todo_daemon.core.selection import (
    dead_end,
    held_by,
    open_steps,
    place_in_line,
    ready_since,
    waits_for,
)
from agent_todo_daemon.core.series import next_occurrence
from agent_todo_daemon.core.task import STATUSES, Status, Task
from agent_todo_daemon.errors import Refused
from agent_todo_daemon.language import Phrase

STALLED_AFTER = 10 * MINUTE


def settle(queue: Queue, policy: Policy, now: datetime) -> None:
    """Make the rules hold again after any change, whether ours, 1.2.1's or an editor's."""
    expire_leases(queue, policy, now)
    for task in queue.active():  # Those that this adds are visited too.
        if not task.is_finished:
            _mend(queue, task, policy, now)
        elif task.repeat and task.status == Status.DONE and not task.next_id:
            _go_on_with_series(queue, task, policy, now)
        if "handoff" in task.stored and task.reports_to:
            follow_ups.tell_sharer(queue, task, policy, now)
    _keep_one_running(queue, now)


def expire_leases(queue: Queue, policy: Policy, now: datetime) -> None:
    for task in queue.with_status(Status.RUNNING):
        if lease_end(task, policy) > now:
            continue
        # An agent that we do not wake cannot be called silent.
        if task.is_started or (policy.is_active(now) and not queue.is_paused):
            lifecycle.expire(queue, task, policy, now)
        elif not queue.is_paused:
            task.lease_began_at = policy.next_opening(now)


def restart_claim(queue: Queue, now: datetime) -> None:
    """Give a brief a whole lease again, after a delay that was not the agent's doing."""
    for task in queue.with_status(Status.RUNNING):
        if not task.is_started and task.lease_began_at:
            task.lease_began_at = now


def skip(queue: Queue, task: Task, policy: Policy, now: datetime) -> Task | None:
    """Cancel one occurrence of a series, and return the next."""
    refusals.if_finished(task)
    if task.delegated_by:
        raise Refused(
            "Task {id} came from {agent}, whose queue decides whether it repeats.",
            "Skip it there.",
            id=task.short_id,
            agent=task.delegated_by,
        )
    if not task.repeat:
        raise Refused(
            "Task {id} does not repeat, so it has no occurrence to skip.",
            "`agent-todo cancel {id}` drops it.",
            id=task.short_id,
        )
    lifecycle.cancel(queue, task, Phrase("skipped").render(policy.language), policy, now)
    task.notices_owed = []
    return _go_on_with_series(queue, task, policy, now)


def next_due(queue: Queue, policy: Policy, now: datetime) -> datetime:
    """Return when time alone next changes anything."""
    times = []
    for task in queue.unfinished():
        times += [task.not_before or NEVER, lease_end(task, policy), _overdue_at(task, policy)]
        times += [waits.next_due(task, policy), _stalls_at(queue, task, now)]
    if not policy.is_active(now) and (times or queue.backlog()):
        times.append(policy.next_opening(now))
    return min((time for time in times if time > now), default=NEVER)


def _go_on_with_series(queue: Queue, ended: Task, policy: Policy, now: datetime) -> Task | None:
    following = next_occurrence(queue, ended, policy, now)
    if following and following.delegated_to:
        lifecycle.delegate(queue, following, now)
    return following


def _mend(queue: Queue, task: Task, policy: Policy, now: datetime) -> None:
    status = task.status
    if task.delegated_to:
        if status != Status.BLOCKED:
            lifecycle.delegate(queue, task, now)
        drop_if_never_due(queue, task, policy, now)
        return
    if status not in STATUSES:
        reason = Phrase("its status was '{status}', which is unknown", status=status)
        lifecycle.mark_blocked(queue, task, reason.render(policy.language), policy, now)
    elif status != Status.RUNNING and (task.started_at or task.lease_began_at):
        task.reset("started_at", "lease_began_at")  # 1.2.1 stopped it, and knows neither field.
    if "origin" in task.stored:
        _admit(queue, task, policy, now)
    if "wait" in task.stored and task.wait_since:
        waits.end_if_due(queue, task, policy, now)
    if task.depends_on and (task.status == Status.PENDING or task.is_only_claimed):
        _check_dependencies(queue, task, policy, now)
    if policy.has_alerts:
        _note_if_overdue(queue, task, policy, now)


def _admit(queue: Queue, task: Task, policy: Policy, now: datetime) -> None:
    """Apply the rules that depend on where the task came from."""
    if task.held_by and task.status == Status.PENDING:
        chains.hold_for_person(queue, task, policy, now)
    if task.is_uncounted:
        chains.count(queue, task, policy, now)
    if _stalls_at(queue, task, now) <= now:
        task.is_stall_told = True
        queue.record(task, "stalled", now)
        deliveries.owe_notice(task, deliveries.STALLED_NOTICE, policy)


def _stalls_at(queue: Queue, task: Task, now: datetime) -> datetime:
    """Return when a chat is told that its task is ready, and yet is not being worked on."""
    if not task.chat or task.is_stall_told or task.status != Status.PENDING or task.wait_since:
        return NEVER
    if held_by(queue, task, now) or open_steps(queue, task):
        return NEVER
    return after(ready_since(queue, task), STALLED_AFTER)


def _check_dependencies(queue: Queue, task: Task, policy: Policy, now: datetime) -> None:
    for name in task.depends_on:
        if dependency := queue.lookup(name):
            queue.keep(dependency)
            if dependency.id != name:  # 1.2.1 stored a short id as it was typed.
                task.depends_on = [dependency.id if n == name else n for n in task.depends_on]
        if reason := dead_end(queue, name):
            lifecycle.mark_blocked(queue, task, reason.render(policy.language), policy, now)
            return


def _keep_one_running(queue: Queue, now: datetime) -> None:
    one_is_running = False
    for task in sorted(queue.with_status(Status.RUNNING), key=place_in_line):
        if one_is_running or (task.is_only_claimed and waits_for(queue, task, now)):
            lifecycle.release(queue, task, now)
            continue
        one_is_running = True
        began = task.lease_began_at
        # A clock that was set back must not add its error to the lease.
        is_in_the_future = began and task.is_started and began > after(now, CLOCK_SLACK)
        if is_in_the_future or not (began or task.passed_over_at):
            task.lease_began_at = now


def _overdue_at(task: Task, policy: Policy) -> datetime:
    if not policy.has_alerts or task.is_delegated or task.alerted_deadline == task.deadline:
        return NEVER
    return task.deadline or NEVER


def _note_if_overdue(queue: Queue, task: Task, policy: Policy, now: datetime) -> None:
    if _overdue_at(task, policy) > now:
        return
    task.alerted_deadline = task.deadline
    # A plan's steps carry its deadline, and one alert speaks for them all.
    if all(plan.deadline != task.deadline for plan in queue.plans_above(task)):
        deliveries.owe_alert(task, deliveries.OVERDUE_ALERT, policy)
        queue.record(task, "overdue", now)
