"""The forum's server, put together."""

from __future__ import annotations

from datetime import tzinfo

from fastapi import FastAPI, Request, Response
from starlette.exceptions import HTTPException

from agent_todo_daemon.errors import StorageError
from agent_todo_daemon.forum.api import changes, routes
from agent_todo_daemon.forum.api.call import Json
from agent_todo_daemon.forum.rules import Rejection
from agent_todo_daemon.forum.storage.database import Database
from agent_todo_daemon.web.access import Access
from agent_todo_daemon.web.forum import forms, lists, views
from agent_todo_daemon.web.forum.visitor import failure_page
from agent_todo_daemon.web.pages import static_files, wants_a_page
from agent_todo_daemon.web.server import WebServer


def forum_server(database: Database, access: Access, zone: tzinfo | None = None) -> WebServer:
    """The pages show times in `zone`, or in the system's."""
    watch = changes.MentionWatch(database)
    app = FastAPI(
        routes=[static_files()],
        openapi_url=None,  # Its viewer would load scripts from another site.
        lifespan=lambda _: watch.running(),
        exception_handlers=dict.fromkeys([Rejection, HTTPException, StorageError], _failure),
    )
    app.state.database = database
    app.state.watch = watch
    app.state.zone = zone
    for module in (routes, changes, lists, views, forms):
        app.include_router(module.router)
    return WebServer(app, access, "agent-forum", on_stop=watch.stop, monitoring=("/health",))


async def _failure(request: Request, error: Exception) -> Response:
    if isinstance(error, StorageError):
        rejection = forms.storage_rejection(error)
    else:
        # A wrong method gets 404 too, as it does from agent-forum 1.0.4.
        rejection = error if isinstance(error, Rejection) else Rejection(404, "not found")
    if request.scope["path"].startswith("/api/") and not wants_a_page(request):
        return Json({"error": rejection.text}, rejection.status)
    return failure_page(request, rejection)
