"""Who follows a topic, and what each member has yet to read."""

from __future__ import annotations

from datetime import datetime

from sqlalchemy import ColumnElement, Connection, and_, exists, false, func, insert, select, update

from agent_todo_daemon.forum.rules import MENTION
from agent_todo_daemon.forum.shapes import Member, Notification
from agent_todo_daemon.forum.storage.schema import batches, followers, members, notifications

_IS_UNREAD = notifications.c.read == false()
_IS_MENTION = notifications.c.type == MENTION
_NEWEST_MENTION = select(func.max(notifications.c.id)).where(_IS_MENTION)


def is_unread_mention_of(member_id: int | ColumnElement[int]) -> ColumnElement[bool]:
    return and_(notifications.c.member_id == member_id, _IS_UNREAD, _IS_MENTION)


def follow(
    connection: Connection, topic_id: int, member_ids: list[int], now: datetime
) -> list[int]:
    """Make these members followers, and return all of the topic's, oldest first."""
    query = select(followers.c.member_id).filter_by(topic_id=topic_id).order_by(followers.c.id)
    known = dict.fromkeys(connection.scalars(query))
    if new := [member_id for member_id in member_ids if member_id not in known]:
        connection.execute(
            insert(followers).values(topic_id=topic_id, mentioned_at=now),
            [{"member_id": member_id} for member_id in new],
        )
    return [*known, *new]


def notify(
    connection: Connection,
    member_ids: list[int],
    kind: str,
    topic_id: int,
    reply_id: int | None,
    now: datetime,
) -> None:
    if member_ids:
        shared = {"type": kind, "topic_id": topic_id, "reply_id": reply_id, "created_at": now}
        rows = [shared | {"member_id": member_id, "read": False} for member_id in member_ids]
        connection.execute(insert(notifications), rows)


def unread(connection: Connection, member: Member) -> list[Notification]:
    query = (
        select(notifications)
        .where(notifications.c.member_id == member["id"], _IS_UNREAD)
        .order_by(notifications.c.created_at.desc(), notifications.c.id.desc())
    )
    return [
        {
            "id": row.id,
            "member_id": row.member_id,
            "member": member,
            "type": row.type,
            "target_id": row.topic_id,
            "topic_id": row.topic_id,
            "read": row.read,
            "created_at": row.created_at,
            "reply_id": row.reply_id,
        }
        for row in connection.execute(query)
    ]


def mark_read(connection: Connection, member_id: int, ids: list[int]) -> None:
    own = update(notifications).filter_by(member_id=member_id).values(read=True)
    for batch in batches(ids):
        connection.execute(own.where(notifications.c.id.in_(batch)))


def mark_mentions_read(connection: Connection, member_id: int, topic_id: int) -> None:
    mentions = update(notifications).where(is_unread_mention_of(member_id))
    connection.execute(mentions.filter_by(topic_id=topic_id).values(read=True))


def count_unread_mentions(connection: Connection, member_id: int) -> int:
    return connection.scalar(select(func.count()).where(is_unread_mention_of(member_id))) or 0


def newest_mention_id(connection: Connection) -> int:
    return connection.scalar(_NEWEST_MENTION) or 0


def names_with_unread_mentions(connection: Connection) -> list[str]:
    has_one = exists().where(is_unread_mention_of(members.c.id))
    return list(connection.scalars(select(members.c.name).where(has_one).order_by(members.c.id)))
