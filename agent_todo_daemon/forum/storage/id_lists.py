"""Long lists of ids, passed to and from the database as one value.

For thousands of ids, a row or a parameter for each costs several times as much as the query.
"""

from __future__ import annotations

import json
from collections.abc import Iterable

from sqlalchemy import (
    ARRAY,
    BigInteger,
    ColumnElement,
    Connection,
    Select,
    Text,
    any_,
    cast,
    func,
    literal,
    select,
)


def fetch_ids(connection: Connection, query: Select[int]) -> list[int]:
    """Run a query of one column, and keep its order."""
    as_json: ColumnElement[str]
    if connection.dialect.name == "sqlite":
        as_json = func.json_group_array(query.subquery().c[0])
    else:
        as_json = cast(func.array_to_json(func.array(query.scalar_subquery())), Text)
    ids: list[int] = json.loads(connection.execute(select(as_json)).scalar_one())
    return ids


def is_among(
    connection: Connection, column: ColumnElement[int], ids: Iterable[int]
) -> ColumnElement[bool]:
    listed = ",".join(map(str, sorted(ids)))
    if connection.dialect.name == "sqlite":
        return column.in_(select(func.json_each(f"[{listed}]").table_valued("value")))
    return column == any_(cast(literal(f"{{{listed}}}"), ARRAY(BigInteger)))
