"""The pages on which people write: a topic with its replies, and a new topic."""

from __future__ import annotations

import logging
import secrets
from collections.abc import Mapping

from fastapi import APIRouter, Response
from fastapi.responses import RedirectResponse

from agent_todo_daemon.errors import StorageError
from agent_todo_daemon.forum.api.call import Call, HttpCall
from agent_todo_daemon.forum.rules import Rejection, integer
from agent_todo_daemon.forum.shapes import TopicDetail
from agent_todo_daemon.forum.signatures import QUESTION, signature_in
from agent_todo_daemon.forum.storage import readings, topics
from agent_todo_daemon.forum.storage.post_mentions import outcomes_in
from agent_todo_daemon.web.forum.visitor import Visitor
from agent_todo_daemon.web.forum.words import ALREADY_POSTED

_log = logging.getLogger(__name__)

router = APIRouter()


@router.get("/topics/new")
def new_topic(call: Call) -> Response:
    return new_topic_page(call, {})


@router.get("/topics/{id}")
def thread(call: Call) -> Response:
    return thread_page(call, {"reply_to": chosen} if (chosen := call.query("reply_to")) else {})


@router.get("/topics/{id}/{form}")
def thread_after_a_form(call: Call) -> Response:
    """A page that kept a draft has its form's address, which may be opened again."""
    return RedirectResponse(f"/topics/{call.id()}", 303)


@router.get("/favicon.ico")
async def favicon() -> Response:
    return Response(status_code=204)


def new_topic_page(
    call: HttpCall, draft: Mapping[str, str], rejection: Rejection | None = None
) -> Response:
    with call.database.reading() as connection:
        visitor = Visitor(call.request, connection)
        new_mentions = visitor.new_mentions(connection)
    return visitor.page("new", rejection, new_mentions=new_mentions, **_form(visitor, draft))


def thread_page(
    call: HttpCall, draft: Mapping[str, str], rejection: Rejection | None = None, step: str = ""
) -> Response:
    """`step` is `tagging` to keep that part open, or `closing` to ask before closing."""
    with call.database.reading() as connection:
        visitor = Visitor(call.request, connection)
        topic = topics.topic_detail(connection, call.id())
        outcomes = outcomes_in(connection, call.id())
    unread = [] if visitor.member_id is None else _read(call, visitor.member_id, topic)
    with call.database.reading() as connection:
        new_mentions = visitor.new_mentions(connection)
    replies = {reply["id"]: reply for reply in topic["replies"]}
    if not draft and (question := _last_question(topic)):
        draft = {"reply_to": str(question)}
    return visitor.page(
        "thread",
        rejection,
        topic=topic,
        replies=replies,
        answering=replies.get(integer(draft.get("reply_to", "")) or 0),
        outcomes=outcomes,
        unread=dict.fromkeys(unread),
        new_mentions=new_mentions,
        step=step,
        is_repeat=bool(rejection and rejection.text == ALREADY_POSTED),
        **_form(visitor, draft),
    )


def _last_question(topic: TopicDetail) -> int | None:
    """People type an answer into the box under a question, without pressing Reply first."""
    for reply in topic["replies"][-1:]:
        if (signature := signature_in(reply["content"])) and signature.kind == QUESTION:
            return reply["id"]
    return None


def _read(call: HttpCall, member_id: int, topic: TopicDetail) -> list[int]:
    """Note that the member has read the topic, and return the replies that were new to them."""
    with call.database.reading() as connection:
        last = readings.last_read(connection, member_id, topic["id"])
    newest = max((reply["id"] for reply in topic["replies"]), default=0)
    if last is None or last < newest:
        try:
            with call.database.writing() as connection:
                readings.note_reading(connection, member_id, topic["id"], newest)
        except StorageError as error:  # A forum on a full disk can still be read.
            _log.error("%s", error)
    others = (reply for reply in topic["replies"] if reply["author_id"] != member_id)
    return [reply["id"] for reply in others if reply["id"] > (last or 0)]


def _form(visitor: Visitor, draft: Mapping[str, str]) -> dict[str, object]:
    return {"draft": {"name": visitor.name, **draft}, "nonce": secrets.token_hex(16)}
