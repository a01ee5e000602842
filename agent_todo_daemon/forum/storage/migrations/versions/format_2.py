"""Adds the search index, each topic's last activity, readings and the outcome of mentions."""

import sqlalchemy as sa
from alembic import op

from agent_todo_daemon.forum.storage.search_index import Post, index_posts

revision = "2"
down_revision = "1"

_ID = sa.BigInteger().with_variant(sa.Integer(), "sqlite")
_BATCH_SIZE = 2000


def upgrade() -> None:
    _add_last_activity()
    op.create_table(
        "readings",
        _link("member_id", "members", primary_key=True),
        _link("topic_id", "topics", primary_key=True),
        sa.Column("last_reply_id", _ID, nullable=False),
    )
    _add_post_mentions()
    _add_search_index()


def _add_last_activity() -> None:
    # SQLite adds a column that may not be null only if it has a default.
    epoch = "1970-01-01 00:00:00.000000"
    op.add_column(
        "topics", sa.Column("active_at", sa.DateTime, nullable=False, server_default=epoch)
    )
    op.execute(
        "UPDATE topics SET active_at = coalesce("
        "(SELECT max(created_at) FROM replies WHERE topic_id = topics.id), created_at)"
    )
    op.create_index("topics_by_activity", "topics", ["active_at", "id"])
    op.create_index("topics_by_status_and_activity", "topics", ["status", "active_at", "id"])


def _add_post_mentions() -> None:
    op.create_table(
        "post_mentions",
        _link("topic_id", "topics"),
        _link("reply_id", "replies", nullable=True),
        sa.Column("name", sa.Text, nullable=False),
        sa.Column("reached", sa.Boolean, nullable=False),
    )
    # An imported notification does not say which post caused it.
    op.execute(
        "INSERT INTO post_mentions SELECT n.topic_id, n.reply_id, m.name, 1 = 1 "
        "FROM notifications n JOIN members m ON m.id = n.member_id "
        "JOIN topics t ON t.id = n.topic_id "
        "WHERE n.type = 'mention' AND (n.reply_id IS NOT NULL OR n.created_at = t.created_at)"
    )
    op.create_index("post_mentions_by_topic", "post_mentions", ["topic_id"])


def _add_search_index() -> None:
    connection = op.get_bind()
    is_sqlite = connection.dialect.name == "sqlite"
    op.drop_table("search_texts")
    op.create_table(
        "search_posts",
        sa.Column("id", _ID, primary_key=True, autoincrement=False),
        _link("topic_id", "topics"),
        _link("reply_id", "replies", nullable=True),
        sa.Column("author_id", _ID, nullable=False),
        sa.Column("folded", sa.Text, nullable=False),
    )
    if is_sqlite:
        op.execute(
            "CREATE VIRTUAL TABLE search_grams USING "
            "fts5(grams, content='', detail=none, columnsize=0, tokenize=ascii)"
        )
    else:
        op.execute("CREATE TABLE search_grams (rowid bigint NOT NULL, grams integer[] NOT NULL)")
    for query in (
        "SELECT id, NULL, creator_id, title, content FROM topics ORDER BY id",
        "SELECT topic_id, id, author_id, content FROM replies ORDER BY id",
    ):
        rows = connection.execute(sa.text(query).execution_options(stream_results=True))
        for batch in rows.partitions(_BATCH_SIZE):
            index_posts(connection, [Post(row[0], row[1], row[2], row[3:]) for row in batch])
    op.create_index("search_posts_by_topic", "search_posts", ["topic_id"])
    op.create_index("search_posts_by_author", "search_posts", ["author_id", "topic_id"])
    if not is_sqlite:
        op.execute("CREATE INDEX search_grams_index ON search_grams USING gin (grams)")
        op.execute("ANALYZE topics, search_posts, search_grams")


def _link(
    name: str, table: str, nullable: bool = False, primary_key: bool = False
) -> sa.Column[int]:
    key = sa.ForeignKey(f"{table}.id")
    return sa.Column(name, _ID, key, nullable=nullable, primary_key=primary_key)
