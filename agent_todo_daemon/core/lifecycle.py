"""The life of a task. This is the one place where a status changes."""

from __future__ import annotations

from datetime import datetime

from agent_todo_daemon.core import deliveries, refusals
from agent_todo_daemon.core.clock import LONG_AGO, after, whole_second
from agent_todo_daemon.core.leases import lease_end, retry_delay
from agent_todo_daemon.core.policy import Policy
from agent_todo_daemon.core.queue import Queue
from agent_todo_daemon.core.report import topic_to_post_in
from agent_todo_daemon.core.selection import (
    dead_end,
    is_silent,
    next_ready,
    precedence,
    running_task,
    takes_work,
    task_in_run,
)
from agent_todo_daemon.core.series import catch_up
from agent_todo_daemon.core.task import FOR_ATTEMPTS, FOR_OTHER, Status, Task
from agent_todo_daemon.language import Phrase

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

WAIT_FIELDS = (
    "wait_since",
    "wait_until",
    "wait_task",
    "wait_file",
    "wait_pid",
    "wait_process",
    "wait_check",
)


def for_anyone(task: Task) -> bool:
    """A chat's task has only that chat's rights, so nothing but a run of its own may take it."""
    return not task.chat


def claim(
    queue: Queue, policy: Policy, now: datetime, may_take: Callable[[Task], bool] = for_anyone
) -> Task | None:
    """Return the task to work on now, claiming one if the agent is free for it."""
    if task_in_run(queue, now):
        return None
    current = running_task(queue)
    if not (current and current.is_started) and takes_work(queue, policy, now):
        best = next_ready(queue, now, may_take)
        if best and not (current and precedence(best) >= precedence(current)):
            _take(queue, best, policy, now)
            return best
    return current if current and may_take(current) else None


def release(
    queue: Queue, task: Task, now: datetime, event: str = "released", note: str = ""
) -> None:
    """Put an open task back in line."""
    _move(queue, task, Status.PENDING, event, now, note)


def start(queue: Queue, task: Task, policy: Policy, now: datetime) -> None:
    """Note that the agent has read the brief and is at work. That spends an attempt."""
    if task.is_started:
        return
    if task.status != Status.RUNNING:
        refusals.unless_startable(queue, task, policy, now)
        _take(queue, task, policy, now)
    if not task.starts:
        deliveries.owe_notice(task, deliveries.STARTED_NOTICE, policy)
    _spend_attempt(task)
    task.last_attempt_at = task.started_at = now
    _renew_lease(queue, task, "started", now)


def progress(queue: Queue, task: Task, note: str, policy: Policy, now: datetime) -> None:
    start(queue, task, policy, now)
    _renew_lease(queue, task, "progress", now, note)


def fail(queue: Queue, task: Task, reason: str, policy: Policy, now: datetime) -> None:
    refusals.unless_running(task)
    if not task.is_started:
        _spend_attempt(task)
    hear_from_agent(queue, task, now)
    _end_attempt(queue, task, "failed", reason, now, policy, now)


def fail_check(
    queue: Queue, task: Task, output: str, goes_on: bool, policy: Policy, now: datetime
) -> None:
    """End the attempt whose work did not pass. The next begins at once if the agent `goes_on`."""
    if task.status != Status.RUNNING:
        queue.record(task, "check failed", now, output)
        return
    start(queue, task, policy, now)
    if retry_delay(task, policy) is None:
        _end_attempt(queue, task, "check failed", output, now, policy, now)
    elif goes_on:
        task.attempts += 1
        _renew_lease(queue, task, "check failed", now, output)
    else:
        release(queue, task, now, "check failed", output)


def give_back(queue: Queue, task: Task, event: str, note: str, now: datetime) -> None:
    """End the attempt without spending it."""
    task.attempts = max(task.attempts - task.is_started, 0)
    release(queue, task, now, event, note)


def expire(queue: Queue, task: Task, policy: Policy, now: datetime) -> None:
    """End a lease. The delay counts from its end, however late that is noticed."""
    if task.awaits_verdict:
        block_without_verdict(queue, task, task.first_reply, policy, now)
    elif task.is_started:
        task.lapsed_start = task.started_at
        reason = Phrase("no word came from the agent for a whole lease").render(policy.language)
        _end_attempt(queue, task, "lease ended", reason, lease_end(task, policy), policy, now)
    else:
        if not is_silent(queue):
            deliveries.owe_alert(task, deliveries.SILENT_ALERT, policy)
        task.lease_began_at, task.passed_over_at = None, now
        queue.record(task, "not started", now)


