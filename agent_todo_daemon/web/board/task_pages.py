"""A task's page, and the pages on which it is edited and cancelled."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import replace
from datetime import datetime

from starlette.requests import Request
from starlette.responses import Response

from agent_todo_daemon.actions import queries
from agent_todo_daemon.actions.activity import Usage
from agent_todo_daemon.agents.agent import Agent
from agent_todo_daemon.core.details import STOCK_CRITERIA
from agent_todo_daemon.core.leases import attempts_allowed
from agent_todo_daemon.core.task import Task
from agent_todo_daemon.errors import Refused
from agent_todo_daemon.parsing.repeats import describe, read_repeat
from agent_todo_daemon.web.board.page import Page, Refusal
from agent_todo_daemon.web.board.relatives import Located, consequences, other_half, relatives
from agent_todo_daemon.web.pages import language_of


def task_page(request: Request, refusal: Refusal | None = None, step: str = "") -> Response:
    page, step = Page(request, refusal), step or request.query_params.get("step", "")
    agent = page.site.agent(request.path_params["agent"])
    queue = queries.settled(agent)
    task = queue.find(request.path_params["task"])
    overview = replace(page.site.overview(agent), queue=queue)
    here = Located(overview, task)
    half = other_half(page.site, here)
    language = language_of(request)
    shared = {"overview": overview, "task": task, "half": half}
    if step == "cancel" and not task.is_finished:
        return page.draw("cancel", ends=consequences(here, half), **shared)
    # A refused edit comes back whatever has become of the task, since it holds typed text.
    if step == "edit" and (refusal or not (task.is_finished or task.is_delegated)):
        return page.draw("edit", stored=_as_typed(task, agent, language), **shared)
    at_work = half if half and task.is_delegated else here
    owner = agent.owner_of(task)
    cost = Usage()
    runs = [*task.runs, *(half.task.runs if half and task.delegated_to else ())]
    for run in runs:
        cost.add_run(run)
    is_briefed = not task.is_finished and not task.is_delegated
    return page.draw(
        "task",
        at_work=at_work,
        is_live=queue.has(task.id),
        relatives=relatives(here, half),
        series=consequences(here, half).series,
        criteria=_criteria(task),
        checks=owner.policy.checks_for(task.checks),
        attempts_allowed=attempts_allowed(task, agent.policy),
        runs=runs,
        cost=cost,
        receivers=_receivers(at_work),
        brief=is_briefed and agent.brief(queue, task, language),
        **shared,
    )


def _receivers(at_work: Located) -> list[str]:
    """Name the agents that the task could be moved to."""
    agent, task = at_work.overview.agent, at_work.task
    if task.relayed and not task.is_stranded:
        return []
    holder = task.delegated_to or agent.owner_of(task).known_as()[0]
    ids = dict.fromkeys(spec.known_as()[0] for spec in agent.registry.specs)
    return [agent_id for agent_id in ids if agent_id != holder]


def _criteria(task: Task) -> str:
    return "" if task.success_criteria == STOCK_CRITERIA else task.success_criteria


def _repeat_as_typed(stored: str, agent: Agent, language: str) -> str:
    """Use words, if reading them gives the same schedule."""
    with suppress(Refused):
        words = describe(stored, language)
        if read_repeat(words, agent.now().astimezone(agent.policy.zone())) == stored:
            return words
    return stored


def _as_typed(task: Task, agent: Agent, language: str) -> dict[str, str]:
    """Return the fields of the form that edits the task."""

    def typed(name: str) -> str:
        moment: datetime | None = getattr(task, name)
        with suppress(OverflowError):
            if moment:
                return f"{agent.policy.local(moment):%Y-%m-%d %H:%M}"
        return task.text_of(name)

    return {
        "title": " ".join(task.title.splitlines()),
        "next_action": "" if task.next_action == task.title else task.next_action,
        "success_criteria": _criteria(task),
        "priority": task.priority,
        "not_before": typed("not_before"),
        "repeat": task.repeat and _repeat_as_typed(task.repeat, agent, language),
        "deadline": task.deadline_rule or typed("deadline"),
    }
