"""The tasks that one task is tied to, and those that cancelling it would touch."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache

from agent_todo_daemon.actions.handoffs import peer_of
from agent_todo_daemon.actions.overview import AgentOverview
from agent_todo_daemon.core.selection import dependencies_of
from agent_todo_daemon.core.task import Task
from agent_todo_daemon.errors import AgentTodoError
from agent_todo_daemon.web.board.site import Site
from agent_todo_daemon.workspace.archive import Archive
from agent_todo_daemon.workspace.files import Files


@dataclass(frozen=True)
class Located:
    """A task, and the agent whose queue holds it."""

    overview: AgentOverview
    task: Task


@dataclass(frozen=True)
class Consequences:
    """What goes with a cancelled task. `series` is the task that holds the repeat, if one does."""

    steps: list[Located]
    dependants: list[Located]
    series: Located | None
    is_running: bool


def other_half(site: Site, here: Located) -> Located | None:
    """Return the other side of a hand-off on this machine."""
    task = here.task
    if task.relayed or not (task.delegated_to or task.delegated_by):
        return None
    with suppress(AgentTodoError):
        if (peer := peer_of(here.overview.agent, task)) and peer.workspace in {
            spec.workspace for spec in site.specs.values()
        }:
            overview = site.overview(peer)
            if half := overview.queue.lookup(task.id):
                return Located(overview, half)
    return None


def relatives(here: Located, half: Located | None) -> dict[str, list[Located]]:
    """Return the lists that are not empty, each under the name of its heading."""
    overview, task, queue = here.overview, here.task, here.overview.queue
    others = [other for other in queue.tasks if _points_at(other, task.id)]
    if task.is_finished:  # What an open task needs is never archived.
        # The page of an archived task is not redrawn, and no change would renew its cached answer.
        search = _archived if queue.has(task.id) else _archived.__wrapped__
        old = search(overview.agent.workspace, task.id, tuple(other.id for other in others))
        others[:0] = (other for other in old if not queue.has(other.id))
    about = task.source.removeprefix("task:") if task.source.startswith("task:") else ""
    named = {
        "follows_up": [about],
        "plan": [task.parent_id],
        "depends_on": dependencies_of(task, list(queue.plans_above(task))),
        "waits_for": [task.wait_task],
        "next_occurrence": [task.next_id],
    }
    found = {name: list(filter(None, map(queue.lookup, ids))) for name, ids in named.items()} | {
        "last_occurrence": [other for other in others if other.next_id == task.id],
        "steps": [other for other in others if other.parent_id == task.id],
        "needed_by": [other for other in others if task.id in (*other.depends_on, other.wait_task)],
        "follow_ups": [other for other in others if other.source == f"task:{task.id}"],
    }
    hand_off = {"handed_to" if task.delegated_to else "handed_by": [half]} if half else {}
    return hand_off | {
        name: [Located(overview, other) for other in tasks]
        for name, tasks in found.items()
        if tasks
    }


def _points_at(other: Task, task_id: str) -> bool:
    ids = (other.parent_id, other.next_id, other.wait_task, *other.depends_on)
    return task_id in ids or other.source == f"task:{task_id}"


@lru_cache(maxsize=16)
def _archived(workspace: str, task_id: str, live_ids: tuple[str, ...]) -> list[Task]:
    """Return the archived tasks that point at this one.

    `live_ids` is only part of the cache's key: the answer changes when one of them is archived.
    """
    mark = task_id.encode()
    old = Archive(Files(workspace)).tasks(lambda line: mark in line)
    return [other for other in old if _points_at(other, task_id)]


def consequences(here: Located, half: Located | None) -> Consequences:
    """Cancelling either side of a hand-off ends both."""
    sides = [side for side in (here, half) if side and not side.task.is_finished]
    steps, dependants, is_running = [], [], False
    for side in sides:
        queue, ended = side.overview.queue, {side.task.id: side.task}
        family = [side.task]
        for plan in family:  # It grows, so the steps of steps are reached too.
            below = [s for s in queue.steps_of(plan) if not s.is_finished and s.id not in ended]
            ended |= {step.id: step for step in below}
            family += below
        steps += [Located(side.overview, step) for step in family[1:]]
        dependants += [
            Located(side.overview, other)
            for other in queue.tasks
            if not other.is_finished and other.id not in ended and ended.keys() & other.depends_on
        ]
        is_running |= any(task.open_run for task in family)
    series = next((side for side in sides if side.task.repeat), None)
    return Consequences(steps, dependants, series, is_running)
