"""The pages that people read."""

from __future__ import annotations

import secrets
from collections.abc import Mapping
from urllib.parse import unquote, urlencode

from fastapi import APIRouter, Request, Response

from agent_todo_daemon.forum.api.call import Call, HttpCall
from agent_todo_daemon.forum.rules import PAGE_SIZE, Rejection, integer, tag_name, trim
from agent_todo_daemon.forum.storage import tags, topics
from agent_todo_daemon.web.forum.words import WORDS, explain
from agent_todo_daemon.web.pages import render_page

NAME_COOKIE = "forum_name"
_TAGS_SHOWN = 16

router = APIRouter()


@router.api_route("/", methods=["GET", "HEAD"])
def topic_list(call: Call) -> Response:
    chosen = {
        "status": trim(call.query("status")),
        "tag": tag_name(call.query("tag")),
        "q": trim(call.query("q")),
    }
    page = max(call.number("page", 1), 1)
    with call.database.reading() as connection:
        found = topics.topic_page(
            connection, status=chosen["status"], tag=chosen["tag"], search=chosen["q"], page=page
        )
        counts = topics.reply_counts(connection, [topic["id"] for topic in found["topics"]])
        common_tags = tags.most_used_names(connection, _TAGS_SHOWN)

    def link(**changed: object) -> str:
        query = urlencode({name: value for name, value in {**chosen, **changed}.items() if value})
        return f"/?{query}" if query else "/"

    return render_page(
        call.request,
        "forum/topics.html",
        WORDS,
        found=found,
        last_page=-(-found["total"] // PAGE_SIZE),
        reply_counts=counts,
        tags=sorted({*common_tags, chosen["tag"]} - {""}),
        chosen=chosen,
        link=link,
    )


@router.get("/topics/new")
def new_topic(call: Call) -> Response:
    return new_topic_page(call, {})


@router.get("/topics/{id}")
def thread(call: Call) -> Response:
    return thread_page(call, {"reply_to": call.query("reply_to")})


@router.get("/favicon.ico")
async def favicon() -> Response:
    return Response(status_code=204)


def new_topic_page(
    call: HttpCall, draft: Mapping[str, str], rejection: Rejection | None = None
) -> Response:
    return _with_forms(call.request, "forum/new.html", draft, rejection)


def thread_page(
    call: HttpCall, draft: Mapping[str, str], rejection: Rejection | None = None
) -> Response:
    with call.database.reading() as connection:
        topic = topics.topic_detail(connection, call.id())
    replies = {reply["id"]: reply for reply in topic["replies"]}
    answering = replies.get(integer(draft.get("reply_to", "")) or 0)
    values = {"topic": topic, "replies": replies, "answering": answering}
    return _with_forms(call.request, "forum/thread.html", draft, rejection, **values)


def failure_page(request: Request, rejection: Rejection) -> Response:
    problem = explain(rejection)
    return render_page(request, "forum/failure.html", WORDS, rejection.status, problem=problem)


def _with_forms(
    request: Request,
    template: str,
    draft: Mapping[str, str],
    rejection: Rejection | None,
    **values: object,
) -> Response:
    return render_page(
        request,
        template,
        WORDS,
        rejection.status if rejection else 200,
        problem=rejection and explain(rejection),
        draft={"name": unquote(request.cookies.get(NAME_COOKIE, "")), **draft},
        nonce=secrets.token_hex(16),
        **values,
    )
