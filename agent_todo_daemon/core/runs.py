"""What a run does to its task: from being asked for, through its acceptance, to its end."""

from __future__ import annotations

from datetime import datetime

from agent_todo_daemon.core import lifecycle, waits
from agent_todo_daemon.core.clock import DAY, LONG_AGO, NEVER, after
from agent_todo_daemon.core.leases import lease_end, lease_length
from agent_todo_daemon.core.policy import Policy
from agent_todo_daemon.core.queue import Queue
from agent_todo_daemon.core.selection import TIME_TO_END_RUN
from agent_todo_daemon.core.task import Run, Status, Task
from agent_todo_daemon.errors import Refused
from agent_todo_daemon.language import shortened
from agent_todo_daemon.parsing.verdicts import Reading, Verdict

RUNS_KEPT = 50
MOST_GIVEN_BACK = 3
RENEWED_FOR = DAY  # A model that calls tools in a circle shows activity for ever.
_LAST_WORDS = 500
_STOPS_AT_ONCE = ("cancelled", "moved", "lease ended")
_ENDS_OF_ATTEMPTS = ("lease ended", "failed", "blocked", "done")

# The outcomes that are not named after a verdict.
NO_VERDICT = "no verdict"
UNAVAILABLE = "unavailable"
_OUTCOMES = {
    Verdict.DONE: "done",
    Verdict.ASK: "asked",
    Verdict.FAILED: "failed",
    Verdict.WAIT: "waiting",
    Verdict.DROP: "dropped",
}


def open_run_in(queue: Queue) -> tuple[Task, Run] | None:
    return next(((task, run) for task in queue.active() if (run := task.open_run)), None)


def awaited_pids(queue: Queue) -> set[int]:
    """Return the processes that tasks wait for, which stopping a run must leave alone."""
    return {task.wait_pid for task in queue.active() if "wait" in task.stored} - {0}


def has_task(task: Task, run: Run) -> bool:
    """Tell whether the run's end still decides what becomes of the task."""
    return task.status == Status.RUNNING and not run.released_at


def stop_time(task: Task, run: Run) -> datetime:
    """Return when the run must be stopped."""
    if has_task(task, run):
        return NEVER
    released = run.released_at or task.updated_at or LONG_AGO
    is_urgent = run.released_by in _STOPS_AT_ONCE or task.status == Status.CANCELLED
    return released if is_urgent else after(released, TIME_TO_END_RUN)


def ask(task: Task, run: Run, now: datetime) -> None:
    """Store a new run of the running task. That holds the queue before the run starts."""
    run.attempt, run.is_nudge, run.asked_at = task.attempt_serial, task.awaits_verdict, now
    task.run_records = [*task.run_records, dict(run.stored)][-RUNS_KEPT:]


def accept(queue: Queue, task: Task, run: Run, policy: Policy, now: datetime) -> None:
    """The brief is the run's message, so the task is started."""
    if not run.started_at:
        run.started_at = now
        if has_task(task, run):
            lifecycle.start(queue, task, policy, now)


def renew_lease(task: Task, run: Run, active_at: datetime, policy: Policy, now: datetime) -> None:
    """Not for every sign of life, since each renewal writes the queue."""
    began = task.lease_began_at or LONG_AGO
    is_due = task.is_started and after(began, lease_length(task, policy) / 4) < now
    if has_task(task, run) and is_due and began < active_at < after(run.started_at, RENEWED_FOR):
        task.lease_began_at = active_at


def keep_while_unseen(task: Task, run: Run, policy: Policy, now: datetime) -> None:
    """A lease that ran out while no daemon watched says nothing of the run, which is asked."""
    if has_task(task, run) and lease_end(task, policy) <= now:
        task.lease_began_at = now


def is_from_before_runs(task: Task) -> bool:
    """Tell whether a release that had no runs started it, in the agent's main session."""
    return task.is_started and not task.starts


def ask_instead_of_redoing(task: Task, policy: Policy, now: datetime) -> None:
    """At the end of such a task's lease the work may be done, so the agent gets a nudge."""
    if is_from_before_runs(task) and not task.awaits_verdict and lease_end(task, policy) <= now:
        task.awaits_verdict, task.lease_began_at = True, now


def has_lapsed_before_runs(task: Task) -> bool:
    """Tell whether such a task is back in line only because something else ended its lease."""
    if task.starts or task.run_records or not task.lapsed_start or task.is_started:
        return False
    ends = [event for entry in task.history if (event := entry.get("event")) in _ENDS_OF_ATTEMPTS]
    return ends[-1:] == ["lease ended"]


def take_up_lapsed(task: Task, now: datetime) -> None:
    """Go on with the attempt that lapsed, by asking for its verdict."""
    task.started_at, task.awaits_verdict, task.lease_began_at = task.lapsed_start, True, now


def close(run: Run, outcome: str, words: str, now: datetime) -> None:
    run.outcome, run.ended_at = outcome, now
    run.last_words = words if len(words) <= _LAST_WORDS else f"…{words[-_LAST_WORDS:]}"


def may_finish(task: Task, run: Run) -> bool:
    """Tell whether `TASK_DONE` counts. As with `done`, it does after the lease has ended too."""
    is_lapsed = run.released_by == "lease ended" and not task.is_finished and not task.delegated_to
    return has_task(task, run) or is_lapsed


