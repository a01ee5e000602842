"""The board's server, put together."""

from __future__ import annotations

import asyncio

from prometheus_client import CONTENT_TYPE_LATEST, generate_latest
from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import PlainTextResponse, Response
from starlette.routing import Route

from agent_todo_daemon.errors import AgentTodoError
from agent_todo_daemon.web.access import Access
from agent_todo_daemon.web.board import activity, forms, task_pages, views
from agent_todo_daemon.web.board.page import failure_page
from agent_todo_daemon.web.board.site import Site, site_of
from agent_todo_daemon.web.pages import static_files
from agent_todo_daemon.web.server import WebServer

_POLL_SECONDS = 0.25  # Also the fastest that a busy fleet redraws a page.
_MOST_POLLS = 40  # Then the page is redrawn anyway, since it shows ages.


def board_server(site: Site, access: Access) -> WebServer:
    agent, task = "/agents/{agent}", "/agents/{agent}/tasks/{task:path}"
    app = Starlette(
        routes=[
            Route("/", views.fleet_page),
            Route("/activity", activity.activity_page),
            Route(agent, views.agent_page),
            Route(agent, forms.submit, methods=["POST"]),
            Route(task, task_pages.task_page),
            Route(task, forms.submit, methods=["POST"]),
            Route("/changes", _changes),
            Route("/metrics", _metrics),
            Route("/healthz", _health),
            static_files(),
        ],
        exception_handlers=dict.fromkeys([AgentTodoError, HTTPException], failure_page),
    )
    app.state.site = site
    return WebServer(
        app,
        access,
        "agent-todo",
        on_stop=lambda: setattr(site, "is_stopping", True),
        monitoring=("/metrics", "/healthz"),
    )


async def _changes(request: Request) -> Response:
    """Answer once the version is not the one that the page was drawn from."""
    site = site_of(request)
    for _ in range(_MOST_POLLS):
        await asyncio.sleep(_POLL_SECONDS)
        if site.is_stopping or str(site.version) != request.query_params.get("after"):
            break
    return PlainTextResponse(str(site.version))


def _metrics(request: Request) -> Response:
    registry = site_of(request).metrics.registry
    return Response(generate_latest(registry), media_type=CONTENT_TYPE_LATEST)


def _health(request: Request) -> Response:
    if site_of(request).loop_answers():
        return PlainTextResponse("ok\n")
    return PlainTextResponse("the daemon's loop is stuck\n", 503)
