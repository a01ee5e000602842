"""Repeating tasks. The one open occurrence is the series: when it is done, the next is added."""

from __future__ import annotations

from datetime import datetime
from itertools import islice, takewhile

from agent_todo_daemon.core.plans import add_steps
from agent_todo_daemon.core.policy import Policy
from agent_todo_daemon.core.queue import Queue
from agent_todo_daemon.core.task import (
    DESCRIPTION,
    Task,
    copied,
    epoch_seconds,
    new_task,
    time_text,
)
from agent_todo_daemon.errors import Refused

MOST_COUNTED = 20_000
_LAST_TIME = 2e11  # In the ninth millennium, short of where `datetime` ends.
_CARRIED = (
    *DESCRIPTION,
    "repeat",
    "repeat_steps",
    "series_id",
    "delegated_to",
    "follow_up",
    "relayed",
)


def schedule(task: Task, after: datetime, policy: Policy) -> None:
    """Make the task wait for the first run of its schedule that is later than `after`."""
    from agent_todo_daemon.parsing.cron import next_run

    _move_to(task, next_run(task.repeat, after.astimezone(policy.zone())))
    task.not_before = task.scheduled_for
    task.series_id = task.series_id or task.id


def catch_up(queue: Queue, task: Task, policy: Policy, now: datetime) -> None:
    """Let an occurrence stand for all the runs that have come due since its own."""
    if not task.repeat or not 0 < epoch_seconds(task.scheduled_for) < now.timestamp():
        return
    if _stop_if_unusable(queue, task, now):
        return
    from agent_todo_daemon.parsing.cron import runs_after

    since = datetime.fromtimestamp(epoch_seconds(task.scheduled_for), policy.zone())
    due = takewhile(lambda run: run.timestamp() <= now.timestamp(), runs_after(task.repeat, since))
    if missed := list(islice(due, MOST_COUNTED)):
        note = f"{len(missed)} from {task.scheduled_for}"
        task.missed += len(missed)
        _move_to(task, missed[-1] if len(missed) < MOST_COUNTED else now)
        queue.record(task, "missed", now, note)


def next_occurrence(queue: Queue, done: Task, policy: Policy, now: datetime) -> Task | None:
    """Add the occurrence that follows a finished one."""
    catch_up(queue, done, policy, now)
    if not done.repeat or _stop_if_unusable(queue, done, now):
        return None
    task = new_task(**copied(done, (*_CARRIED, "scheduled_for")), created_at=time_text(now))
    # One that was done early has used up its run.
    after = max(now.timestamp(), epoch_seconds(done.scheduled_for))
    schedule(task, datetime.fromtimestamp(after, now.tzinfo), policy)
    done.next_id = task.id
    queue.record(task, "added", now)
    add_steps(queue, task, task.repeat_steps, now)
    return task


def current_occurrence(queue: Queue, task: Task) -> Task:
    """Return the open occurrence of the task's series, so that any of its ids names the series."""
    if task.series_id and task.is_finished:
        series = (other for other in queue.tasks if other.series_id == task.series_id)
        return next((other for other in series if not other.is_finished), task)
    return task


def _move_to(task: Task, run: datetime) -> None:
    """The deadline keeps its distance from the run."""
    before, deadline = epoch_seconds(task.scheduled_for), epoch_seconds(task.deadline)
    if before and deadline:
        moved = min(run.timestamp() + deadline - before, _LAST_TIME)
        task.deadline = time_text(datetime.fromtimestamp(max(moved, 0), run.tzinfo))
    task.scheduled_for = time_text(run)


def _stop_if_unusable(queue: Queue, task: Task, now: datetime) -> bool:
    """A series spoiled in an editor must not make every command on the queue fail."""
    from agent_todo_daemon.parsing.cron import checked

    try:
        checked(task.repeat)
        if epoch_seconds(task.scheduled_for) > _LAST_TIME:
            raise Refused("{time} is too far ahead.", time=task.scheduled_for)
    except Refused as error:
        task.clear("repeat")
        queue.record(task, "series stopped", now, str(error.cause))
    return not task.repeat
