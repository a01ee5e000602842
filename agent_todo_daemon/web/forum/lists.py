"""The pages that list topics and mentions."""

from __future__ import annotations

import re
from collections.abc import Sequence
from functools import partial
from urllib.parse import urlencode

from fastapi import APIRouter, Response
from markupsafe import Markup

from agent_todo_daemon.forum.api.call import Call, HttpCall
from agent_todo_daemon.forum.rules import PAGE_SIZE, Rejection, tag_name, trim
from agent_todo_daemon.forum.storage import readings, tags, topics
from agent_todo_daemon.forum.storage.search import Search
from agent_todo_daemon.web.forum.visitor import Visitor
from agent_todo_daemon.web.markdown import render_markdown

_TAGS_SHOWN = 16
_EXCERPT_LEAD, _EXCERPT_LENGTH = 30, 160
_RENDERED_AROUND = 500  # Rendering all of twenty long posts would be slow.

router = APIRouter()


@router.api_route("/", methods=["GET", "HEAD"])
def topic_list(call: Call) -> Response:
    status, tag, query = trim(call.query("status")), tag_name(call.query("tag")), call.query("q")
    chosen = {"status": status, "tag": tag, "q": trim(query)}
    with call.database.reading() as connection:
        visitor, wanted = Visitor(call.request, connection), topics.filters(connection, status, tag)
        search = Search(connection, query, names_too=True, cache=call.database.search_cache)
        found = topics.topic_page(
            connection,
            wanted,
            max(call.number("page", 1), 1),
            among=search.topic_ids(wanted),
            by_activity=True,
        )
        ids, me = [topic["id"] for topic in found["topics"]], visitor.member_id
        hits = search.best_replies(ids)
        response = visitor.page(
            "topics",
            None,
            found=found,
            last_page=_page_count(found["total"]),
            activity=topics.activity_by_topic(connection, ids),
            news={} if me is None else readings.news_by_topic(connection, me, ids),
            new_mentions=visitor.new_mentions(connection),
            hits=hits,
            hit_texts=topics.reply_texts(connection, list(hits.values())) if hits else {},
            excerpt=partial(_excerpt, sought=search.texts),
            tags=sorted({*tags.most_used_names(connection, _TAGS_SHOWN), tag} - {""}),
            chosen=chosen,
            link=partial(_link, "/", chosen),
        )
    return _never_stored(response)


@router.get("/mentions")
def mention_list(call: Call) -> Response:
    return mentions_page(call, None)


def mentions_page(call: HttpCall, rejection: Rejection | None) -> Response:
    page = max(call.number("page", 1), 1)
    with call.database.reading() as connection:
        visitor = Visitor(call.request, connection)
        me = visitor.member_id
        response = visitor.page(
            "mentions",
            rejection,
            mentions=[] if me is None else readings.mention_page(connection, me, page),
            new_mentions=visitor.new_mentions(connection),
            page=page,
            last_page=0 if me is None else _page_count(readings.count_mentions(connection, me)),
            excerpt=partial(_excerpt, sought=[f"@{visitor.name}"]),
            link=partial(_link, "/mentions", {}),
        )
    return _never_stored(response)


def _page_count(total: int) -> int:
    return -(-total // PAGE_SIZE)


def _link(path: str, chosen: dict[str, str], **changed: object) -> str:
    query = urlencode({name: value for name, value in {**chosen, **changed}.items() if value})
    return f"{path}?{query}" if query else path


def _excerpt(text: str, sought: Sequence[str]) -> Markup:
    """One line of the text, from just before the first thing sought, with each of them marked."""
    pattern = re.compile(f"({'|'.join(map(re.escape, sought)) or '(?!)'})", re.IGNORECASE)

    def first_hit(within: str) -> int:
        return found.start() if (found := pattern.search(within)) else 0

    nearby = max(first_hit(text) - _RENDERED_AROUND, 0)
    text = render_markdown(text[nearby : nearby + 2 * _RENDERED_AROUND]).striptags()
    start = max(first_hit(text) - _EXCERPT_LEAD, 0)
    end = start + _EXCERPT_LENGTH
    shown = ("…" if start else "") + text[start:end] + ("…" if end < len(text) else "")
    return Markup().join(
        Markup("<mark>{}</mark>").format(piece) if number % 2 else piece
        for number, piece in enumerate(pattern.split(shown))
    )


def _never_stored(response: Response) -> Response:
    """Back would otherwise show the unread marks from before a topic was read."""
    response.headers["Cache-Control"] = "no-store"
    return response
