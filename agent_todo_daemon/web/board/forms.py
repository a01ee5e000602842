"""The board's buttons. Each is one of the steering."""

from __future__ import annotations

from urllib.parse import parse_qsl

from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import RedirectResponse, Response

from agent_todo_daemon.actions import adding, steering
from agent_todo_daemon.agents.agent import Agent
from agent_todo_daemon.errors import Refused
from agent_todo_daemon.web.board import views

_DETAILS = ("next_action", "deadline", "priority", "key")


async def submit(request: Request) -> Response:
    text = (await request.body()).decode(errors="replace")
    form = {name: value.replace("\r\n", "\n") for name, value in parse_qsl(text)}
    return await run_in_threadpool(_submit, request, form)


def _submit(request: Request, form: dict[str, str]) -> Response:
    slug, task = request.path_params["agent"], request.path_params.get("task", "")
    agent = views.site_of(request).agent(slug)
    try:
        _act(agent, task, form)
    except Refused as problem:
        return (
            views.task_page(request, problem) if task else views.agent_page(request, form, problem)
        )
    return RedirectResponse("/" if form.get("then") == "fleet" else f"/agents/{slug}", 303)


def _act(agent: Agent, task: str, form: dict[str, str]) -> None:
    match form.get("do"), bool(task):
        case "add", False:
            details = {name: form[name] for name in _DETAILS if name in form}
            adding.add(agent, form.get("title", ""), source="board", **details)
        case "pause", False:
            steering.pause(agent)
        case "resume", False:
            steering.resume(agent)
        case "unblock", True:
            steering.unblock(agent, task, form.get("note", ""))
        case "cancel", True:
            steering.cancel(agent, task, form.get("note", ""))
        case _:
            raise Refused("There is no such button.")
