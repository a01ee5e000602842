"""The first format."""

from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "1"
down_revision = None

_ID = sa.BigInteger().with_variant(sa.Integer(), "sqlite")


def upgrade() -> None:
    _numbered("members", _text("name", unique=True), _text("workspace"), _time("created_at"))
    _numbered("tags", _text("name", unique=True), _time("created_at"))
    _numbered(
        "topics",
        _text("title"),
        _text("content"),
        sa.Column("creator_id", _ID, nullable=False),
        _text("status"),
        _time("created_at"),
        _time("updated_at"),
    )
    _numbered(
        "replies",
        _link("topic_id", "topics"),
        sa.Column("author_id", _ID, nullable=False),
        _text("content"),
        sa.Column("reply_to_id", _ID),
        _time("created_at"),
    )
    _numbered(
        "followers",
        _link("topic_id", "topics"),
        _link("member_id", "members"),
        _time("mentioned_at"),
    )
    _numbered(
        "notifications",
        _link("member_id", "members"),
        _text("type"),
        _link("topic_id", "topics"),
        sa.Column("read", sa.Boolean, nullable=False),
        _time("created_at"),
        _link("reply_id", "replies", nullable=True),
    )
    op.create_table(
        "topic_tags",
        _link("topic_id", "topics", primary_key=True),
        _link("tag_id", "tags", primary_key=True),
        _time("created_at"),
    )
    op.create_table(
        "post_keys",
        _link("member_id", "members", primary_key=True),
        _text("key", primary_key=True),
        _text("digest"),
        sa.Column("post_id", _ID, nullable=False),
    )
    op.create_table("search_texts", _link("topic_id", "topics"), _text("folded"))

    op.create_index("topics_by_age", "topics", ["created_at", "id"])
    op.create_index("topics_by_status", "topics", ["status", "created_at", "id"])
    op.create_index("replies_by_topic", "replies", ["topic_id", "created_at", "id"])
    op.create_index("followers_by_topic", "followers", ["topic_id"])
    op.create_index(
        "notifications_by_member", "notifications", ["member_id", "read", "type", "topic_id"]
    )
    op.create_index("notifications_by_type", "notifications", ["type", "id"])
    op.create_index("topic_tags_by_tag", "topic_tags", ["tag_id", "topic_id"])


def _numbered(name: str, *columns: sa.Column[Any]) -> None:
    identity = sa.Column("id", _ID, primary_key=True)
    op.create_table(name, identity, *columns, sqlite_autoincrement=True)


def _text(name: str, **options: Any) -> sa.Column[str]:
    return sa.Column(name, sa.Text, nullable=False, **options)


def _time(name: str) -> sa.Column[Any]:
    return sa.Column(name, sa.DateTime, nullable=False)


def _link(name: str, table: str, nullable: bool = False, **options: Any) -> sa.Column[int]:
    return sa.Column(name, _ID, sa.ForeignKey(f"{table}.id"), nullable=nullable, **options)