def finish(queue: Queue, task: Task, note: str, policy: Policy, now: datetime) -> None:
    """Record the result. Of several, the first stands and the others go to the history."""
    refusals.unless_finishable(task)
    if task.status == Status.DONE:
        keep_late_note(queue, task, note, now)
        return
    hear_from_agent(queue, task, now)
    record_result(queue, task, note, policy, now)


def record_result(queue: Queue, task: Task, result: str, policy: Policy, now: datetime) -> None:
    task.post_owed = bool(topic_to_post_in(queue, task, policy))
    task.result, task.completed_at = result, now
    _move(queue, task, Status.DONE, "done", now)
    deliveries.owe_notice(task, Status.DONE, policy)


def keep_late_note(queue: Queue, task: Task, note: str, now: datetime) -> None:
    if note and note not in (task.result, *(entry.get("note") for entry in task.history)):
        queue.record(task, "late note", now, note)


def block(queue: Queue, task: Task, reason: str, policy: Policy, now: datetime) -> None:
    """Block on someone's word. If the task was running, that someone is taken to be the agent."""
    refusals.unless_open_here(task)
    if task.status == Status.RUNNING:
        hear_from_agent(queue, task, now)
    if task.status != Status.BLOCKED or reason not in ("", task.blocked_reason):
        mark_blocked(queue, task, reason, policy, now)


def block_without_verdict(
    queue: Queue, task: Task, reply: str, policy: Policy, now: datetime
) -> None:
    """The work may have been done, so a person decides, and it is not done again."""
    cause = Phrase("The agent did not say whether it finished. Its reply:").render(policy.language)
    reply = reply or Phrase("(empty)").render(policy.language)
    mark_blocked(queue, task, f"{cause} {reply}", policy, now)


def mark_blocked(
    queue: Queue,
    task: Task,
    reason: str,
    policy: Policy,
    now: datetime,
    alert: str | None = deliveries.BLOCKED_ALERT,
) -> None:
    """Block a task. A person is told, unless it only got a new reason or `alert` is None."""
    is_news = task.status != Status.BLOCKED
    if alert and is_news:
        deliveries.owe_alert(task, alert, policy)
    task.blocked_reason = task.result = reason
    _move(queue, task, Status.BLOCKED, "blocked", now, reason)
    task.blocked_for = FOR_ATTEMPTS if alert == deliveries.SPENT_ALERT else FOR_OTHER
    if alert and is_news:
        deliveries.owe_notice(task, alert, policy)


def unblock(queue: Queue, task: Task, note: str, now: datetime) -> None:
    """Put a blocked task back in line, without any dependency that can never be done."""
    refusals.if_delegated(task)
    if task.status == Status.BLOCKED:
        _begin_anew(queue, task, "unblocked", note, now)


def reopen(queue: Queue, task: Task, note: str, now: datetime, event: str = "reopened") -> None:
    """Put a finished task back in line, with the steps that were cancelled along with it."""
    refusals.unless_finished(task)
    queue.keep(task)
    cancelled_at = task.updated_at if task.status == Status.CANCELLED else None
    steps = [s for s in queue.steps_of(task) if s.status == Status.CANCELLED and not s.delegated_to]
    if task.result:
        queue.record(task, "earlier result", now, task.result)
    if task.next_id:  # The series has gone on without it.
        task.repeat = ""
    task.reset("completed_at", "post_owed", "reported")
    _begin_anew(queue, task, event, note, now)
    for step in steps:
        if step.status == Status.CANCELLED and step.updated_at == cancelled_at:
            reopen(queue, step, "", now)


def cancel(queue: Queue, task: Task, reason: str, policy: Policy, now: datetime) -> None:
    """Cancel a task and its open steps."""
    if task.status == Status.CANCELLED:
        return
    refusals.if_finished(task)
    doomed = [task]
    while doomed:
        if not (each := doomed.pop()).is_finished:
            each.result = reason
            _move(queue, each, Status.CANCELLED, "cancelled", now)
            doomed.extend(queue.steps_of(each))
    deliveries.owe_notice(task, Status.CANCELLED, policy)


