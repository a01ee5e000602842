"""What happens to a queue with nobody asking: time passes, and other programs write to it."""

from __future__ import annotations

import math
from datetime import datetime

from agent_todo_daemon.core import deliveries, lifecycle
from agent_todo_daemon.core.handoff import drop_if_never_due
from agent_todo_daemon.core.leases import lease_end
from agent_todo_daemon.core.policy import Policy
from agent_todo_daemon.core.queue import Queue
from agent_todo_daemon.core.selection import dead_end, place_in_line, waits_for
from agent_todo_daemon.core.series import next_occurrence
from agent_todo_daemon.core.task import (
    BLOCKED,
    DONE,
    PENDING,
    RUNNING,
    STATUSES,
    Task,
    epoch_seconds,
    exact_time_text,
)
from agent_todo_daemon.language import Phrase

_CLOCK_SLACK = 60  # `now` is read before the lock is waited for.


def settle(queue: Queue, policy: Policy, now: datetime) -> None:
    """Make the rules hold again after any change, whether ours, 1.2.1's or an editor's."""
    for task in list(queue.tasks):
        if not task.is_finished:
            _mend(queue, task, policy, now)
            if policy.has_alerts:
                _note_if_overdue(queue, task, policy, now)
        elif task.repeat and task.status == DONE and not task.next_id:
            following = next_occurrence(queue, task, policy, now)
            if following and following.delegated_to:
                lifecycle.delegate(queue, following, now)
    _keep_one_running(queue, now)
    expire_leases(queue, policy, now)


def expire_leases(queue: Queue, policy: Policy, now: datetime) -> None:
    for task in queue.with_status(RUNNING):
        if lease_end(task, policy) > now.timestamp():
            continue
        # An agent that we do not wake cannot be called silent.
        if task.is_started or (policy.is_active(now) and not queue.is_paused):
            lifecycle.expire(queue, task, policy, now)
        elif not queue.is_paused:
            _begin_lease(queue, task, policy.next_opening(now))


def restart_claim(queue: Queue, now: datetime) -> None:
    """Give a brief that waited through a pause a whole lease."""
    for task in queue.tasks:
        if task.is_only_claimed and task.lease_began_at:
            _begin_lease(queue, task, now)


def next_due(queue: Queue, policy: Policy, now: datetime) -> float:
    """Return when time alone next changes anything, in seconds since the epoch."""
    times = []
    for task in queue.tasks:
        if not task.is_finished:
            times += [epoch_seconds(task.not_before), lease_end(task, policy)]
            times += [_overdue_at(task, policy)]
    if times and not policy.is_active(now):
        times.append(policy.next_opening(now).timestamp())
    return min((time for time in times if time > now.timestamp()), default=math.inf)


def _mend(queue: Queue, task: Task, policy: Policy, now: datetime) -> None:
    if task.is_delegated:
        if task.status != BLOCKED:
            lifecycle.delegate(queue, task, now)
        drop_if_never_due(queue, task, policy, now)
    elif task.status not in STATUSES:
        reason = Phrase("its status was '{status}', which is unknown", status=task.status)
        lifecycle.mark_blocked(queue, task, reason.render(policy.language), policy, now)
    elif task.status != RUNNING and (task.started_at or task.lease_began_at):
        task.clear("started_at", "lease_began_at")  # 1.2.1 stopped it, and knows neither field.
        queue.changed = True
    if task.depends_on and (task.status == PENDING or task.is_only_claimed):
        _check_dependencies(queue, task, policy, now)


def _check_dependencies(queue: Queue, task: Task, policy: Policy, now: datetime) -> None:
    for name in task.depends_on:
        dependency = queue.lookup(name)
        if dependency:
            queue.keep(dependency)
            if dependency.id != name:  # 1.2.1 stored a short id as it was typed.
                task.depends_on = [dependency.id if n == name else n for n in task.depends_on]
                queue.changed = True
        if reason := dead_end(queue, name):
            lifecycle.mark_blocked(queue, task, reason.render(policy.language), policy, now)
            return


def _keep_one_running(queue: Queue, now: datetime) -> None:
    one_is_running = False
    for task in sorted(queue.with_status(RUNNING), key=place_in_line):
        if one_is_running or (task.is_only_claimed and waits_for(queue, task, now)):
            lifecycle.release(queue, task, now)
            continue
        one_is_running = True
        began = epoch_seconds(task.lease_began_at)
        # A clock that was set back must not add its error to the lease.
        is_in_the_future = task.is_started and began > now.timestamp() + _CLOCK_SLACK
        if is_in_the_future or not (began or task.passed_over_at):
            _begin_lease(queue, task, now)


def _begin_lease(queue: Queue, task: Task, moment: datetime) -> None:
    task.lease_began_at = exact_time_text(moment)
    queue.changed = True


def _overdue_at(task: Task, policy: Policy) -> float:
    if not policy.has_alerts or task.is_delegated or task.alerted_deadline == task.deadline:
        return math.inf
    return epoch_seconds(task.deadline, math.inf)


def _note_if_overdue(queue: Queue, task: Task, policy: Policy, now: datetime) -> None:
    if _overdue_at(task, policy) > now.timestamp():
        return
    task.alerted_deadline = task.deadline
    # A plan's steps carry its deadline, and one alert speaks for them all.
    if all(plan.deadline != task.deadline for plan in queue.plans_above(task)):
        deliveries.owe_alert(task, deliveries.OVERDUE_ALERT, policy)
        queue.record(task, "overdue", now)
    queue.changed = True
