"""What the pages' forms do. One that is refused comes back with all that was typed into it.

All the buttons of a topic's page send the same form, so that none of them loses a draft.
"""

from __future__ import annotations

import hashlib
import logging
import re
from collections.abc import Callable, Mapping
from functools import partial
from urllib.parse import parse_qsl

from fastapi import APIRouter, Response
from fastapi.responses import RedirectResponse
from sqlalchemy import Connection

from agent_todo_daemon.errors import StorageError
from agent_todo_daemon.forum.api.call import Call, HttpCall
from agent_todo_daemon.forum.rules import Rejection, parse_id, storable, trim
from agent_todo_daemon.forum.storage import members, posts, readings, tags, topics
from agent_todo_daemon.web.forum.lists import mentions_page
from agent_todo_daemon.web.forum.views import new_topic_page, thread_page
from agent_todo_daemon.web.forum.visitor import Visitor, remember_name
from agent_todo_daemon.web.forum.words import ALREADY_POSTED, BLANK_FIELD

_WORKSPACE_OF_PEOPLE = "web"
_THE_TOPIC = "topic"  # As `reply_to`, the topic's own post.

_log = logging.getLogger(__name__)

router = APIRouter()


class _Form:
    """The fields that a browser sent."""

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
        return re.split("[,，、;；]", self.optional("tags"))

    def poster(self, connection: Connection) -> str:
        return members.register(connection, self.required("name"), _WORKSPACE_OF_PEOPLE)["name"]


@router.post("/topics/new")
def create_topic(call: Call) -> Response:
    def act(connection: Connection, form: _Form) -> str:
        title, content = form.required("title"), form.required("content")
        poster = form.poster(connection)
        # After Back, a browser fills the old words into a page with a new nonce.
        if topic_id := posts.same_recent_topic(connection, poster, title, content):
            tags.add_tags(connection, topic_id, form.tags())
        else:
            topic_id = posts.create_topic(
                connection, poster, title, content, None, form.tags(), form.key
            )
        return f"/topics/{topic_id}"

    return _submit(call, act, new_topic_page)


@router.post("/topics/{id}/reply")
def reply(call: Call) -> Response:
    def act(connection: Connection, form: _Form) -> str:
        content, poster = form.required("content"), form.poster(connection)
        answers_topic = form.optional("reply_to") == _THE_TOPIC
        reply_to_id = 0 if answers_topic else parse_id(form.optional("reply_to") or "0")
        post = (poster, call.id(), content, reply_to_id)
        earlier = posts.same_recent_reply(connection, *post)
        reply_id = posts.add_reply(connection, *post, form.key, answers_topic=answers_topic)
        # A second "yes" may be meant, so this asks. Raising takes the new reply back.
        if earlier and reply_id > earlier and not form.optional("again"):
            raise Rejection(409, ALREADY_POSTED)
        return f"/topics/{call.id()}#reply-{reply_id}"

    return _submit(call, act, thread_page)


@router.post("/topics/{id}/draft")
def choose_whom_to_answer(call: Call) -> Response:
    fields = _Form(call.data).fields
    return thread_page(
        call, fields | {"reply_to": fields.get("answer", fields.get("reply_to", ""))}
    )


@router.post("/topics/{id}/enter")
def press_enter(call: Call) -> Response:
    """A browser does not say in which field Enter was pressed."""
    return change_tags(call) if trim(_Form(call.data).fields.get("tags", "")) else reply(call)


@router.post("/topics/{id}/tags")
def change_tags(call: Call) -> Response:
    def act(connection: Connection, form: _Form) -> str | None:
        topics.require_topic(connection, call.id())
        # By its id, because a form would alter a name that has a line break in it.
        if unwanted := form.optional("remove"):
            tags.detach(connection, call.id(), parse_id(unwanted))
        else:
            tags.add_tags(connection, call.id(), form.tags())
            form.fields.pop("tags", None)
        has_draft = any(map(form.optional, ("content", "reply_to", "tags")))
        return None if has_draft else f"/topics/{call.id()}"

    return _submit(call, act, partial(thread_page, step="tagging"))


@router.post("/topics/{id}/close")
def close_topic(call: Call) -> Response:
    def check(connection: Connection, form: _Form) -> None:
        posts.require_creator(connection, form.required("name"), call.id())

    def close(connection: Connection, form: _Form) -> str | None:
        posts.close_topic(connection, form.required("name"), call.id())
        return None if form.optional("content") else f"/topics/{call.id()}"

    if "confirmed" in _Form(call.data).fields:
        return _submit(call, close, thread_page)
    return _submit(call, check, partial(thread_page, step="closing"))


@router.post("/mentions")
def give_name(call: Call) -> Response:
    def act(connection: Connection, form: _Form) -> str:
        form.poster(connection)
        return "/mentions"

    return _submit(call, act, lambda call, _, rejection: mentions_page(call, rejection))


@router.post("/read")
def mark_all_read(call: Call) -> Response:
    with call.database.writing() as connection:
        if (member_id := Visitor(call.request, connection).member_id) is not None:
            readings.note_all_read(connection, member_id)
    return RedirectResponse("/", 303)


def _submit(
    call: HttpCall,
    act: Callable[[Connection, _Form], str | None],
    page_again: Callable[[HttpCall, Mapping[str, str], Rejection | None], Response],
) -> Response:
    """`act` returns where to go next, or None to stay on the page with what was typed."""
    form = _Form(call.data)
    try:
        with call.database.posting() as connection:
            target = act(connection, form)
    except Rejection as rejection:
        return page_again(call, form.fields, rejection)
    except StorageError as error:
        return page_again(call, form.fields, storage_rejection(error))
    if not target:
        return page_again(call, form.fields, None)
    response = RedirectResponse(target, 303)
    if name := trim(form.fields.get("name", "")):
        remember_name(response, name)
    return response


def storage_rejection(error: StorageError) -> Rejection:
    """Log the error, and return what the caller is told."""
    _log.error("%s", error)
    return Rejection(500, str(error.cause.values["detail"]))
