"""What differs between SQLite and PostgreSQL, apart from the search index."""

from __future__ import annotations

import asyncio
import os
import re
import sqlite3
import time
from abc import ABC, abstractmethod
from collections.abc import Callable
from contextlib import suppress

from sqlalchemy import URL, Connection, Engine, Table, create_engine, event, func, make_url, select
from sqlalchemy.exc import ArgumentError, OperationalError

from agent_todo_daemon.errors import Refused, storage_error
from agent_todo_daemon.forum.storage.schema import GRAMS_TABLE, metadata
from agent_todo_daemon.paths import absolute

LOCK_TIMEOUT_SECONDS = 30


class Backend(ABC):
    """One kind of database. `name` says which database this is, and never holds a password."""

    name: str
    engine: Engine
    # How often a waiting request must look for mentions that another process stored.
    recheck_seconds: float

    @abstractmethod
    def lock_for_writing(self, connection: Connection) -> None:
        """Make the transaction the only writer, over all processes, until it ends."""

    @abstractmethod
    def continue_ids_after(self, connection: Connection, table: Table, last_id: int) -> None: ...

    # Only one of the two databases needs each of the following.

    def adopt(self) -> None:
        """Make the lasting settings, now that the database is known to be ours."""
        return

    def tidy_after_import(self) -> None:
        """Make the new rows quick to read. The import has been committed."""
        return

    def announce_mention(self, connection: Connection) -> None:
        """Tell the other processes, when the transaction commits."""
        return

    async def hear_announcements(self, heard: Callable[[], None]) -> None:
        return


class Sqlite(Backend):
    """A SQLite file, which only its owner can read."""

    recheck_seconds = 1.0  # SQLite cannot announce anything.

    def __init__(self, path: str) -> None:
        self.name = absolute(path)
        try:
            os.makedirs(os.path.dirname(self.name), 0o700, exist_ok=True)
            # SQLite would let every user read a new file. Its side files get this one's mode.
            with suppress(FileExistsError):
                os.close(os.open(self.name, os.O_CREAT | os.O_EXCL, 0o600))
        except OSError as error:
            raise storage_error(self.name, error) from error
        self.engine = create_engine(
            URL.create("sqlite", database=self.name),
            # The driver's own BEGIN comes too late to cover a read or a change of format.
            connect_args={"isolation_level": None, "timeout": LOCK_TIMEOUT_SECONDS},
            max_overflow=-1,
        )
        event.listen(self.engine, "connect", self._configure)

    @staticmethod
    def _configure(connection: sqlite3.Connection, _: object) -> None:
        connection.execute("PRAGMA foreign_keys = ON")
        connection.execute("PRAGMA synchronous = FULL")
        # On macOS a plain fsync leaves the data in the drive's cache. Other systems ignore these.
        connection.execute("PRAGMA fullfsync = ON")
        connection.execute("PRAGMA checkpoint_fullfsync = ON")

    def lock_for_writing(self, connection: Connection) -> None:
        connection.exec_driver_sql("BEGIN IMMEDIATE")

    def continue_ids_after(self, connection: Connection, table: Table, last_id: int) -> None:
        connection.exec_driver_sql("DELETE FROM sqlite_sequence WHERE name = ?", (table.name,))
        connection.exec_driver_sql(
            "INSERT INTO sqlite_sequence VALUES (?, ?)", (table.name, last_id)
        )

    def adopt(self) -> None:
        give_up = time.monotonic() + LOCK_TIMEOUT_SECONDS
        with self.engine.connect() as connection:
            while True:
                try:
                    connection.exec_driver_sql("PRAGMA journal_mode = WAL")
                    return
                except OperationalError as error:
                    # This pragma does not wait for a process that is starting beside us.
                    is_busy = getattr(error.orig, "sqlite_errorcode", 0) == sqlite3.SQLITE_BUSY
                    if not is_busy or time.monotonic() > give_up:
                        raise
                    time.sleep(0.02)


class Postgres(Backend):
    """A PostgreSQL database, which several servers may share."""

    recheck_seconds = float("inf")
    _WRITE_LOCK = int.from_bytes(b"forum")
    _CHANNEL = "forum_mentions"

    def __init__(self, url: URL) -> None:
        self.name = url.set(query={}).render_as_string(hide_password=True)
        options = {"connect_timeout": "10", **url.query, "client_encoding": "utf8"}
        self.engine = create_engine(
            url.set(drivername="postgresql+psycopg", query=options),
            # A writer must see what was committed while it waited for the lock.
            isolation_level="READ COMMITTED",
            pool_pre_ping=True,
            # A plan made for any tag or word is far slower than one made for the given one.
            connect_args={"prepare_threshold": None},
        )

    def lock_for_writing(self, connection: Connection) -> None:
        connection.exec_driver_sql(
            f"SET LOCAL lock_timeout = '{LOCK_TIMEOUT_SECONDS}s';"
            f"SELECT pg_advisory_xact_lock({self._WRITE_LOCK})"
        )

    def continue_ids_after(self, connection: Connection, table: Table, last_id: int) -> None:
        sequence = func.pg_get_serial_sequence(table.name, "id")
        connection.execute(select(func.setval(sequence, max(last_id, 1), last_id > 0)))

    def tidy_after_import(self) -> None:
        # Until it is vacuumed, a table cannot be counted or paged from an index alone.
        # If this fails, autovacuum does the same a little later.
        with suppress(OperationalError), self.engine.connect() as connection:
            connection.execution_options(isolation_level="AUTOCOMMIT")
            connection.exec_driver_sql(
                f"VACUUM ANALYZE {', '.join([*metadata.tables, GRAMS_TABLE])}"
            )

    def announce_mention(self, connection: Connection) -> None:
        connection.exec_driver_sql(f"NOTIFY {self._CHANNEL}")

    async def hear_announcements(self, heard: Callable[[], None]) -> None:
        import psycopg

        _, options = self.engine.dialect.create_connect_args(self.engine.url)
        while True:
            with suppress(psycopg.Error):
                async with await psycopg.AsyncConnection.connect(
                    autocommit=True, **options
                ) as listener:
                    await listener.execute(f"LISTEN {self._CHANNEL}")
                    heard()  # One may have come while nobody listened.
                    async for _ in listener.notifies():
                        heard()
            await asyncio.sleep(1)


def backend_for(location: str) -> Backend:
    """`location` is a URL, or the path of a SQLite file."""
    # A mistyped address must not become a new, empty forum with the password in its name.
    if not re.search(r"://|^postgres(ql)?:|\b(password|dbname)=", location, re.IGNORECASE):
        return Sqlite(location)
    with suppress(ArgumentError, ValueError):
        url = make_url(location)
        kind = url.get_backend_name()
        # An `@` in the host is the rest of a password, which an error would show.
        if kind in ("postgres", "postgresql") and "@" not in f"{url.host}{url.database}":
            return Postgres(url)
        if kind == "sqlite" and not url.host and url.database and url.database != ":memory:":
            return Sqlite(url.database)
    raise Refused(
        "The database's address is not usable.",
        "Give the path of a SQLite file, or postgresql://USER:PASSWORD@HOST/NAME with the "
        "password percent-encoded.",
    )
