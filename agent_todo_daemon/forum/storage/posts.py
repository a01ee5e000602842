"""Opening, answering and closing topics. The checks come in the order that 1.0.4 makes them."""

from __future__ import annotations

import hashlib
import json
from collections.abc import Sequence
from datetime import UTC, datetime
from typing import cast

from sqlalchemy import Connection, Table, insert, select, update

from agent_todo_daemon.forum.mentions import mentioned_names
from agent_todo_daemon.forum.rules import (
    CLOSED,
    MENTION,
    OPEN,
    REPLY,
    Rejection,
    fold,
    not_found,
    short,
    trim,
)
from agent_todo_daemon.forum.storage.members import find_member, ids_of_known, member_named
from agent_todo_daemon.forum.storage.notifications import follow, mark_mentions_read, notify
from agent_todo_daemon.forum.storage.schema import members, post_keys, replies, search_texts, topics
from agent_todo_daemon.forum.storage.tags import add_tags
from agent_todo_daemon.forum.storage.topics import require_topic


def create_topic(
    connection: Connection,
    caller: str,
    title: str,
    content: str,
    mentions: Sequence[str],
    tags: Sequence[str],
    key: str,
) -> int:
    """Return the topic's id."""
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
    )
    _make_searchable(connection, topic_id, f"{title}\n{content}")
    add_tags(connection, topic_id, tags)
    names = [trim(entry.removeprefix("@")) for entry in mentions]
    mentioned = _others(ids_of_known(connection, [name for name in names if name]), creator_id)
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
    answered = _author_of(connection, topic_id, reply_to_id) if reply_to_id else []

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
    _make_searchable(connection, topic_id, content)
    mentioned = []
    if mention and not quiet:
        mark_mentions_read(connection, author["id"], topic_id)
        named = ids_of_known(connection, mentioned_names(content))
        mentioned = _others(named + answered, author["id"])
        notify(connection, mentioned, MENTION, topic_id, reply_id, now)
    if not quiet:
        audience = [topic.creator_id] if topic.has_creator else []
        audience += follow(connection, topic_id, mentioned, now) + answered
        notify(connection, _others(audience, author["id"]), REPLY, topic_id, reply_id, now)
    receipt.keep(reply_id)
    return reply_id


def close_topic(connection: Connection, caller: str, topic_id: int) -> None:
    creator_id = require_topic(connection, topic_id).creator_id
    if member_named(connection, caller)["id"] != creator_id:
        raise Rejection(403, "unauthorized")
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


def _author_of(connection: Connection, topic_id: int, reply_id: int) -> list[int]:
    """The list is empty if an imported reply's author is gone."""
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


def _make_searchable(connection: Connection, topic_id: int, text: str) -> None:
    connection.execute(insert(search_texts), {"topic_id": topic_id, "folded": fold(text)})


def _others(member_ids: list[int], poster_id: int) -> list[int]:
    return [member_id for member_id in dict.fromkeys(member_ids) if member_id != poster_id]
