"""Reading topics and replies. The number of queries does not depend on the number of rows."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple, cast

from sqlalchemy import ColumnElement, Connection, Row, Select, false, func, select

from agent_todo_daemon.forum.rules import PAGE_SIZE, not_found, page_window, trim
from agent_todo_daemon.forum.shapes import Reply, Topic, TopicDetail, TopicPage
from agent_todo_daemon.forum.storage.id_lists import fetch_ids, is_among
from agent_todo_daemon.forum.storage.members import as_member
from agent_todo_daemon.forum.storage.notifications import is_unread_mention_of
from agent_todo_daemon.forum.storage.schema import (
    members,
    notifications,
    replies,
    topic_tags,
    topics,
)
from agent_todo_daemon.forum.storage.tags import find_tag_id, tags_by_topic

_FEW_TOPICS = 1000  # Looking up more than this is slower than reading an index of all.
_NEWEST_FIRST = (topics.c.created_at.desc(), topics.c.id.desc())
_LAST_ACTIVE_FIRST = (topics.c.active_at.desc(), topics.c.id.desc())
_TOPICS = (
    select(*(column for column in topics.c if column is not topics.c.active_at), members)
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


class Activity(NamedTuple):
    """The replies of one topic, in short."""

    reply_count: int
    last_reply_id: int
    last_author: str | None
    last_at: str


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


def filters(connection: Connection, status: str, tag: str) -> list[ColumnElement[bool]]:
    wanted = [topics.c.status == trim(status)] if trim(status) else []
    if trim(tag):
        tag_id = find_tag_id(connection, tag)
        tagged = select(topic_tags.c.topic_id).filter_by(tag_id=tag_id)
        wanted.append(false() if tag_id is None else topics.c.id.in_(tagged))
    return wanted


def topic_page(
    connection: Connection,
    wanted: list[ColumnElement[bool]],
    page: int,
    limit: int = PAGE_SIZE,
    *,
    among: set[int] | None = None,
    by_activity: bool = False,
) -> TopicPage:
    """`among` limits the list to the topics that a search found."""
    order = _LAST_ACTIVE_FIRST if by_activity else _NEWEST_FIRST
    skip, size = page_window(page, limit)
    # Finding the ids first spares the skipped topics their text and their join.
    matching = select(topics.c.id).where(*wanted).order_by(*order)
    if among is None:
        total = connection.scalar(select(func.count()).select_from(topics).where(*wanted)) or 0
        ids = list(connection.scalars(matching.offset(skip).limit(size))) if skip < total else []
    elif wanted:
        found = _in_order(connection, matching, among, enough=len(among))
        total, ids = len(found), found[skip : skip + size]
    else:
        found = _in_order(connection, matching, among, enough=skip + size)
        total, ids = len(among), found[skip : skip + size]
    query = _TOPICS.where(topics.c.id.in_(ids)).order_by(None).order_by(*order)
    return {"topics": _topics(connection, query), "total": total, "page": page, "limit": limit}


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


def activity_by_topic(connection: Connection, topic_ids: list[int]) -> dict[int, Activity]:
    """A topic with no replies is left out."""
    counts = (
        select(func.count().label("total"), func.max(replies.c.id).label("last_id"))
        .where(replies.c.topic_id.in_(topic_ids))
        .group_by(replies.c.topic_id)
        .subquery()
    )
    query = (
        select(
            replies.c.topic_id, counts.c.total, replies.c.id, members.c.name, replies.c.created_at
        )
        .join_from(counts, replies, replies.c.id == counts.c.last_id)
        .outerjoin(members, members.c.id == replies.c.author_id)
    )
    return {topic_id: Activity(*rest) for topic_id, *rest in connection.execute(query)}


def reply_texts(connection: Connection, reply_ids: list[int]) -> dict[int, str]:
    query = select(replies.c.id, replies.c.content).where(replies.c.id.in_(reply_ids))
    return {row.id: row.content for row in connection.execute(query)}


def _in_order(
    connection: Connection, ordered: Select[int], among: set[int], enough: int
) -> list[int]:
    """Return the ids that `ordered` selects and `among` has. It may stop once it has `enough`."""

    def kept(query: Select[int]) -> list[int]:
        return [topic_id for topic_id in fetch_ids(connection, query) if topic_id in among]

    if len(among) <= _FEW_TOPICS:
        return kept(ordered.where(is_among(connection, topics.c.id, among)))
    if enough < _FEW_TOPICS and len(first := kept(ordered.limit(_FEW_TOPICS))) >= enough:
        return first
    return kept(ordered)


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