def end_with_reply(
    queue: Queue,
    task: Task,
    run: Run,
    reading: Reading,
    wait: waits.Wait | None,
    check_failure: str,
    policy: Policy,
    now: datetime,
) -> None:
    """`wait` is what `TASK_WAIT` asks for, if that could be read."""
    verdict, note = reading.verdict, _note(task, reading)
    if (verdict is Verdict.WAIT and not wait) or (verdict is Verdict.DROP and not task.may_drop):
        verdict = None
    is_ours, is_finishable = has_task(task, run), may_finish(task, run)
    close(run, _OUTCOMES[verdict] if verdict else NO_VERDICT, reading.note, now)
    if verdict is Verdict.DONE and is_finishable and check_failure:
        run.outcome = "check failed"
        lifecycle.keep_late_note(queue, task, note, now)
        lifecycle.fail_check(queue, task, check_failure, False, policy, now)
    elif verdict is Verdict.DONE and is_finishable:
        lifecycle.finish(queue, task, note, policy, now)
    elif not is_ours:
        _take_late_reply(queue, task, run, note, is_finishable and not verdict, policy, now)
    elif verdict is Verdict.ASK:
        lifecycle.block(queue, task, note, policy, now)
    elif verdict is Verdict.FAILED:
        lifecycle.fail(queue, task, note, policy, now)
    elif verdict is Verdict.DROP:
        lifecycle.give_up(queue, task, note, policy, now)
    elif not (wait and _begin_wait(queue, task, wait, note, policy, now)):
        run.outcome = NO_VERDICT
        _go_without_verdict(queue, task, note, policy, now)


def end_in_failure(
    queue: Queue, task: Task, run: Run, reason: str, policy: Policy, now: datetime
) -> None:
    """The agent's own program failed."""
    is_ours = has_task(task, run)
    close(run, "failed", reason, now)
    if is_ours and task.awaits_verdict:
        lifecycle.block_without_verdict(queue, task, task.first_reply, policy, now)
    elif is_ours:
        lifecycle.fail(queue, task, reason, policy, now)


def end_unfinished(
    queue: Queue,
    task: Task,
    run: Run,
    outcome: str,
    words: str,
    did_work: bool,
    policy: Policy,
    now: datetime,
) -> None:
    """The run was stopped or lost, or its provider failed. None of that is the agent's fault."""
    is_ours = has_task(task, run)
    close(run, outcome, words, now)
    if not did_work:
        _keep_outage_short(task, run)
    if not is_ours:
        return
    task.given_back += did_work
    is_given_back = task.given_back <= MOST_GIVEN_BACK or not did_work
    if task.awaits_verdict:  # The nudge is tried again, and the work is not.
        if not is_given_back:
            lifecycle.block_without_verdict(queue, task, task.first_reply, policy, now)
    elif not is_given_back:
        lifecycle.fail(queue, task, words, policy, now)
    elif task.is_started:
        event = "interrupted" if did_work else "not run"
        lifecycle.give_back(queue, task, event, shortened(words, _LAST_WORDS), now)
    elif task.chat:
        lifecycle.release(queue, task, now)


def _note(task: Task, reading: Reading) -> str:
    """After a nudge the first reply stays the note, and only a question or a reason is added."""
    if not task.first_reply:
        return reading.note
    adds = reading.verdict in (Verdict.ASK, Verdict.FAILED) and reading.note not in task.first_reply
    return f"{task.first_reply}\n\n{reading.note}" if adds else task.first_reply


def _begin_wait(
    queue: Queue, task: Task, wait: waits.Wait, note: str, policy: Policy, now: datetime
) -> bool:
    try:
        waits.begin(queue, task, wait, note, policy, now)
    except Refused:
        return False
    return True


def _go_without_verdict(queue: Queue, task: Task, note: str, policy: Policy, now: datetime) -> None:
    if task.awaits_verdict:
        lifecycle.block_without_verdict(queue, task, note, policy, now)
    else:
        task.awaits_verdict, task.first_reply, task.lease_began_at = True, note, now
        queue.record(task, NO_VERDICT, now)


def _take_late_reply(
    queue: Queue, task: Task, run: Run, note: str, may_be_done: bool, policy: Policy, now: datetime
) -> None:
    if may_be_done and not task.is_started:
        lifecycle.block_without_verdict(queue, task, note, policy, now)
    elif run.released_by in _STOPS_AT_ONCE:
        lifecycle.keep_late_note(queue, task, note, now)
    else:
        if task.status == Status.DONE and not task.result:  # `done` was given no note.
            lifecycle.keep_late_note(queue, task, note, now)
        if run.outcome == NO_VERDICT:  # A command gave the word, so no verdict was needed.
            run.outcome = run.released_by or task.status


def _keep_outage_short(task: Task, run: Run) -> None:
    """Keep one of the runs that an outage turns away, or they would push out all the rest."""
    *earlier, _ = task.runs
    if not run.started_at:
        task.run_records = task.run_records[:-1]
    elif earlier and earlier[-1].outcome == run.outcome == UNAVAILABLE and earlier[-1].tokens <= 0:
        events = [entry.get("event") for entry in task.history[-3:]]
        is_retry = events == ["not run", "claimed", "started"]
        if is_retry or (run.is_nudge and earlier[-1].is_nudge):
            task.run_records = [*task.run_records[:-2], task.run_records[-1]]
        if is_retry:
            task.history = task.history[:-3]
