"""What a route is given, and how it answers."""

from __future__ import annotations

import re
from dataclasses import dataclass
from typing import Annotated
from urllib.parse import unquote, unquote_plus

from fastapi import Depends, Request
from fastapi.responses import JSONResponse

from agent_todo_daemon.forum.rules import Rejection, integer, parse_id, storable, trim
from agent_todo_daemon.forum.storage.database import Database

_BROKEN_ESCAPE = re.compile("%(?![0-9A-Fa-f]{2})")


class Json(JSONResponse):
    """A JSON response, with the content type that 1.0.4 sends."""

    media_type = "application/json; charset=utf-8"


@dataclass
class HttpCall:
    """One request to the API.

    Nothing is checked until it is asked for, so each route decides which failure comes first.
    """

    request: Request
    data: bytes
    database: Database

    def id(self) -> int:
        return parse_id(self.request.path_params["id"])

    def path(self, name: str) -> str:
        return storable(self.request.path_params[name], name)

    def query(self, name: str) -> str:
        return storable(next(iter(self.request.query_params.getlist(name)), ""), name)

    def number(self, name: str, default: int) -> int:
        given = name in self.request.query_params
        return (integer(self.query(name)) or 0) if given else default

    def header(self, name: str) -> str:
        # Clients send raw UTF-8, which the framework has read as Latin-1.
        raw = self.request.headers.get(name, "").encode("latin-1")
        return storable(raw.decode(errors="surrogateescape"), name)

    def idempotency_key(self) -> str:
        key = unquote(self.header("Idempotency-Key"), errors="surrogateescape")
        return storable(key, "Idempotency-Key")

    def caller(self) -> str:
        name = self.header("X-Agent-Name")
        if not name and not _BROKEN_ESCAPE.search(encoded := self.header("X-Agent-Name-Encoded")):
            name = storable(unquote_plus(encoded, errors="surrogateescape"), "X-Agent-Name-Encoded")
        if not trim(name):
            raise Rejection(400, "missing X-Agent-Name header")
        return trim(name)


async def _call(request: Request) -> HttpCall:
    return HttpCall(request, await request.body(), request.app.state.database)


Call = Annotated[HttpCall, Depends(_call)]