def pass_on(queue: Queue, task: Task, receiver: str, policy: Policy, now: datetime) -> None:
    """End a task that was handed to us, so that its sender hands it to `receiver`."""
    task.result = Phrase("moved to {agent}", agent=receiver).render(policy.language)
    task.moved_to = receiver
    _take_from_run(task, "moved", now)
    _move(queue, task, Status.CANCELLED, "passed on", now)


def give_up(queue: Queue, task: Task, reason: str, policy: Policy, now: datetime) -> None:
    """Cancel on someone's word. Where the brief itself asks for that, it is the agent's answer."""
    if task.status == Status.RUNNING and task.promise:
        hear_from_agent(queue, task, now)
    cancel(queue, task, reason, policy, now)


def delegate(queue: Queue, record: Task, now: datetime, event: str = "delegated") -> None:
    """Store the sender's record as blocked, the one open status that 1.2.1 never runs."""
    record.blocked_reason = f"delegated to {record.delegated_to}"
    record.reset("is_stranded", "result", "completed_at")
    deliveries.drop_alerts(record, deliveries.BLOCKED_ALERT, deliveries.SPENT_ALERT)
    _move(queue, record, Status.BLOCKED, event, now)


def hear_from_agent(queue: Queue, task: Task, now: datetime) -> None:
    task.heard_at, task.told_to_go_on = now, False
    for other in queue.active():
        if other.passed_over_at:
            other.passed_over_at = None
            deliveries.drop_alerts(other, deliveries.SILENT_ALERT)


def _move(queue: Queue, task: Task, status: str, event: str, now: datetime, note: str = "") -> None:
    task.status = status
    task.reset(*WAIT_FIELDS, "notices_owed", "awaits_verdict", "first_reply", "blocked_for")
    if status != Status.RUNNING:
        task.lease_began_at = None
        _take_from_run(task, event, now)
    if status != Status.BLOCKED:
        task.reset("blocked_reason", "is_stranded")
        deliveries.drop_alerts(task, deliveries.BLOCKED_ALERT, deliveries.SPENT_ALERT)
    if task.is_finished:
        task.alerts_owed = []
    elif status != Status.RUNNING:
        task.started_at = None
    if status in (Status.PENDING, Status.RUNNING):  # One that ends on hold is a person's to reopen.
        task.held_by = ""
    queue.record(task, event, now, note)


def _take(queue: Queue, task: Task, policy: Policy, now: datetime) -> None:
    if displaced := running_task(queue):
        release(queue, displaced, now)
    if not task.claimed_at:
        catch_up(queue, task, policy, now)
        task.claimed_at = now
    task.last_attempt_at = task.lease_began_at = now
    unsent = task.notices_owed
    _move(queue, task, Status.RUNNING, "claimed", now)
    task.notices_owed = unsent  # A claim is no news, and outdates none.


def _take_from_run(task: Task, event: str, now: datetime) -> None:
    if (run := task.open_run) and not run.released_at:
        run.released_at, run.released_by = now, event


def _begin_anew(queue: Queue, task: Task, event: str, note: str, now: datetime) -> None:
    if event == "unblocked":
        task.depends_on = [name for name in task.depends_on if not dead_end(queue, name)]
    if task.not_before == task.retry_at:  # A time that a user has set since stays.
        task.not_before = None
    task.reset("result", "attempts", "retry_at", "given_back", "waits", "first_wait_at")
    task.is_stall_told = False
    release(queue, task, now, event, note)


def _spend_attempt(task: Task) -> None:
    task.attempts += 1
    task.starts += 1


def _renew_lease(queue: Queue, task: Task, event: str, now: datetime, note: str = "") -> None:
    hear_from_agent(queue, task, now)
    task.lease_began_at = now
    queue.record(task, event, now, note)


def _end_attempt(
    queue: Queue,
    task: Task,
    event: str,
    reason: str,
    ended: datetime,
    policy: Policy,
    now: datetime,
) -> None:
    delay = retry_delay(task, policy)
    if delay is None:
        _take_from_run(task, event, now)
        queue.record(task, event, now, reason)
        spent = Phrase(
            "out of attempts after {count}; the last: {reason}",
            count=task.attempts,
            reason=reason or Phrase("no reason given"),
        )
        mark_blocked(
            queue, task, spent.render(policy.language), policy, now, deliveries.SPENT_ALERT
        )
        return
    due = whole_second(after(ended, delay)) if delay else ended
    task.retry_at = due.astimezone(now.tzinfo)
    if (task.not_before or LONG_AGO) <= due:
        task.not_before = task.retry_at
    release(queue, task, now, event, reason)
