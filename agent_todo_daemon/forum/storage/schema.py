"""The tables as they are today. A test checks that the migrations lead here."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from datetime import UTC, datetime
from itertools import islice
from typing import TypeVar

from sqlalchemy import (
    BigInteger,
    Boolean,
    Column,
    DateTime,
    Dialect,
    ForeignKey,
    Index,
    Integer,
    MetaData,
    Table,
    Text,
    TypeDecorator,
)

VERSION_TABLE = "forum_version"
GRAMS_TABLE = "search_grams"  # Each database has its own kind: see `search_index`.

_Item = TypeVar("_Item")
# SQLite numbers the rows only of a key that is spelled INTEGER, which has 64 bits there.
_Id = BigInteger().with_variant(Integer(), "sqlite")


class Moment(TypeDecorator[object]):
    """The type of a column of times.

    Written as an aware datetime, kept in UTC, and read as the API's RFC 3339 text.
    """

    impl = DateTime
    cache_ok = True

    def process_bind_param(self, value: object, dialect: Dialect) -> object:
        return value.astimezone(UTC).replace(tzinfo=None) if isinstance(value, datetime) else value

    def process_result_value(self, value: datetime | None, dialect: Dialect) -> str | None:
        return f"{value.isoformat(timespec='microseconds')}Z" if value else None


def batches(items: Iterable[_Item], size: int = 2000) -> Iterator[list[_Item]]:
    """Split a list of any length into some that fit in one statement."""
    rest = iter(items)
    while batch := list(islice(rest, size)):
        yield batch


metadata = MetaData()

members = Table(
    "members",
    metadata,
    Column("id", _Id, primary_key=True),
    Column("name", Text, nullable=False, unique=True),
    Column("workspace", Text, nullable=False),
    Column("created_at", Moment, nullable=False),
)

tags = Table(
    "tags",
    metadata,
    Column("id", _Id, primary_key=True),
    Column("name", Text, nullable=False, unique=True),
    Column("created_at", Moment, nullable=False),
)

# `creator_id`, `author_id` and `reply_to_id` have no foreign key: an imported post is kept
# even if what it names is gone.
topics = Table(
    "topics",
    metadata,
    Column("id", _Id, primary_key=True),
    Column("title", Text, nullable=False),
    Column("content", Text, nullable=False),
    Column("creator_id", _Id, nullable=False),
    Column("status", Text, nullable=False),
    Column("created_at", Moment, nullable=False),
    Column("updated_at", Moment, nullable=False),
    Column("active_at", Moment, nullable=False),  # When its newest post was made.
    Index("topics_by_activity", "active_at", "id"),
    Index("topics_by_status_and_activity", "status", "active_at", "id"),
    Index("topics_by_age", "created_at", "id"),
    Index("topics_by_status", "status", "created_at", "id"),
)

replies = Table(
    "replies",
    metadata,
    Column("id", _Id, primary_key=True),
    Column("topic_id", _Id, ForeignKey(topics.c.id), nullable=False),
    Column("author_id", _Id, nullable=False),
    Column("content", Text, nullable=False),
    Column("reply_to_id", _Id),
    Column("created_at", Moment, nullable=False),
    Index("replies_by_topic", "topic_id", "created_at", "id"),
)

followers = Table(
    "followers",
    metadata,
    Column("id", _Id, primary_key=True),
    Column("topic_id", _Id, ForeignKey(topics.c.id), nullable=False),
    Column("member_id", _Id, ForeignKey(members.c.id), nullable=False),
    Column("mentioned_at", Moment, nullable=False),
    Index("followers_by_topic", "topic_id"),
)

notifications = Table(
    "notifications",
    metadata,
    Column("id", _Id, primary_key=True),
    Column("member_id", _Id, ForeignKey(members.c.id), nullable=False),
    Column("type", Text, nullable=False),
    Column("topic_id", _Id, ForeignKey(topics.c.id), nullable=False),
    Column("read", Boolean, nullable=False),
    Column("created_at", Moment, nullable=False),
    Column("reply_id", _Id, ForeignKey(replies.c.id)),
    Index("notifications_by_member", "member_id", "read", "type", "topic_id"),
    Index("notifications_by_type", "type", "id"),
)

topic_tags = Table(
    "topic_tags",
    metadata,
    Column("topic_id", _Id, ForeignKey(topics.c.id), primary_key=True),
    Column("tag_id", _Id, ForeignKey(tags.c.id), primary_key=True),
    Column("created_at", Moment, nullable=False),
    Index("topic_tags_by_tag", "tag_id", "topic_id"),
)

post_keys = Table(
    "post_keys",
    metadata,
    Column("member_id", _Id, ForeignKey(members.c.id), primary_key=True),
    Column("key", Text, primary_key=True),
    Column("digest", Text, nullable=False),
    Column("post_id", _Id, nullable=False),
)

readings = Table(
    "readings",
    metadata,
    Column("member_id", _Id, ForeignKey(members.c.id), primary_key=True),
    Column("topic_id", _Id, ForeignKey(topics.c.id), primary_key=True),
    Column("last_reply_id", _Id, nullable=False),
)

# Here and below, a null `reply_id` stands for the topic's own post.
post_mentions = Table(
    "post_mentions",
    metadata,
    Column("topic_id", _Id, ForeignKey(topics.c.id), nullable=False),
    Column("reply_id", _Id, ForeignKey(replies.c.id)),
    Column("name", Text, nullable=False),
    Column("reached", Boolean, nullable=False),
    Index("post_mentions_by_topic", "topic_id"),
)

# One row for each post, folded by `rules.fold`.
search_posts = Table(
    "search_posts",
    metadata,
    Column("id", _Id, primary_key=True, autoincrement=False),
    Column("topic_id", _Id, ForeignKey(topics.c.id), nullable=False),
    Column("reply_id", _Id, ForeignKey(replies.c.id)),
    Column("author_id", _Id, nullable=False),
    Column("folded", Text, nullable=False),
    Index("search_posts_by_topic", "topic_id"),
    Index("search_posts_by_author", "author_id", "topic_id"),
)
