"""Who is looking at the pages, and what every page shows them."""

from __future__ import annotations

from urllib.parse import quote, unquote

from fastapi import Request, Response
from sqlalchemy import Connection

from agent_todo_daemon.forum.rules import Rejection
from agent_todo_daemon.forum.storage import members, readings
from agent_todo_daemon.web.forum.words import WORDS, explain
from agent_todo_daemon.web.pages import render_page

_NAME_COOKIE = "forum_name"
_A_YEAR = 365 * 24 * 3600


class Visitor:
    """The name that this browser last gave. `member_id` is None if it is not a member's."""

    def __init__(self, request: Request, connection: Connection) -> None:
        self._request = request
        self.name = unquote(request.cookies.get(_NAME_COOKIE, "")).replace("\0", "")
        member = members.find_member(connection, self.name) if self.name else None
        self.member_id = member["id"] if member else None

    def new_mentions(self, connection: Connection) -> int:
        if self.member_id is None:
            return 0
        return readings.count_mentions(connection, self.member_id, only_new=True)

    def page(self, template: str, rejection: Rejection | None, **values: object) -> Response:
        return render_page(
            self._request,
            f"forum/{template}.html",
            WORDS,
            rejection.status if rejection else 200,
            problem=rejection and explain(rejection),
            zone=self._request.app.state.zone,
            visitor=self,
            **values,
        )


def remember_name(response: Response, name: str) -> None:
    response.set_cookie(_NAME_COOKIE, quote(name, safe=""), max_age=_A_YEAR, httponly=True)


def failure_page(request: Request, rejection: Rejection) -> Response:
    """It needs no database, which may be what failed."""
    values = {"problem": explain(rejection), "new_mentions": 0}
    return render_page(request, "forum/failure.html", WORDS, rejection.status, **values)
