"""Putting a task aside until something happens, with no attempt spent."""

from __future__ import annotations

from datetime import datetime

from agent_todo_daemon.core import lifecycle, refusals
from agent_todo_daemon.core.clock import DAY, LONG_AGO, NEVER, after, duration_text, whole_second
from agent_todo_daemon.core.policy import Policy
from agent_todo_daemon.core.queue import Queue
from agent_todo_daemon.core.selection import awaited
from agent_todo_daemon.core.task import Status, Task, short_id
from agent_todo_daemon.errors import Refused, WrongUsage
from agent_todo_daemon.language import Phrase

# Later waits take longer and longer, since each costs a turn.
_FREE_WAITS_FOR_TIME = 2
_FREE_WAITS = 6
_SHORTEST_REST = 5


class Wait:
    """What to wait for. Of several things, the first to come ends the wait."""

    def __init__(
        self,
        until: datetime | None = None,
        task: str = "",
        file: str = "",
        pid: int = 0,
        process: str = "",
        check: str = "",
    ) -> None:
        if not (until or task or file or pid or check):
            raise WrongUsage(
                "There is nothing to wait for.",
                "Give --until, --for-task, --for-file, --for-pid or --for-check.",
            )
        self.until, self.task, self.file = until, task, file
        self.pid, self.process, self.check = pid, process, check


def begin(queue: Queue, task: Task, wait: Wait, note: str, policy: Policy, now: datetime) -> None:
    """Put the task aside. If this raises, nothing has changed."""
    refusals.unless_open_here(task)
    if task.status == Status.BLOCKED:
        refusals.unless_startable(queue, task, policy, now)
    other = _awaited_task(queue, task, wait.task) if wait.task else None
    if task.status == Status.RUNNING:
        lifecycle.hear_from_agent(queue, task, now)
        task.waits += 1
    lifecycle.give_back(queue, task, "waiting", note, now)
    task.wait_since, task.first_wait_at = now, min(task.first_wait_at or now, now)
    task.wait_until = wait.until and whole_second(wait.until)
    task.wait_task, task.wait_file, task.wait_check = (
        other.id if other else "",
        wait.file,
        wait.check,
    )
    task.wait_pid, task.wait_process = wait.pid, wait.process
    if _is_exempt(task):
        task.first_wait_at = max(task.wait_until or now, now)
    elif _limit(task, policy) <= now:  # Even if what it waits for is there, as it may be each time.
        _give_up(queue, task, policy, now)
    else:
        _back_off(task, now)


def end(queue: Queue, task: Task, cause: Phrase, policy: Policy, now: datetime) -> None:
    """End the wait. The next brief gives the cause."""
    task.reset(*lifecycle.WAIT_FIELDS)
    queue.record(task, "wait ended", now, cause.render(policy.language))


def end_if_due(queue: Queue, task: Task, policy: Policy, now: datetime) -> None:
    """Deal with all that the queue and the clock can tell."""
    other = queue.lookup(task.wait_task) if task.wait_task else None
    if task.wait_task and (other is None or other.is_finished):
        end(queue, task, Phrase("task {id} has ended", id=short_id(task.wait_task)), policy, now)
        if other and other.result:
            queue.record(task, "its result", now, f"[{other.status}] {other.result}")
    elif (task.wait_until or NEVER) <= min(now, _limit(task, policy)):
        cause = Phrase("the time came, and nothing else that it waited for")
        end(queue, task, Phrase("the time came") if is_for_time(task) else cause, policy, now)
    elif _limit(task, policy) <= now:
        _give_up(queue, task, policy, now)


def next_due(task: Task, policy: Policy) -> datetime:
    return min(task.wait_until or NEVER, _limit(task, policy)) if task.wait_since else NEVER


def _give_up(queue: Queue, task: Task, policy: Policy, now: datetime) -> None:
    reason = Phrase(
        "it has waited for {length} in all, lately until {what}",
        length=duration_text(policy.max_wait),
        what=awaited(task),
    )
    lifecycle.mark_blocked(queue, task, reason.render(policy.language), policy, now)


def _limit(task: Task, policy: Policy) -> datetime:
    if _is_exempt(task):
        return NEVER
    return after(task.first_wait_at or task.wait_since, policy.max_wait)


def _is_exempt(task: Task) -> bool:
    """A time is sure to come, so a first wait for one uses up nothing of `max_wait`."""
    return task.waits <= 1 and is_for_time(task)


def is_for_time(task: Task) -> bool:
    return not (task.wait_task or task.wait_file or task.wait_pid or task.wait_check)


def _back_off(task: Task, now: datetime) -> None:
    excess = task.waits - (_FREE_WAITS_FOR_TIME if is_for_time(task) else _FREE_WAITS)
    if excess <= 0:
        return
    factor = 2 ** min(excess, DAY.bit_length())
    if task.wait_until and is_for_time(task):
        asked = max((task.wait_until - now).total_seconds(), _SHORTEST_REST)
        task.wait_until = max(task.wait_until, whole_second(after(now, min(asked * factor, DAY))))
    else:  # What it waits for may be there already, each time.
        rest = whole_second(after(now, min(_SHORTEST_REST * factor, DAY)))
        if rest > (task.not_before or LONG_AGO):
            task.not_before = task.retry_at = rest


def _awaited_task(queue: Queue, task: Task, name: str) -> Task:
    other = queue.find(name)
    if other.chat_id not in ("", task.chat_id):  # Its result would be copied to this task.
        raise Refused("Task {id} belongs to another chat.", id=other.short_id)
    refusals.if_it_waits_for_itself(queue, task, through=other)
    return other
