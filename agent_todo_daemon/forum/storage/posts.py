"""Opening, answering and closing topics. The checks come in the order that 1.0.4 makes them."""

from __future__ import annotations

import hashlib
import json
from collections.abc import Sequence
from datetime import UTC, datetime, timedelta
from typing import cast

from sqlalchemy import Connection, Table, func, insert, select, update

from agent_todo_daemon.forum.mentions import Roster
from agent_todo_daemon.forum.rules import (
    CLOSED,
    MENTION,
    OPEN,
    REPLY,
    Rejection,
    not_found,
    short,
    trim,
)
from agent_todo_daemon.forum.storage.members import find_member, ids_by_name, member_named
from agent_todo_daemon.forum.storage.notifications import follow, mark_mentions_read, notify
from agent_todo_daemon.forum.storage.post_mentions import record_mentions
from agent_todo_daemon.forum.storage.schema import members, post_keys, replies, topics
from agent_todo_daemon.forum.storage.search_index import Post, index_posts
from agent_todo_daemon.forum.storage.tags import add_tags
from agent_todo_daemon.forum.storage.topics import require_topic

_RECENT = timedelta(hours=1)


def create_topic(
    connection: Connection,
    caller: str,
    title: str,
    content: str,
    mentions: Sequence[str] | None,
    tags: Sequence[str],
    key: str,
) -> int:
    """Return the topic's id. If `mentions` is None, they are taken from the title and the text."""
    creator_id = member_named(connection, caller)["id"]
    receipt = _Receipt(connection, creator_id, key, ["topic", title, content, mentions, tags])
    if earlier := receipt.earlier_post():
        return earlier
    now = datetime.now(UTC)
    topic_id = _insert(
        connection,
        topics,
        title=trim(title),
        content=trim(content),
        creator_id=creator_id,
        status=OPEN,
        created_at=now,
        updated_at=now,
        active_at=now,
    )
    add_tags(connection, topic_id, tags)
    post = Post(topic_id, None, creator_id, [title, content])
    index_posts(connection, [post])
    mentioned = _resolve_mentions(connection, post, listed=mentions)
    follow(connection, topic_id, mentioned, now)
    notify(connection, mentioned, MENTION, topic_id, None, now)
    receipt.keep(topic_id)
    return topic_id


def add_reply(
    connection: Connection,
    caller: str,
    topic_id: int,
    content: str,
    reply_to_id: int | None,
    key: str,
    *,
    mention: bool = True,
    quiet: bool = False,
    answers_topic: bool = False,
) -> int:
    """Return the reply's id. It mentions the members in its text, and the one whom it answers."""
    topic = require_topic(connection, topic_id)
    closed = Rejection(409, "topic is closed")
    if not (author := find_member(connection, caller)):
        raise closed if topic.status == CLOSED else not_found("member")
    receipt = _Receipt(connection, author["id"], key, ["reply", topic_id, content, reply_to_id])
    if earlier := receipt.earlier_post():
        return earlier  # Even if the topic has been closed since.
    if topic.status == CLOSED:
        raise closed
    creator = [topic.creator_id] if topic.has_creator else []
    answered = creator if answers_topic else _author_of(connection, topic_id, reply_to_id)

    now = datetime.now(UTC)
    reply_id = _insert(
        connection,
        replies,
        topic_id=topic_id,
        author_id=author["id"],
        content=trim(content),
        reply_to_id=reply_to_id or None,
        created_at=now,
    )
    connection.execute(update(topics).filter_by(id=topic_id).values(active_at=now))
    post = Post(topic_id, reply_id, author["id"], [content])
    index_posts(connection, [post])
    mentioned = []
    if mention and not quiet:
        mark_mentions_read(connection, author["id"], topic_id)
        mentioned = _resolve_mentions(connection, post, answered=answered)
        notify(connection, mentioned, MENTION, topic_id, reply_id, now)
    if not quiet:
        audience = creator + follow(connection, topic_id, mentioned, now) + answered
        notify(connection, _others(audience, author["id"]), REPLY, topic_id, reply_id, now)
    receipt.keep(reply_id)
    return reply_id


