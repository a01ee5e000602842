"""The front page, and an agent's page."""

from __future__ import annotations

from collections.abc import Iterable
from itertools import chain, zip_longest
from typing import TypeVar

from starlette.requests import Request
from starlette.responses import Response

from agent_todo_daemon.actions.decisions import question_in
from agent_todo_daemon.actions.overview import AgentOverview
from agent_todo_daemon.agents.daemon_status import known_hosts, standing_faults
from agent_todo_daemon.agents.registry import unresolved_error
from agent_todo_daemon.core.clock import LONG_AGO
from agent_todo_daemon.core.selection import place_in_line
from agent_todo_daemon.core.task import Task, new_id
from agent_todo_daemon.web.board.page import Page, Refusal
from agent_todo_daemon.web.board.states import state_of
from agent_todo_daemon.web.pages import language_of

_Item = TypeVar("_Item")

# An agent's open tasks are listed in this order. A status that we do not know comes last.
_GROUPS = ("blocked", "held", "running", "claimed", "pending", "waiting", "delegated", "scheduled")
_LOSSES = ("unreadable", "deleted")


def fleet_page(request: Request) -> Response:
    page = Page(request)
    site = page.site
    fleet = sorted(map(site.overview, map(site.agent, site.specs)), key=AgentOverview.urgency)
    concerns = _in_turns([(each, concern) for concern in each.concerns] for each in fleet)
    blocked = [(each, c.task) for each, c in concerns if c.task and question_in(c.task) is not None]
    blocked.sort(key=lambda pair: (bool(pair[1].held_by), pair[1].is_out_of_attempts))
    tiles = [(each, list(chain(*_open_tasks(each).values()))) for each in fleet]
    unresolved = [
        unresolved_error(*pair).render(language_of(request))
        for pair in site.registry.unresolved.items()
    ]
    troubles = [(each, concern) for each, concern in concerns if not concern.task]
    # The daemon reports a damaged queue too, in the words of its log.
    shown = tuple(str(concern.text).strip() for _, concern in troubles)
    faults = [f for f in standing_faults(site.registry.origin.settings) if not f.endswith(shown)]
    return page.draw(
        "fleet",
        blocked=blocked,
        faults=faults + unresolved,
        troubles=troubles,
        late=[(each, c) for each, c in concerns if c.task and c.kind != "blocked"],
        busy=[(each, tasks) for each, tasks in tiles if tasks or _has_lost_tasks(each)],
        quiet=[each for each, tasks in tiles if not tasks and not _has_lost_tasks(each)],
        hosts=known_hosts(site.registry),
        shows_all="all" in request.query_params,
    )


def agent_page(request: Request, refusal: Refusal | None = None) -> Response:
    page, slug = Page(request, refusal), request.path_params["agent"]
    overview = page.site.overview(page.site.agent(slug))
    finished = [task for task in overview.queue.tasks if task.is_finished]
    finished.sort(key=lambda task: task.completed_at or task.updated_at or LONG_AGO)
    groups = _open_tasks(overview)
    return page.draw(
        "agent",
        slug=slug,
        overview=overview,
        groups=groups,
        finished=finished[::-1],
        spent_count=sum(task.is_out_of_attempts for task in groups.get("blocked", [])),
        has_lost_tasks=_has_lost_tasks(overview),
        shows_all="all" in request.query_params,
        key=new_id(),
    )


def _open_tasks(overview: AgentOverview) -> dict[str, list[Task]]:
    groups: dict[str, list[Task]] = {name: [] for name in _GROUPS}
    for task in sorted((t for t in overview.queue.tasks if not t.is_finished), key=place_in_line):
        groups.setdefault(state_of(overview, task), []).append(task)
    groups["scheduled"].sort(key=lambda task: task.not_before or LONG_AGO)
    return {name: tasks for name, tasks in groups.items() if tasks}


def _has_lost_tasks(overview: AgentOverview) -> bool:
    return any(concern.kind in _LOSSES for concern in overview.concerns)


def _in_turns(lists: Iterable[list[_Item]]) -> list[_Item]:
    """Take one from each list in turn, so that no agent's many hide another's few."""
    return [item for turn in zip_longest(*lists) for item in turn if item is not None]
