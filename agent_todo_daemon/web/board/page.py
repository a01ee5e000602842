"""Drawing a page of the board, with all that its templates share."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field

from starlette.requests import Request
from starlette.responses import Response

from agent_todo_daemon.actions.decisions import mark_of, question_in
from agent_todo_daemon.errors import AgentTodoError, NotFound, Refused
from agent_todo_daemon.language import shortened
from agent_todo_daemon.web.board import names
from agent_todo_daemon.web.board.site import site_of
from agent_todo_daemon.web.board.states import reason_for, state_of
from agent_todo_daemon.web.board.wording import Wording
from agent_todo_daemon.web.board.words import NOTICES, WORDS
from agent_todo_daemon.web.guards import SECURITY_HEADERS
from agent_todo_daemon.web.pages import language_of, render_page

_POLICY = "Content-Security-Policy"


@dataclass(frozen=True)
class Refusal:
    """Why a request failed, and the fields of its form, which the page gives back."""

    error: AgentTodoError
    typed: Mapping[str, str] = field(default_factory=dict)

    @property
    def status(self) -> int:
        if isinstance(self.error, NotFound):
            return 404
        return 400 if isinstance(self.error, Refused) else 500


class Page:
    """One answer to a browser. Make it before reading a queue, so that no change is missed."""

    def __init__(self, request: Request, refusal: Refusal | None = None) -> None:
        self.site = site_of(request)
        self._version = self.site.version
        self._request = request
        self._refusal = refusal

    def draw(self, template: str, /, **values: object) -> Response:
        request, refusal = self._request, self._refusal
        wording = Wording(language_of(request), self.site.registry.default_policy)
        response = render_page(
            request,
            f"board/{template}.html",
            WORDS,
            refusal.status if refusal else 200,
            version=self._version,
            problem=refusal and refusal.error,
            typed=refusal.typed if refusal else {},
            notice=None if refusal else NOTICES.get(request.query_params.get("said", "")),
            section=template,
            wording=wording,
            say=wording.say,
            zone=wording.zone,
            names=names,
            address=self.site.address,
            state_of=state_of,
            reason_for=reason_for,
            question_in=question_in,
            mark_of=mark_of,
            shortened=shortened,
            **values,
        )
        response.headers[_POLICY] = (
            f"{SECURITY_HEADERS[_POLICY]}; script-src 'self'; connect-src 'self'"
        )
        return response


def failure_page(request: Request, error: Exception) -> Response:
    known = error if isinstance(error, AgentTodoError) else NotFound("There is no such page.")
    return Page(request, Refusal(known)).draw("failure")
