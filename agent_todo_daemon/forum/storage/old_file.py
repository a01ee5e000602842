"""Reading the SQLite file of agent-forum 1.0.4, without changing it."""

from __future__ import annotations

import os
import re
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from datetime import UTC, datetime
from typing import Any
from urllib.parse import quote

from agent_todo_daemon.errors import BadFile, storage_error
from agent_todo_daemon.language import Phrase
from agent_todo_daemon.paths import real

COLUMNS = {
    "members": "id name workspace created_at",
    "tags": "id name created_at",
    "topics": "id title content creator_id status created_at updated_at",
    "replies": "id topic_id author_id content reply_to_id created_at",
    "topic_mentions": "id topic_id member_id mentioned_at",
    "notifications": "id member_id type topic_id read created_at",
    "topic_tags": "topic_id tag_id created_at",
}

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
# Go may follow the offset with the zone's name.
_TIME = re.compile(r"(\d{4}-\d\d-\d\d[ T][\d:.]+) ?(Z|[+-]\d\d:?\d\d)?(?: .*)?")
_WAL_FLAG_OFFSET, _WAL_FLAG = 18, b"\x02"


class OldFile:
    """An open database of agent-forum 1.0.4.

    `mended_texts` counts the texts read so far that held a NUL or broken UTF-8.
    """

    def __init__(self, path: str, connection: sqlite3.Connection) -> None:
        self._path = path
        self._connection = connection
        self.mended_texts = 0
        connection.text_factory = bytes
        connection.execute("BEGIN")  # One view of all tables, even if 1.0.4 is still running.
        for table in COLUMNS:
            self._select(table).close()

    def rows(self, table: str) -> Iterator[dict[str, Any]]:
        columns = COLUMNS[table].split()
        for row in self._select(table):
            try:
                yield {name: self._value(name, v) for name, v in zip(columns, row, strict=True)}
            except (ValueError, OverflowError) as error:
                problem = Phrase(
                    "row {row} of {table} has a bad value ({detail})",
                    row=row[0],
                    table=table,
                    detail=error,
                )
                raise _unreadable(self._path, problem) from None

    def last_id_given(self, table: str) -> int:
        """It is above every id in the table if the newest rows were deleted by hand."""
        execute = self._connection.execute
        if not execute("SELECT 1 FROM sqlite_master WHERE name = 'sqlite_sequence'").fetchone():
            return 0
        query = "SELECT CAST(max(seq) AS INTEGER) FROM sqlite_sequence WHERE name = ?"
        return execute(query, (table,)).fetchone()[0] or 0

    def _select(self, table: str) -> sqlite3.Cursor:
        return self._connection.execute(f"SELECT {', '.join(COLUMNS[table].split())} FROM {table}")

    def _value(self, column: str, value: Any) -> object:
        if column == "reply_to_id" and value is None:
            return None
        if column.endswith("id"):
            return int(value or 0)
        if column == "read":
            return value not in (None, 0, b"false")
        raw = value if isinstance(value, bytes) else b"" if value is None else str(value).encode()
        text = raw.decode(errors="replace").replace("\0", "\ufffd")
        self.mended_texts += text.encode() != raw
        return _moment(text) if column.endswith("_at") else text


@contextmanager
def open_old_file(path: str) -> Iterator[OldFile]:
    target = real(path)
    try:
        with open(target, "rb") as file:
            uses_wal = os.pread(file.fileno(), 1, _WAL_FLAG_OFFSET) == _WAL_FLAG
    except OSError as error:
        raise storage_error(path, error) from error
    # Even a reader would leave new files beside a database in WAL mode that is at rest.
    mode = "immutable=1" if uses_wal and not os.path.exists(f"{target}-wal") else "mode=ro"
    try:
        address = f"file:{quote(os.fsencode(target))}?{mode}"
        with closing(sqlite3.connect(address, uri=True, isolation_level=None)) as connection:
            yield OldFile(path, connection)
    except sqlite3.Error as error:
        raise _unreadable(path, error) from None


def _moment(text: str) -> datetime:
    if not text or text.startswith("0001-"):  # NULL, or Go's time that was never set.
        return _EPOCH
    if not (found := _TIME.fullmatch(text)):
        raise ValueError(text[:40])
    return datetime.fromisoformat(found[1] + (found[2] or "Z")).astimezone(UTC)


def _unreadable(path: str, problem: object) -> BadFile:
    return BadFile(
        "{path} cannot be read as a database of agent-forum 1.0.4: {problem}.",
        "Nothing was imported. Name the file that [db] path in its config.toml points to.",
        path=path,
        problem=problem,
    )
