"""What a task waits for, and which task comes next. Waiting is worked out, never stored."""

from __future__ import annotations

from datetime import datetime

from agent_todo_daemon.core.clock import LONG_AGO, NEVER, after
from agent_todo_daemon.core.fields import read_time
from agent_todo_daemon.core.policy import Policy
from agent_todo_daemon.core.queue import Queue
from agent_todo_daemon.core.task import PRIORITIES, Status, Task, short_id
from agent_todo_daemon.language import Phrase

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

_FREEING = ("unblocked", "reopened", "wait ended")
TIME_TO_END_RUN = 30
# These two free the queue if the daemon that should close a run is gone.
_TIME_TO_ACCEPT_RUN = 120
_TIME_TO_STOP_RUN = 15


def precedence(task: Task) -> tuple[datetime, int]:
    """Sort key for what lets one task take another's claim: not being passed over, and priority."""
    return task.passed_over_at or LONG_AGO, -PRIORITIES.index(task.priority)


def place_in_line(task: Task) -> tuple[bool, datetime, int, bool, datetime, datetime]:
    """Sort key: started, precedence, steps of a plan, deadline, age."""
    return (
        not task.is_started,
        *precedence(task),
        not task.parent_id,
        task.deadline or NEVER,
        task.created_at or LONG_AGO,
    )


def running_task(queue: Queue) -> Task | None:
    return min(queue.with_status(Status.RUNNING), key=place_in_line, default=None)


def next_ready(
    queue: Queue, now: datetime, may_take: Callable[[Task], bool] = lambda _: True
) -> Task | None:
    def is_ready(task: Task) -> bool:
        return may_take(task) and not waits_for(queue, task, now)

    next(filter(is_ready, queue.backlog()), None)  # Unpacks it, so that it competes below.
    pending = [task for task in queue.unfinished() if task.status == Status.PENDING]
    return next(filter(is_ready, sorted(pending, key=place_in_line)), None)


def task_in_run(queue: Queue, now: datetime) -> Task | None:
    """Return the task whose run holds the queue, so that nobody else is handed any work."""
    for task in queue.active():
        if "runs" in task.stored and _hold_ends(task) > now:
            return task
    return None


def _hold_ends(task: Task) -> datetime:
    if not (run := task.open_run):
        return NEVER if task.awaits_verdict and task.is_started else LONG_AGO
    if run.released_at or task.status != Status.RUNNING:
        released = run.released_at or task.updated_at or LONG_AGO
        return after(released, TIME_TO_END_RUN + _TIME_TO_STOP_RUN)
    return NEVER if task.is_started else after(run.asked_at or LONG_AGO, _TIME_TO_ACCEPT_RUN)


def takes_work(queue: Queue, policy: Policy, now: datetime) -> bool:
    return not queue.is_paused and policy.is_active(now)


def is_silent(queue: Queue) -> bool:
    """Tell whether the agent let a claim lapse, and has started or ended nothing since."""
    return any(task.passed_over_at for task in queue.active())


def ready_since(queue: Queue, task: Task) -> datetime:
    """Return when the last thing that a ready task waited for came."""
    before = [*filter(None, map(queue.lookup, task.depends_on)), *queue.steps_of(task)]
    times = [task.created_at, task.not_before, *(other.completed_at for other in before)]
    times += [read_time(str(e.get("at"))) for e in task.history if e.get("event") in _FREEING]
    return max(moment or LONG_AGO for moment in times)


def is_early(task: Task, now: datetime) -> bool:
    return (task.not_before or LONG_AGO) > now


def waits_for(queue: Queue, task: Task, now: datetime) -> Phrase | None:
    """Say what keeps the task from being ready, if anything does."""
    if reason := held_by(queue, task, now):
        return reason
    if task.wait_since:
        return Phrase("it was put aside until {what}", what=awaited(task))
    if is_early(task, now):
        if task.attempts:
            return Phrase(
                "its next attempt is not due until {time}", time=task.text_of("not_before")
            )
        return Phrase("it is not due until {time}", time=task.text_of("not_before"))
    if steps := open_steps(queue, task):
        return Phrase("it comes after its step {task}", task=describe(steps[0]))
    return None


def awaited(task: Task) -> Phrase:
    """Name what ends the task's wait. Of several things, the first to come does."""
    things = [
        task.wait_task and Phrase("task {id} ends", id=short_id(task.wait_task)),
        task.wait_file and Phrase("{path} exists", path=task.wait_file),
        task.wait_pid and Phrase("process {pid} exits", pid=task.wait_pid),
        task.wait_check and Phrase("the check '{name}' passes", name=task.wait_check),
        task.wait_until and Phrase("{time}", time=task.text_of("wait_until")),
    ]
    first, *others = [thing for thing in things if isinstance(thing, Phrase)] or [Phrase("?")]
    for other in others:
        first = Phrase("{first}, or until {other}", first=first, other=other)
    return first


def held_by(queue: Queue, task: Task, now: datetime) -> Phrase | None:
    """Say which dependency, or which plan above it, holds the task up."""
    plans = list(queue.plans_above(task))
    for name in dependencies_of(task, plans):
        dependency = queue.lookup(name)
        if dependency is None or dependency.status == Status.CANCELLED:
            return dead_end(queue, name)
        if dependency.status != Status.DONE:
            return Phrase("it depends on {task}", task=describe(dependency))
    for plan in plans:
        # A plan blocked before its own turn is on hold. One blocked later may need its steps.
        if plan.status == Status.BLOCKED and not plan.claimed_at and plan.id not in task.depends_on:
            return Phrase("it is a step of {task}", task=describe(plan))
        if is_early(plan, now) and not plan.attempts:
            return Phrase("its plan is not due until {time}", time=plan.text_of("not_before"))
    return None


def dead_end(queue: Queue, name: str) -> Phrase | None:
    """Say why the named dependency can never be done, if that is so."""
    dependency = queue.lookup(name)
    if dependency is None:
        return Phrase("it depends on {name}, which does not exist", name=name)
    if dependency.status == Status.CANCELLED:
        return Phrase("it depends on {name}, which was cancelled", name=dependency.short_id)
    return None


def describe(task: Task) -> Phrase:
    if task.chat:  # Its title is for that chat alone.
        return Phrase("{id}, which is {status}", id=task.short_id, status=task.shown_status)
    return Phrase(
        '{id} "{title}", which is {status}',
        id=task.short_id,
        title=task.title,
        status=task.shown_status,
    )


def waits_for_itself(queue: Queue, task: Task, through: Task | None = None) -> bool:
    """Tell whether dependencies, steps and waits lead back to the task, from it or `through`."""
    if through is task:
        return True
    seen: set[str] = set()
    frontier = [through or task]
    while frontier:
        current = frontier.pop()
        names = dependencies_of(current, list(queue.plans_above(current)))
        for other in [*map(queue.lookup, [*names, current.wait_task]), *open_steps(queue, current)]:
            if other is task:
                return True
            if other and not other.is_finished and other.id not in seen:
                seen.add(other.id)
                frontier.append(other)
    return False


def dependencies_of(task: Task, plans: list[Task]) -> list[str]:
    """A step inherits the dependencies of the plans above it."""
    return [name for holder in (task, *plans) for name in holder.depends_on]


def open_steps(queue: Queue, plan: Task) -> list[Task]:
    # A child that depends on its parent is a sequel, which the parent cannot wait for.
    steps = queue.steps_of(plan)
    return [step for step in steps if not step.is_finished and plan.id not in step.depends_on]
