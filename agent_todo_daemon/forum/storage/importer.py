"""Taking over the whole of a 1.0.4 database, in one transaction."""

from __future__ import annotations

from collections import Counter, defaultdict
from dataclasses import dataclass, field
from typing import Any

from sqlalchemy import Connection, Table, func, insert, select

from agent_todo_daemon.errors import Refused
from agent_todo_daemon.forum.rules import OPEN, fold
from agent_todo_daemon.forum.storage import schema
from agent_todo_daemon.forum.storage.database import Database
from agent_todo_daemon.forum.storage.old_file import OldFile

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
    """Rows by 1.0.4's table. One is left out if its topic, tag or recipient does not exist."""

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
        for table in schema.metadata.sorted_tables:
            database.backend.note_bulk_load(connection, table)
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
    texts = []
    if table is schema.topics:
        rows = [row | {"status": row["status"] or OPEN} for row in rows]
        texts = [(row["id"], f"{row['title']}\n{row['content']}") for row in rows]
    elif table is schema.replies:
        texts = [(row["topic_id"], row["content"]) for row in rows]
    connection.execute(insert(table), rows)
    if texts:
        folded = [{"topic_id": topic_id, "folded": fold(text)} for topic_id, text in texts]
        connection.execute(insert(schema.search_texts), folded)