def same_recent_topic(connection: Connection, caller: str, title: str, content: str) -> int:
    """Return the id of an open topic that this member has just posted with these words, or 0."""
    creator_id = member_named(connection, caller)["id"]
    same = select(topics.c.id).filter_by(
        status=OPEN, creator_id=creator_id, title=title, content=content
    )
    return connection.scalar(same.where(topics.c.created_at > datetime.now(UTC) - _RECENT)) or 0


def same_recent_reply(
    connection: Connection, caller: str, topic_id: int, content: str, reply_to_id: int | None
) -> int:
    author_id = member_named(connection, caller)["id"]
    same = select(func.max(replies.c.id)).filter_by(
        topic_id=topic_id, author_id=author_id, content=content, reply_to_id=reply_to_id or None
    )
    return connection.scalar(same.where(replies.c.created_at > datetime.now(UTC) - _RECENT)) or 0


def require_creator(connection: Connection, caller: str, topic_id: int) -> None:
    creator_id = require_topic(connection, topic_id).creator_id
    if member_named(connection, caller)["id"] != creator_id:
        raise Rejection(403, "unauthorized")


def close_topic(connection: Connection, caller: str, topic_id: int) -> None:
    require_creator(connection, caller, topic_id)
    closing = {"status": CLOSED, "updated_at": datetime.now(UTC)}
    connection.execute(update(topics).filter_by(id=topic_id).values(closing))


class _Receipt:
    """Ties a member's idempotency key to the post that it made. With no key it does nothing."""

    def __init__(self, connection: Connection, member_id: int, key: str, request: object) -> None:
        self._connection = connection
        self._identity = {"member_id": member_id, "key": short(key, "Idempotency-Key")}
        self._digest = hashlib.sha256(json.dumps(request).encode()).hexdigest() if key else ""

    def earlier_post(self) -> int | None:
        if not self._digest:
            return None
        found = self._connection.execute(select(post_keys).filter_by(**self._identity)).first()
        if found and found.digest != self._digest:
            raise Rejection(422, "idempotency key was used for another post")
        return found.post_id if found else None

    def keep(self, post_id: int) -> None:
        if self._digest:
            row = self._identity | {"digest": self._digest, "post_id": post_id}
            self._connection.execute(insert(post_keys), row)


def _author_of(connection: Connection, topic_id: int, reply_id: int | None) -> list[int]:
    """The list is empty if there is no reply, or if an imported one's author is gone."""
    if not reply_id:
        return []
    query = (
        select(members.c.id)
        .outerjoin_from(replies, members, members.c.id == replies.c.author_id)
        .where(replies.c.id == reply_id, replies.c.topic_id == topic_id)
    )
    if not (found := connection.execute(query).first()):
        raise Rejection(400, "reply_to_id is not a reply of this topic")
    return [] if found.id is None else [found.id]


def _insert(connection: Connection, table: Table, **row: object) -> int:
    key = connection.execute(insert(table), row).inserted_primary_key
    return cast("tuple[int]", key)[0]


def _resolve_mentions(
    connection: Connection,
    post: Post,
    listed: Sequence[str] | None = None,
    answered: Sequence[int] = (),
) -> list[int]:
    """Record whom the post mentions, and return their ids. `listed` replaces those in its text."""
    text = "\n".join(post.texts)
    if not (listed or answered or "@" in text or "＠" in text):
        return []
    ids = ids_by_name(connection)
    roster = Roster(ids)
    in_text = [(found.typed, found.member) for found in roster.mentions_in(text)]
    meant = in_text if listed is None else roster.members_listed(listed)
    named = [ids[member] for _, member in meant if member]
    mentioned = _others([*named, *answered], post.author_id)
    heard = {*mentioned, post.author_id}
    missed = [typed for typed, member in meant + in_text if not member or ids[member] not in heard]
    names = {member_id: name for name, member_id in ids.items()}
    reached = [names[member_id] for member_id in mentioned]
    record_mentions(connection, post.topic_id, post.reply_id, reached, missed)
    return mentioned


def _others(member_ids: list[int], poster_id: int) -> list[int]:
    return [member_id for member_id in dict.fromkeys(member_ids) if member_id != poster_id]
