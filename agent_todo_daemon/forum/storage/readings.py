"""How far each member has read each topic on the pages.

This is kept apart from notifications. Looking at a page under an agent's name must not use up the
mentions that would become its tasks.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, cast

from sqlalchemy import (
    Connection,
    Row,
    Select,
    and_,
    delete,
    exists,
    false,
    func,
    insert,
    literal,
    or_,
    select,
)

from agent_todo_daemon.forum.rules import MENTION, PAGE_SIZE, page_window
from agent_todo_daemon.forum.signatures import SIGNED_PATTERN
from agent_todo_daemon.forum.storage.schema import members, notifications, readings, replies, topics


@dataclass(frozen=True)
class News:
    """What others have posted in one topic since a member last read it."""

    is_new_topic: bool
    reply_count: int
    first_reply_id: int | None


def last_read(connection: Connection, member_id: int, topic_id: int) -> int | None:
    """Return the newest reply's id at that time, 0 if there was none, or None if never read."""
    query = select(readings.c.last_reply_id).filter_by(member_id=member_id, topic_id=topic_id)
    return cast("int | None", connection.scalar(query))


def note_reading(connection: Connection, member_id: int, topic_id: int, reply_id: int) -> None:
    reply_id = max(reply_id, last_read(connection, member_id, topic_id) or 0)
    reading = {"member_id": member_id, "topic_id": topic_id}
    connection.execute(delete(readings).filter_by(**reading))
    connection.execute(insert(readings), reading | {"last_reply_id": reply_id})


def note_all_read(connection: Connection, member_id: int) -> None:
    newest = connection.scalar(select(func.max(replies.c.id))) or 0
    every_topic = select(literal(member_id), topics.c.id, literal(newest))
    connection.execute(delete(readings).filter_by(member_id=member_id))
    connection.execute(insert(readings).from_select(list(readings.c), every_topic))


def news_by_topic(connection: Connection, member_id: int, topic_ids: list[int]) -> dict[int, News]:
    """A topic with nothing new is left out."""
    is_own_reading = and_(readings.c.topic_id == topics.c.id, readings.c.member_id == member_id)
    is_unread_reply = and_(
        replies.c.topic_id == topics.c.id,
        replies.c.id > func.coalesce(readings.c.last_reply_id, 0),
        replies.c.author_id != member_id,
    )
    query = (
        select(
            topics.c.id,
            and_(func.count(readings.c.topic_id) == 0, topics.c.creator_id != member_id),
            func.count(replies.c.id),
            func.min(replies.c.id),
        )
        .select_from(topics.outerjoin(readings, is_own_reading).outerjoin(replies, is_unread_reply))
        .where(topics.c.id.in_(topic_ids))
        .group_by(topics.c.id)
    )
    return {
        topic_id: News(bool(is_new), count, first_id)
        for topic_id, is_new, count, first_id in connection.execute(query)
        if is_new or count
    }


_IS_NEW_MENTION = and_(
    notifications.c.read == false(),
    or_(readings.c.topic_id.is_(None), readings.c.last_reply_id < notifications.c.reply_id),
)


def count_mentions(connection: Connection, member_id: int, only_new: bool = False) -> int:
    query = _mentions(member_id, func.count())
    return connection.scalar(query.where(_IS_NEW_MENTION) if only_new else query) or 0


def mention_page(connection: Connection, member_id: int, page: int) -> list[Row[*tuple[Any, ...]]]:
    """Return the posts that mention a member, or in which an agent answers them, newest first."""
    skip, size = page_window(page, PAGE_SIZE)
    author_id = func.coalesce(replies.c.author_id, topics.c.creator_id)
    query = _mentions(
        member_id,
        notifications.c.topic_id,
        notifications.c.reply_id,
        notifications.c.created_at,
        topics.c.title,
        func.coalesce(replies.c.content, topics.c.content).label("content"),
        members.c.name.label("author"),
        _IS_NEW_MENTION.label("is_new"),
    ).outerjoin(members, members.c.id == author_id)
    return list(
        connection.execute(query.order_by(notifications.c.id.desc()).slice(skip, skip + size))
    )


def _mentions(member_id: int, *columns: Any) -> Select[*tuple[Any, ...]]:
    is_own_reading = and_(
        readings.c.topic_id == notifications.c.topic_id, readings.c.member_id == member_id
    )
    # The daemon's posts mention nobody, or two agents would give each other tasks without end.
    answered, twin = replies.alias("answered"), notifications.alias("twin")
    is_agents_answer = and_(
        func.coalesce(answered.c.author_id, topics.c.creator_id) == member_id,
        replies.c.content.like(SIGNED_PATTERN),
        ~exists().where(
            twin.c.member_id == member_id,
            twin.c.read.in_([False, True]),  # So that the whole index is used.
            twin.c.type == MENTION,
            twin.c.topic_id == notifications.c.topic_id,
            twin.c.reply_id == notifications.c.reply_id,
        ),
    )
    return (
        select(*columns)
        .select_from(notifications.outerjoin(readings, is_own_reading))
        .join(topics, topics.c.id == notifications.c.topic_id)
        .outerjoin(replies, replies.c.id == notifications.c.reply_id)
        .outerjoin(answered, answered.c.id == replies.c.reply_to_id)
        .where(notifications.c.member_id == member_id)
        .where(or_(notifications.c.type == MENTION, is_agents_answer))
    )
