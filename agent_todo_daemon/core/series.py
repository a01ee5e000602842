"""Repeating tasks. The one open occurrence is the series: when it is done, the next is added."""

from __future__ import annotations

from contextlib import suppress
from datetime import datetime
from itertools import islice, takewhile

from agent_todo_daemon.core.clock import LONG_AGO, NEVER, after
from agent_todo_daemon.core.plans import add_steps
from agent_todo_daemon.core.policy import Policy
from agent_todo_daemon.core.queue import Queue
from agent_todo_daemon.core.task import SERIES, Task
from agent_todo_daemon.errors import Refused

MOST_COUNTED = 20_000
_LAST_RUN = NEVER.replace(year=8000)


def schedule(task: Task, since: datetime, policy: Policy) -> None:
    """Make the task wait for the first run of its schedule that is later than `since`."""
    from agent_todo_daemon.parsing.repeats import runs_after

    _move_to(task, next(runs_after(task.repeat, since.astimezone(policy.zone()))))
    task.not_before = task.scheduled_for
    task.series_id = task.series_id or task.id


def catch_up(queue: Queue, task: Task, policy: Policy, now: datetime) -> None:
    """If later runs have come due too, let this occurrence stand for them all."""
    if not task.repeat or not (since := task.scheduled_for) or since >= now:
        return
    from agent_todo_daemon.parsing.repeats import counts_from_done, runs_after

    if _stop_if_unusable(queue, task, now) or counts_from_done(task.repeat):
        return
    runs = runs_after(task.repeat, since.astimezone(policy.zone()))
    due = takewhile(lambda run: run.timestamp() <= now.timestamp(), runs)
    if missed := list(islice(due, MOST_COUNTED)):
        note = f"{len(missed)} from {task.text_of('scheduled_for')}"
        task.missed += len(missed)
        _move_to(task, missed[-1] if len(missed) < MOST_COUNTED else now.astimezone(policy.zone()))
        queue.record(task, "missed", now, note)


def next_occurrence(queue: Queue, ended: Task, policy: Policy, now: datetime) -> Task | None:
    """Add the occurrence that follows one that was done or skipped."""
    from agent_todo_daemon.parsing.repeats import counts_from_done, is_more_often_than_daily

    catch_up(queue, ended, policy, now)
    if not ended.repeat or _stop_if_unusable(queue, ended, now):
        return None
    task = Task.new(now).take_for(SERIES, ended)
    if ended.promise:  # It says what was promised, which every occurrence needs to know.
        task.background = ended.background
    # One that ended early has used up its run.
    since = max(now, ended.scheduled_for or LONG_AGO)
    if counts_from_done(task.repeat) and ended.completed_at:
        since = ended.completed_at
    schedule(task, since, policy)
    is_agents = task.request or task.promise
    if is_agents and is_more_often_than_daily(task.repeat, now.astimezone(policy.zone())):
        task.request, task.is_uncounted = task.request or task.series_id, True
    else:
        task.reset("request", "chain")
    ended.next_id = task.id
    queue.record(task, "added", now)
    add_steps(queue, task, task.repeat_steps, now)
    return task


def current_occurrence(queue: Queue, task: Task) -> Task:
    """Return the open occurrence of the task's series, so that any of its ids names the series."""
    if task.series_id and task.is_finished:
        series = (other for other in queue.active() if other.series_id == task.series_id)
        return next((other for other in reversed(list(series)) if not other.is_finished), task)
    return task


def _move_to(task: Task, run: datetime) -> None:
    """`run` is in the agent's time zone. The deadline is read anew from it."""
    if task.deadline:
        task.deadline = _deadline_for(task, run)
    task.scheduled_for = run


def _deadline_for(task: Task, run: datetime) -> datetime | None:
    if task.deadline_rule:
        from agent_todo_daemon.parsing.times import parse_deadline

        with suppress(Refused):  # Such as "the 31st", in a month that has none.
            return parse_deadline(task.deadline_rule, run)
    if not (task.deadline and task.scheduled_for):
        return task.deadline
    # With no rule it keeps its distance from the run. Whole days are the calendar's.
    distance = task.deadline - task.scheduled_for
    if distance.days < 0:
        return task.deadline
    if distance.days and task.deadline < _LAST_RUN:
        clocks = [t.astimezone(run.tzinfo) for t in (task.deadline, task.scheduled_for)]
        return after(run, (clocks[0] - clocks[1]).total_seconds())
    return after(datetime.fromisoformat(run.isoformat()), distance.total_seconds())


def _stop_if_unusable(queue: Queue, task: Task, now: datetime) -> bool:
    """A series spoiled in an editor must not make every command on the queue fail."""
    from agent_todo_daemon.parsing.repeats import check_repeat

    try:
        check_repeat(task.repeat)
        if not LONG_AGO <= (task.scheduled_for or now) <= _LAST_RUN:
            raise Refused("{time} is too far ahead.", time=task.text_of("scheduled_for"))
    except Refused as error:
        task.repeat = ""
        queue.record(task, "series stopped", now, str(error.cause))
    return not task.repeat
