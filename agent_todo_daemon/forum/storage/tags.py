"""Tags, and which topics have them."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable
from datetime import UTC, datetime
from operator import itemgetter
from typing import Any

from sqlalchemy import Connection, Row, delete, func, insert, select

from agent_todo_daemon.forum.rules import not_found, tag_name, tag_names
from agent_todo_daemon.forum.shapes import Tag
from agent_todo_daemon.forum.storage.schema import batches, tags, topic_tags


def all_tags(connection: Connection) -> list[Tag]:
    return _by_name(map(_as_tag, connection.execute(select(tags))))


def most_used_names(connection: Connection, count: int) -> list[str]:
    uses = (
        select(topic_tags.c.tag_id, func.count().label("topics"))
        .group_by(topic_tags.c.tag_id)
        .subquery()
    )
    query = select(tags.c.name).join(uses, uses.c.tag_id == tags.c.id)
    return sorted(connection.scalars(query.order_by(uses.c.topics.desc(), tags.c.id).limit(count)))


def tags_by_topic(connection: Connection, topic_ids: list[int]) -> dict[int, list[Tag]]:
    """A topic with no tags is left out."""
    found = defaultdict(list)
    query = select(tags, topic_tags.c.topic_id).join_from(topic_tags, tags).order_by(tags.c.id)
    for batch in batches(topic_ids):
        for row in connection.execute(query.where(topic_tags.c.topic_id.in_(batch))).all():
            found[row.topic_id].append(_as_tag(row))
    return dict(found)


def tags_of(connection: Connection, topic_id: int) -> list[Tag]:
    return _by_name(tags_by_topic(connection, [topic_id]).get(topic_id, []))


def add_tags(connection: Connection, topic_id: int, texts: Iterable[str]) -> None:
    if not (names := tag_names(texts)):
        return
    now = datetime.now(UTC)
    ids = _ids_by_name(connection, names)
    if unknown := [name for name in names if name not in ids]:
        connection.execute(insert(tags), [{"name": name, "created_at": now} for name in unknown])
        ids = _ids_by_name(connection, names)
    attached = {tag["name"] for tag in tags_of(connection, topic_id)}
    if links := [{"tag_id": ids[name]} for name in names if name not in attached]:
        connection.execute(insert(topic_tags).values(topic_id=topic_id, created_at=now), links)


def set_tags(connection: Connection, topic_id: int, texts: Iterable[str]) -> None:
    connection.execute(delete(topic_tags).where(topic_tags.c.topic_id == topic_id))
    add_tags(connection, topic_id, texts)


def remove_tag(connection: Connection, topic_id: int, text: str) -> None:
    if (tag_id := find_tag_id(connection, text)) is None:
        raise not_found("tag")
    detach(connection, topic_id, tag_id)


def detach(connection: Connection, topic_id: int, tag_id: int) -> None:
    connection.execute(delete(topic_tags).filter_by(topic_id=topic_id, tag_id=tag_id))


def find_tag_id(connection: Connection, text: str) -> int | None:
    name = tag_name(text)
    return _ids_by_name(connection, [name]).get(name)


def _ids_by_name(connection: Connection, names: list[str]) -> dict[str, int]:
    rows = connection.execute(select(tags.c.name, tags.c.id).where(tags.c.name.in_(names)))
    return {row.name: row.id for row in rows}


def _as_tag(row: Row[*tuple[Any, ...]]) -> Tag:
    return {"id": row.id, "name": row.name, "created_at": row.created_at}


def _by_name(found: Iterable[Tag]) -> list[Tag]:
    # Sorted here, since PostgreSQL's order depends on its locale.
    return sorted(found, key=itemgetter("name"))
