"""Reading topics and replies. The number of queries does not depend on the number of rows."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, cast

from sqlalchemy import Connection, Row, Select, false, func, select

from agent_todo_daemon.forum.rules import PAGE_SIZE, not_found, page_window, search_words, trim
from agent_todo_daemon.forum.shapes import Reply, Topic, TopicDetail, TopicPage
from agent_todo_daemon.forum.storage.members import as_member
from agent_todo_daemon.forum.storage.notifications import is_unread_mention_of
from agent_todo_daemon.forum.storage.schema import (
    members,
    notifications,
    replies,
    search_texts,
    topic_tags,
    topics,
)
from agent_todo_daemon.forum.storage.tags import find_tag_id, tags_by_topic

_NEWEST_FIRST = (topics.c.created_at.desc(), topics.c.id.desc())
_TOPICS = (
    select(topics, members)
    .outerjoin_from(topics, members, members.c.id == topics.c.creator_id)
    .order_by(*_NEWEST_FIRST)
)
_quoted = replies.alias("quoted")
_REPLIES = (
    select(replies, _quoted, members)
    .outerjoin_from(replies, members, members.c.id == replies.c.author_id)
    .outerjoin_from(replies, _quoted, _quoted.c.id == replies.c.reply_to_id)
    .order_by(replies.c.created_at, replies.c.id)
)


def require_topic(connection: Connection, topic_id: int) -> Row[*tuple[Any, ...]]:
    """Return its `status`, its `creator_id`, and `has_creator`."""
    columns = (topics.c.status, topics.c.creator_id, members.c.id.is_not(None).label("has_creator"))
    query = _TOPICS.with_only_columns(*columns).where(topics.c.id == topic_id)
    if found := connection.execute(query).first():
        return found
    raise not_found("topic")


def topic(connection: Connection, topic_id: int) -> Topic:
    if found := _topics(connection, _TOPICS.where(topics.c.id == topic_id)):
        return found[0]
    raise not_found("topic")


def topic_detail(connection: Connection, topic_id: int) -> TopicDetail:
    return {**topic(connection, topic_id), "replies": replies_of(connection, topic_id)}


def topic_page(
    connection: Connection,
    *,
    status: str = "",
    tag: str = "",
    search: str = "",
    page: int = 1,
    limit: int = PAGE_SIZE,
) -> TopicPage:
    """Each word of `search` must be somewhere in the title, the text or the replies."""
    wanted = [topics.c.status == trim(status)] if trim(status) else []
    if trim(tag):
        tag_id = find_tag_id(connection, tag)
        tagged = select(topic_tags.c.topic_id).filter_by(tag_id=tag_id)
        wanted.append(false() if tag_id is None else topics.c.id.in_(tagged))
    for word in search_words(search):
        has_word = search_texts.c.folded.contains(word, autoescape=True)
        wanted.append(topics.c.id.in_(select(search_texts.c.topic_id).where(has_word)))
    total = connection.scalar(select(func.count()).select_from(topics).where(*wanted)) or 0
    skip, size = page_window(page, limit)
    # Finding the ids first spares the skipped topics their text and their join.
    ids = select(topics.c.id).where(*wanted).order_by(*_NEWEST_FIRST).offset(skip).limit(size)
    query = _TOPICS.where(topics.c.id.in_(ids.correlate(None)))
    found = _topics(connection, query) if skip < total else []
    return {"topics": found, "total": total, "page": page, "limit": limit}


def topics_mentioning(connection: Connection, member_id: int) -> list[Topic]:
    mentioned = select(notifications.c.topic_id).where(is_unread_mention_of(member_id))
    return _topics(connection, _TOPICS.where(topics.c.id.in_(mentioned)))


def replies_of(connection: Connection, topic_id: int) -> list[Reply]:
    found = []
    width = len(replies.c)
    for row in connection.execute(_REPLIES.where(replies.c.topic_id == topic_id)):
        own, quoted, author = row[:width], row[width : 2 * width], row[2 * width :]
        found.append(_as_reply(own, author, quoted))
    return found


def reply_counts(connection: Connection, topic_ids: list[int]) -> dict[int, int]:
    query = (
        select(replies.c.topic_id, func.count())
        .where(replies.c.topic_id.in_(topic_ids))
        .group_by(replies.c.topic_id)
    )
    return dict.fromkeys(topic_ids, 0) | {row[0]: row[1] for row in connection.execute(query)}


def _topics(connection: Connection, query: Select[*tuple[Any, ...]]) -> list[Topic]:
    rows = connection.execute(query).all()
    tags = tags_by_topic(connection, [row[0] for row in rows])
    return [
        cast(
            Topic,
            {"id": topic_id, "title": title, "content": content, "creator_id": creator_id}
            | ({"creator": as_member(creator)} if _is_there(creator) else {})
            | {"status": status}
            | ({"tags": tags[topic_id]} if topic_id in tags else {})
            | {"created_at": created_at, "updated_at": updated_at},
        )
        for topic_id, title, content, creator_id, status, created_at, updated_at, *creator in rows
    ]


def _as_reply(own: Sequence[Any], author: Sequence[Any] = (), quoted: Sequence[Any] = ()) -> Reply:
    reply_id, topic_id, author_id, content, reply_to_id, created_at = own
    return cast(
        Reply,
        {"id": reply_id, "topic_id": topic_id, "author_id": author_id}
        | ({"author": as_member(author)} if _is_there(author) else {})
        | {"content": content, "reply_to_id": reply_to_id}
        | ({"reply_to": _as_reply(quoted)} if _is_there(quoted) else {})
        | {"created_at": created_at},
    )


def _is_there(joined: Sequence[Any]) -> bool:
    return bool(joined) and joined[0] is not None
