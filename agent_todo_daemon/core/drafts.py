"""From what a user asked for to new or changed tasks in a queue."""

from __future__ import annotations

from datetime import datetime

from agent_todo_daemon.core import deliveries, refusals
from agent_todo_daemon.core.details import apply_details, short_list
from agent_todo_daemon.core.plans import PLAN_ACTION, add_steps
from agent_todo_daemon.core.policy import Policy
from agent_todo_daemon.core.queue import DEEPEST_PLAN, Queue
from agent_todo_daemon.core.task import NORMAL, PRIORITIES, Status, Task
from agent_todo_daemon.errors import Refused

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping, Sequence
    from typing import Any


def draft(title: str, details: Mapping[str, Any], policy: Policy, now: datetime) -> Task:
    """Check all that can be checked without the queue, and return a task that is in none yet."""
    task = Task.new(now)
    task.task_type = "general"
    apply_details(task, {**details, "title": title}, policy, now)
    task.parent_id = details.get("parent_id", "")
    task.depends_on = short_list("depends_on", details.get("depends_on", ()))
    return task


def enqueue(queue: Queue, task: Task, now: datetime) -> Task:
    """Add a drafted task and return it, or else return the task that has its key already."""
    if existing := queue.with_key(task.key):
        return existing
    task.depends_on = dependency_ids(queue, task.depends_on)
    if task.parent_id:
        task.parent_id = (plan := queue.find(task.parent_id)).id
        inherit_priority(task, plan)
    queue.record(task, "added", now)
    if task.parent_id:
        refuse_endless_waits(queue, task)
    return task


def enqueue_plan(queue: Queue, plan: Task, steps: list[str], now: datetime) -> Task:
    """As `enqueue`, with steps that run in order before the plan itself."""
    if not steps:
        raise Refused("The plan has no steps.", 'Give them as --steps "first; second".')
    short_list("steps", steps)
    if plan.next_action == plan.title:
        plan.next_action = PLAN_ACTION.format(title=plan.title)
    if plan.repeat:
        plan.repeat_steps = steps
    added = enqueue(queue, plan, now)
    if added is plan:
        add_steps(queue, plan, steps, now)
    return added


def amend(
    queue: Queue, task: Task, details: Mapping[str, Any], policy: Policy, now: datetime
) -> None:
    """Change an open task. If this raises, the queue must not be saved."""
    if not (task.is_delegated and details.keys() == {"repeat"}):  # Its series lives here.
        refusals.unless_open_here(task)
    if task.delegated_by and "repeat" in details:
        raise Refused(
            "Task {id} came from {agent}, whose queue decides whether it repeats.",
            "Edit it there.",
            id=task.short_id,
            agent=task.delegated_by,
        )
    old = Task(dict(task.stored))
    apply_details(task, details, policy, now)
    if "depends_on" in details:
        task.depends_on = dependency_ids(queue, short_list("depends_on", details["depends_on"]))
    if "parent_id" in details:
        queue.move_under(task, details["parent_id"] and queue.find(details["parent_id"]).id)
        if (plan := queue.lookup(task.parent_id)) and "priority" not in details:
            inherit_priority(task, plan)
    if details.keys() & {"depends_on", "parent_id", "repeat"}:
        refuse_endless_waits(queue, task)
    if _differs(old, task, "deadline"):
        deliveries.drop_alerts(task, deliveries.OVERDUE_ALERT)
    if task.repeat and not old.series_id:  # Steps added to one occurrence later are one-offs.
        steps = (step for step in queue.steps_of(task) if step.status != Status.CANCELLED)
        task.repeat_steps = [step.next_action for step in steps]
    _pass_down(queue, old, task, now)
    if changed := [name for name in Task.FIELDS if _differs(old, task, name)]:
        queue.record(task, "edited", now, ", ".join(changed))


def inherit_priority(step: Task, plan: Task) -> None:
    if step.priority == NORMAL and not plan.is_finished:
        step.priority = plan.priority


def dependency_ids(queue: Queue, names: Sequence[str]) -> list[str]:
    """Return the ids in full, each once."""
    dependencies = [queue.find(name) for name in names]
    for dependency in dependencies:
        if dependency.status == Status.CANCELLED:
            raise Refused(
                "Task {id} was cancelled, so nothing can wait for it.",
                "Leave it out of --depends-on.",
                id=dependency.short_id,
            )
    return list(dict.fromkeys(dependency.id for dependency in dependencies))


def refuse_endless_waits(queue: Queue, task: Task) -> None:
    if task.repeat and task.parent_id:
        raise Refused(
            "A task that repeats cannot be a step: its plan would never end.",
            "Give --repeat to the plan instead.",
        )
    # Steps inherit a plan's dependencies, so a circle may close on one of them.
    family = [task]
    for member in family:
        if sum(1 for _ in queue.plans_above(member)) >= DEEPEST_PLAN:
            raise Refused(
                "Plans would lie {limit} deep inside one another.",
                "Use --depends-on in place of --parent-id.",
                limit=DEEPEST_PLAN,
            )
        refusals.if_it_waits_for_itself(queue, member)
        family += [s for s in queue.steps_of(member) if not s.is_finished and s not in family]


def _pass_down(queue: Queue, old: Task, plan: Task, now: datetime) -> None:
    """The steps run first, so a plan's new priority or deadline means nothing without them.

    A step that had a value of its own keeps it, unless the plan has become more urgent than that.
    """
    rank = PRIORITIES.index
    below = list(queue.steps_of(plan))
    seen = {plan.id}
    for step in below:
        if step.is_finished or step.id in seen:
            continue
        seen.add(step.id)
        below += queue.steps_of(step)
        for name in ("priority", "deadline"):
            is_raised = name == "priority" and rank(plan.priority) > rank(step.priority)
            if _differs(old, plan, name) and (is_raised or not _differs(old, step, name)):
                step.take(plan, name)
                queue.record(step, "edited", now, name)


def _differs(first: Task, second: Task, name: str) -> bool:
    field = Task.FIELDS[name]
    return bool((field.read(first) or None) != (field.read(second) or None))
