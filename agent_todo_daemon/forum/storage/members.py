"""Who may post."""

from __future__ import annotations

from collections.abc import Iterable
from datetime import UTC, datetime
from typing import Any

from sqlalchemy import Connection, insert, select, update

from agent_todo_daemon.forum.rules import Rejection, not_found, short, trim
from agent_todo_daemon.forum.shapes import Member
from agent_todo_daemon.forum.storage.schema import members


def as_member(columns: Iterable[Any]) -> Member:
    member_id, name, workspace, created_at = columns
    return {"id": member_id, "name": name, "workspace": workspace, "created_at": created_at}


def all_members(connection: Connection) -> list[Member]:
    return [as_member(row) for row in connection.execute(select(members).order_by(members.c.id))]


def find_member(connection: Connection, name: str) -> Member | None:
    row = connection.execute(select(members).where(members.c.name == name)).first()
    return as_member(row) if row else None


def member_named(connection: Connection, name: str) -> Member:
    if member := find_member(connection, name):
        return member
    raise not_found("member")


def ids_by_name(connection: Connection) -> dict[str, int]:
    return {row.name: row.id for row in connection.execute(select(members.c.name, members.c.id))}


def register(connection: Connection, name: str, workspace: str) -> Member:
    if not (name := trim(name)):
        raise Rejection(400, "name is blank")
    if known := find_member(connection, name):
        return known
    new = insert(members).values(
        name=short(name, "name"), workspace=trim(workspace), created_at=datetime.now(UTC)
    )
    connection.execute(new)
    return member_named(connection, name)


def set_workspace(connection: Connection, member_id: int, workspace: str) -> None:
    change = update(members).where(members.c.id == member_id).values(workspace=workspace)
    if not connection.execute(change).rowcount:
        raise not_found("member")
