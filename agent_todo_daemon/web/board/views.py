"""The board's pages."""

from __future__ import annotations

import time
from collections.abc import Mapping, Sequence
from datetime import datetime
from functools import partial
from urllib.parse import quote

from starlette.requests import Request
from starlette.responses import Response

from agent_todo_daemon.actions import queries
from agent_todo_daemon.actions.overview import AgentOverview
from agent_todo_daemon.agents.daemon_status import known_hosts, standing_faults
from agent_todo_daemon.agents.registry import unresolved_error
from agent_todo_daemon.core.brief import render_brief
from agent_todo_daemon.core.clock import LONG_AGO, age_text
from agent_todo_daemon.core.explain import explain
from agent_todo_daemon.core.fields import read_time
from agent_todo_daemon.core.selection import dependencies_of, place_in_line, waits_for
from agent_todo_daemon.core.task import DELEGATED, PRIORITIES, Status, Task, new_id
from agent_todo_daemon.errors import AgentTodoError, NotFound, Refused
from agent_todo_daemon.language import Phrase, shortened
from agent_todo_daemon.web.board.site import Site
from agent_todo_daemon.web.board.words import WORDS
from agent_todo_daemon.web.guards import SECURITY_HEADERS
from agent_todo_daemon.web.pages import language_of, render_page

_POLICY = "Content-Security-Policy"
_OPEN_STATES = (Status.RUNNING, Status.BLOCKED, Status.PENDING, DELEGATED)


def site_of(request: Request) -> Site:
    site: Site = request.app.state.site
    return site


def fleet_page(request: Request) -> Response:
    site = site_of(request)
    version = site.version  # Before the queues are read, so that no change is missed.
    states = sorted(site.states().items(), key=lambda pair: pair[1].urgency())
    agents = [(slug, state, _open_tasks(state)) for slug, state in states]
    unresolved = [
        unresolved_error(*pair).render(language_of(request))
        for pair in site.registry.unresolved.items()
    ]
    return _page(
        request,
        "fleet",
        version,
        concerns=[(slug, state, concern) for slug, state in states for concern in state.concerns],
        faults=[*standing_faults(site.registry.origin.settings), *unresolved],
        busy=[(slug, state, tasks) for slug, state, tasks in agents if tasks],
        quiet=[(slug, state) for slug, state, tasks in agents if not tasks],
        hosts=known_hosts(site.registry),
    )


def agent_page(
    request: Request, typed: Mapping[str, str] | None = None, problem: Refused | None = None
) -> Response:
    site, slug = site_of(request), request.path_params["agent"]
    version = site.version
    state = site.state(slug)
    queue, open_tasks = state.queue, _open_tasks(state)
    finished = [task for task in queue.tasks if task.is_finished]
    finished.sort(key=lambda task: task.completed_at or task.updated_at or LONG_AGO, reverse=True)
    groups = {name: [t for t in open_tasks if t.shown_status == name] for name in _OPEN_STATES}
    return _page(
        request,
        "agent",
        version,
        problem,
        slug=slug,
        state=state,
        groups=groups | {"finished": finished},
        waits_for=partial(waits_for, queue, now=state.agent.now()),
        priorities=PRIORITIES,
        typed=typed or {},
        key=new_id(),
    )


def task_page(request: Request, problem: Refused | None = None) -> Response:
    site, slug = site_of(request), request.path_params["agent"]
    version = site.version
    agent, language = site.agent(slug), language_of(request)
    queue = queries.settled(agent)
    task = queue.find(request.path_params["task"])
    plans = list(queue.plans_above(task))
    links: dict[str, Sequence[Task | None]] = {
        "plan": [queue.lookup(task.parent_id)],
        "steps": queue.steps_of(task),
        "depends_on": list(map(queue.lookup, dependencies_of(task, plans))),
        "needed_by": [other for other in queue.tasks if task.id in other.depends_on],
    }
    has_brief = not task.is_finished and not task.is_delegated
    return _page(
        request,
        "task",
        version,
        problem,
        slug=slug,
        agent_id=agent.spec.known_as()[0],
        task=task,
        why=explain(queue, task, agent.policy, agent.now()),
        brief=has_brief and render_brief(queue, task, agent.command, agent.policy, language),
        links={name: list(filter(None, tasks)) for name, tasks in links.items() if any(tasks)},
    )


def failure_page(request: Request, error: Exception) -> Response:
    known = error if isinstance(error, AgentTodoError) else NotFound("There is no such page.")
    return _page(request, "layout", site_of(request).version, known)


def task_address(slug: str, task: Task) -> str:
    return f"/agents/{slug}/tasks/{quote(task.id, safe='')}"


def _open_tasks(state: AgentOverview) -> list[Task]:
    def order(task: Task) -> tuple[object, ...]:
        return _OPEN_STATES.index(task.shown_status), place_in_line(task)

    return sorted((t for t in state.queue.tasks if t.shown_status in _OPEN_STATES), key=order)


def _page(
    request: Request,
    name: str,
    version: int,
    problem: AgentTodoError | None = None,
    **values: object,
) -> Response:
    language = language_of(request)

    def say(text: Phrase | AgentTodoError) -> str:
        return text.render(language)

    def ago(moment: float | str | datetime) -> str:
        moment = (read_time(moment) or LONG_AGO) if isinstance(moment, str) else moment
        seconds = time.time() - (moment.timestamp() if isinstance(moment, datetime) else moment)
        return say(Phrase("{age} ago", age=age_text(seconds)))

    response = render_page(
        request,
        f"board/{name}.html",
        WORDS,
        _status_for(problem),
        version=version,
        problem=problem,
        say=say,
        ago=ago,
        address=task_address,
        shortened=shortened,
        **values,
    )
    response.headers[_POLICY] = (
        f"{SECURITY_HEADERS[_POLICY]}; script-src 'self'; connect-src 'self'"
    )
    return response


def _status_for(problem: AgentTodoError | None) -> int:
    if problem is None:
        return 200
    return 404 if isinstance(problem, NotFound) else 400 if isinstance(problem, Refused) else 500
