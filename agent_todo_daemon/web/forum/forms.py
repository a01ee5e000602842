"""What the pages' forms do. One that is refused comes back with all that was typed into it."""

from __future__ import annotations

import hashlib
import re
from collections.abc import Callable, Mapping
from urllib.parse import parse_qsl, quote

from fastapi import APIRouter, Response
from fastapi.responses import RedirectResponse
from sqlalchemy import Connection

from agent_todo_daemon.forum.api.call import Call, HttpCall
from agent_todo_daemon.forum.mentions import mentioned_names
from agent_todo_daemon.forum.rules import Rejection, parse_id, storable, trim
from agent_todo_daemon.forum.storage import members, posts, tags, topics
from agent_todo_daemon.web.forum.views import NAME_COOKIE, new_topic_page, thread_page
from agent_todo_daemon.web.forum.words import BLANK_FIELD

_WORKSPACE_OF_PEOPLE = "web"
_A_YEAR = 365 * 24 * 3600

router = APIRouter()


class _Form:
    def __init__(self, data: bytes) -> None:
        pairs = parse_qsl(data.decode(errors="replace"))
        self.fields = {name: value.replace("\r\n", "\n") for name, value in pairs}
        # A second click sends the same bytes, nonce and all, and so posts nothing.
        self.key = hashlib.sha256(data).hexdigest() if "nonce" in self.fields else ""

    def optional(self, name: str) -> str:
        return trim(storable(self.fields.get(name, ""), name))

    def required(self, name: str) -> str:
        if value := self.optional(name):
            return value
        raise Rejection(400, BLANK_FIELD)

    def tags(self) -> list[str]:
        return re.split("[,，]", self.optional("tags"))

    def poster(self, connection: Connection) -> str:
        return members.register(connection, self.required("name"), _WORKSPACE_OF_PEOPLE)["name"]


@router.post("/topics/new")
def create_topic(call: Call) -> Response:
    def act(connection: Connection, form: _Form) -> str:
        title, content = form.required("title"), form.required("content")
        mentions = mentioned_names(f"{title}\n{content}")
        topic_id = posts.create_topic(
            connection, form.poster(connection), title, content, mentions, form.tags(), form.key
        )
        return f"/topics/{topic_id}"

    return _submit(call, act, new_topic_page)


@router.post("/topics/{id}/reply")
def reply(call: Call) -> Response:
    def act(connection: Connection, form: _Form) -> str:
        content, reply_to_id = form.required("content"), parse_id(form.optional("reply_to") or "0")
        reply_id = posts.add_reply(
            connection, form.poster(connection), call.id(), content, reply_to_id, form.key
        )
        return f"/topics/{call.id()}#reply-{reply_id}"

    return _submit(call, act, thread_page)


@router.post("/topics/{id}/tags")
def change_tags(call: Call) -> Response:
    def act(connection: Connection, form: _Form) -> str:
        topics.require_topic(connection, call.id())
        # By its id, because a form would alter a name that has a line break in it.
        unwanted = parse_id(form.optional("remove") or "0")
        tags.detach(connection, call.id(), unwanted)
        tags.add_tags(connection, call.id(), form.tags())
        return f"/topics/{call.id()}"

    return _submit(call, act, thread_page)


@router.post("/topics/{id}/close")
def close_topic(call: Call) -> Response:
    def act(connection: Connection, form: _Form) -> str:
        posts.close_topic(connection, form.required("name"), call.id())
        return f"/topics/{call.id()}"

    return _submit(call, act, thread_page)


def _submit(
    call: HttpCall,
    act: Callable[[Connection, _Form], str],
    page_again: Callable[[HttpCall, Mapping[str, str], Rejection], Response],
) -> Response:
    """`act` returns where to go next."""
    form = _Form(call.data)
    try:
        with call.database.posting() as connection:
            response = RedirectResponse(act(connection, form), 303)
    except Rejection as rejection:
        return page_again(call, form.fields, rejection)
    if name := trim(form.fields.get("name", "")):
        response.set_cookie(NAME_COOKIE, quote(name, safe=""), max_age=_A_YEAR, httponly=True)
    return response
