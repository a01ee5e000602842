"""Taking over the whole of a 1.0.4 database, in one transaction."""

from __future__ import annotations

from collections import Counter, defaultdict
from dataclasses import dataclass, field
from typing import Any

from sqlalchemy import Connection, Table, func, insert, select, update

from agent_todo_daemon.errors import Refused
from agent_todo_daemon.forum.rules import OPEN
from agent_todo_daemon.forum.storage import schema
from agent_todo_daemon.forum.storage.database import Database
from agent_todo_daemon.forum.storage.old_file import OldFile
from agent_todo_daemon.forum.storage.search_index import Post, index_posts

# Each table comes after those that it refers to.
_OUR_TABLES = {
    "members": schema.members,
    "tags": schema.tags,
    "topics": schema.topics,
    "replies": schema.replies,
    "topic_mentions": schema.followers,
    "notifications": schema.notifications,
    "topic_tags": schema.topic_tags,
}
_POSTERS = (schema.topics.c.creator_id, schema.replies.c.author_id)


@dataclass
class ImportReport:
    """What an import copied and left out.

    Rows by 1.0.4's table. One is left out if its topic, tag or recipient does not exist.
    """

    copied: dict[str, int] = field(default_factory=lambda: dict.fromkeys(_OUR_TABLES, 0))
    left_out: dict[str, int] = field(default_factory=dict)
    mended_texts: int = 0


def import_forum(old: OldFile, database: Database) -> ImportReport:
    report = ImportReport()
    ids: dict[Table, set[int]] = defaultdict(set)
    left_out: Counter[str] = Counter()
    with database.writing() as connection:
        _require_empty(connection, database.name)
        for name, table in _OUR_TABLES.items():
            for batch in schema.batches(old.rows(name)):
                rows = [row for row in batch if _has_its_parents(row, table, ids)]
                _copy(connection, table, rows)
                ids[table].update(row["id"] for row in rows if "id" in row)
                report.copied[name] += len(rows)
                left_out[name] += len(batch) - len(rows)
        # A new member must not inherit the posts of one who is gone.
        ids[schema.members].update(connection.scalar(select(func.max(c))) or 0 for c in _POSTERS)
        for name, table in _OUR_TABLES.items():
            if "id" in table.c:
                last_id = max([old.last_id_given(name), *ids[table]])
                database.backend.continue_ids_after(connection, table, last_id)
        _set_last_activity(connection)
    database.backend.tidy_after_import()
    report.left_out = dict(+left_out)
    report.mended_texts = old.mended_texts
    return report


def _require_empty(connection: Connection, name: str) -> None:
    if any(connection.execute(select(table).limit(1)).first() for table in _OUR_TABLES.values()):
        raise Refused(
            "The database {name} already holds a forum, and an import keeps every id.",
            "Nothing was imported. Choose a new database with --database.",
            name=name,
        )


def _has_its_parents(row: dict[str, Any], table: Table, ids: dict[Table, set[int]]) -> bool:
    return all(
        row[key.parent.name] in ids[key.column.table]
        for key in table.foreign_keys
        if key.parent.name in row
    )


def _copy(connection: Connection, table: Table, rows: list[dict[str, Any]]) -> None:
    if not rows:
        return
    posts = []
    if table is schema.topics:
        rows = [r | {"status": r["status"] or OPEN, "active_at": r["created_at"]} for r in rows]
        posts = [Post(r["id"], None, r["creator_id"], [r["title"], r["content"]]) for r in rows]
    elif table is schema.replies:
        posts = [Post(r["topic_id"], r["id"], r["author_id"], [r["content"]]) for r in rows]
    connection.execute(insert(table), rows)
    index_posts(connection, posts)


def _set_last_activity(connection: Connection) -> None:
    topics, replies = schema.topics, schema.replies
    newest = select(func.max(replies.c.created_at)).where(replies.c.topic_id == topics.c.id)
    active_at = func.coalesce(newest.scalar_subquery(), topics.c.created_at)
    connection.execute(update(topics).values(active_at=active_at))
