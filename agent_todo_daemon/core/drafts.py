"""From what a user asked for to new tasks in a queue."""

from __future__ import annotations

from datetime import datetime

from agent_todo_daemon.core.policy import Policy
from agent_todo_daemon.core.queue import Queue
from agent_todo_daemon.core.selection import waits_for_itself
from agent_todo_daemon.core.task import (
    CANCELLED,
    DEFAULTS,
    FIELDS_OF_1_2_1,
    PRIORITIES,
    Task,
    new_id,
    time_text,
)
from agent_todo_daemon.errors import Refused

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

LONGEST_TITLE = 10_000
LONGEST_TEXT = 100_000
LONGEST_LIST = 1_000

# Stored words, which scripts written for 1.2.1 may compare, so they are never translated.
_STOCK_CRITERIA = "Mark done and report back to source"
_PLAN_ACTION = "Break down and complete plan: {title}"
_STEP_TITLE = "{title} / step {number}: {step}"
_STEP_CRITERIA = "Step {number}/{count} completed for plan: {title}"


def draft(
    title: str,
    policy: Policy,
    now: datetime,
    *,
    task_type: str = "general",
    deadline: str = "",
    source: str = "",
    next_action: str = "",
    success_criteria: str = "",
    tags: Sequence[str] = (),
    parent_id: str = "",
    depends_on: Sequence[str] = (),
    priority: str = "normal",
) -> Task:
    """Check all that can be checked without the queue, and return a task that is in none yet."""
    if not title.strip():
        raise Refused("The title is empty.", "Say in a few words what is to be done.")
    check_length("title", title, LONGEST_TITLE)
    if priority not in PRIORITIES:
        raise Refused(
            "'{value}' is not one of {choices}.", value=priority, choices=", ".join(PRIORITIES)
        )
    task = Task({name: DEFAULTS[name] for name in FIELDS_OF_1_2_1})
    task.id = new_id()
    task.title = title
    task.task_type = check_length("task_type", task_type)
    task.source = check_length("source", source)
    task.next_action = check_length("next_action", next_action) or title
    task.success_criteria = check_length("success_criteria", success_criteria) or _STOCK_CRITERIA
    task.deadline = deadline_text(deadline, policy, now)
    task.parent_id = parent_id
    task.depends_on = _short_list("depends_on", depends_on)
    task.tags = _short_list("tags", tags)
    task.priority = priority
    task.created_at = time_text(now)
    return task


def deadline_text(typed: str, policy: Policy, now: datetime) -> str:
    if not typed.strip():
        return ""
    from agent_todo_daemon.core.times import parse_deadline

    return time_text(parse_deadline(typed, now.astimezone(policy.zone())))


def check_length(field: str, text: str, limit: int = LONGEST_TEXT) -> str:
    if len(text) > limit:
        raise Refused(
            "The {field} is longer than {limit} characters.",
            "Put the details in a file, and name that file.",
            field=field,
            limit=limit,
        )
    return text


def enqueue(queue: Queue, task: Task, now: datetime) -> None:
    """Add a drafted task, with the ids that it names written out in full."""
    dependencies = [queue.find(name) for name in task.depends_on]
    for dependency in dependencies:
        if dependency.status == CANCELLED:
            raise Refused(
                "Task {id} was cancelled, so nothing can wait for it.",
                "Leave it out of --depends-on.",
                id=dependency.short_id,
            )
    task.depends_on = list(dict.fromkeys(dependency.id for dependency in dependencies))
    task.parent_id = task.parent_id and queue.find(task.parent_id).id
    queue.record(task, "added", now)
    if task.parent_id and waits_for_itself(queue, task):
        raise Refused(
            "The task would wait for itself, through its dependencies or its plan.",
            "Leave out one of those links.",
        )


def enqueue_plan(queue: Queue, plan: Task, steps: list[str], now: datetime) -> list[Task]:
    """Add a drafted task as a plan, and return its steps, each depending on the one before."""
    if not steps:
        raise Refused("The plan has no steps.", 'Give them as --steps "first; second".')
    _check_count("steps", steps)
    if plan.next_action == plan.title:
        plan.next_action = _PLAN_ACTION.format(title=plan.title)
    enqueue(queue, plan, now)
    added: list[Task] = []
    for number, text in enumerate(steps, start=1):
        step = Task(vars(plan).copy())
        step.id = new_id()
        step.title = _STEP_TITLE.format(title=plan.title, number=number, step=text)
        step.next_action = check_length("step", text)
        step.success_criteria = _STEP_CRITERIA.format(
            number=number, count=len(steps), title=plan.title
        )
        step.parent_id = plan.id
        step.depends_on = [before.id for before in added[-1:]]
        step.history = []
        queue.record(step, "added", now)
        added.append(step)
    return added


def _short_list(field: str, items: Sequence[str]) -> list[str]:
    _check_count(field, items)
    check_length(field, "".join(items))
    return list(items)


def _check_count(field: str, items: Sequence[str]) -> None:
    if len(items) > LONGEST_LIST:
        raise Refused(
            "There are more than {limit} {field}.",
            "Split the work into several tasks.",
            field=field,
            limit=LONGEST_LIST,
        )
