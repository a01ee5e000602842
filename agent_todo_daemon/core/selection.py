"""What a task waits for, and which task comes next. Waiting is worked out, never stored."""

from __future__ import annotations

from datetime import datetime

from agent_todo_daemon.core.policy import Policy
from agent_todo_daemon.core.queue import Queue
from agent_todo_daemon.core.task import (
    BLOCKED,
    CANCELLED,
    DONE,
    PENDING,
    PRIORITIES,
    RUNNING,
    Task,
    epoch_seconds,
)
from agent_todo_daemon.language import Phrase

_NO_DEADLINE = float("inf")


def precedence(task: Task) -> tuple[float, int]:
    """Sort key for what lets one task take another's claim: not being passed over, and priority."""
    return epoch_seconds(task.passed_over_at), -PRIORITIES.index(task.priority)


def place_in_line(task: Task) -> tuple[float, ...]:
    """Sort key: started, precedence, steps of a plan, deadline, age."""
    return (
        not task.is_started,
        *precedence(task),
        not task.parent_id,
        epoch_seconds(task.deadline, _NO_DEADLINE),
        epoch_seconds(task.created_at),
    )


def running_task(queue: Queue) -> Task | None:
    return min(queue.with_status(RUNNING), key=place_in_line, default=None)


def next_ready(queue: Queue, now: datetime) -> Task | None:
    in_line = sorted(queue.with_status(PENDING), key=place_in_line)
    return next((task for task in in_line if not waits_for(queue, task, now)), None)


def takes_work(queue: Queue, policy: Policy, now: datetime) -> bool:
    return not queue.is_paused and policy.is_active(now)


def is_silent(queue: Queue) -> bool:
    """Tell whether the agent let a claim lapse, and has started or ended nothing since."""
    return any(task.passed_over_at for task in queue.tasks)


def is_early(task: Task, now: datetime) -> bool:
    return epoch_seconds(task.not_before) > now.timestamp()


def waits_for(queue: Queue, task: Task, now: datetime) -> Phrase | None:
    """Say what keeps the task from being ready, if anything does."""
    if reason := held_by(queue, task, now):
        return reason
    if is_early(task, now):
        if task.attempts:
            return Phrase("its next attempt is not due until {time}", time=task.not_before)
        return Phrase("it is not due until {time}", time=task.not_before)
    if steps := open_steps(queue, task):
        return Phrase("it comes after its step {task}", task=describe(steps[0]))
    return None


def held_by(queue: Queue, task: Task, now: datetime) -> Phrase | None:
    """Say which dependency, or which plan above it, holds the task up."""
    plans = list(queue.plans_above(task))
    for name in dependencies_of(task, plans):
        dependency = queue.lookup(name)
        if dependency is None or dependency.status == CANCELLED:
            return dead_end(queue, name)
        if dependency.status != DONE:
            return Phrase("it depends on {task}", task=describe(dependency))
    for plan in plans:
        # A plan blocked before its own turn is on hold. One blocked later may need its steps.
        if plan.status == BLOCKED and not plan.claimed_at and plan.id not in task.depends_on:
            return Phrase("it is a step of {task}", task=describe(plan))
        if is_early(plan, now) and not plan.attempts:
            return Phrase("its plan is not due until {time}", time=plan.not_before)
    return None


def dead_end(queue: Queue, name: str) -> Phrase | None:
    """Say why the named dependency can never be done, if that is so."""
    dependency = queue.lookup(name)
    if dependency is None:
        return Phrase("it depends on {name}, which does not exist", name=name)
    if dependency.status == CANCELLED:
        return Phrase("it depends on {name}, which was cancelled", name=dependency.short_id)
    return None


def describe(task: Task) -> Phrase:
    return Phrase(
        '{id} "{title}", which is {status}',
        id=task.short_id,
        title=task.title,
        status=task.shown_status,
    )


def waits_for_itself(queue: Queue, task: Task) -> bool:
    """Tell whether dependencies and steps lead from the task back to it."""
    seen: set[str] = set()
    frontier = [task]
    while frontier:
        current = frontier.pop()
        names = dependencies_of(current, list(queue.plans_above(current)))
        for other in [*map(queue.lookup, names), *open_steps(queue, current)]:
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
