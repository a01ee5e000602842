"""An open forum database, in today's format, and its transactions."""

from __future__ import annotations

import os
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from alembic import command
from alembic.config import Config
from alembic.runtime.migration import MigrationContext
from alembic.script import ScriptDirectory
from sqlalchemy import Connection, inspect
from sqlalchemy.exc import SQLAlchemyError

from agent_todo_daemon.errors import AgentTodoError, BadFile, StorageError
from agent_todo_daemon.forum.storage.backends import backend_for
from agent_todo_daemon.forum.storage.notifications import newest_mention_id
from agent_todo_daemon.forum.storage.schema import VERSION_TABLE
from agent_todo_daemon.forum.storage.search_cache import SearchCache


class Database:
    """An open forum database.

    Writers take turns, over all processes. So a check still holds when its write lands, and ids
    become visible in order.
    """

    def __init__(self, location: str) -> None:
        self.backend = backend_for(location)
        self.name = self.backend.name
        self.search_cache = SearchCache()
        self.on_mention: Callable[[], object] = lambda: None
        # Threads queue here, where they hold no connection and SQLite cannot starve one.
        self._turn = threading.Lock()
        try:
            with self.writing() as connection:
                self._migrate(connection)
            with self._explaining():
                self.backend.adopt()
        except AgentTodoError:
            self.close()
            raise

    def close(self) -> None:
        self.backend.engine.dispose()

    @contextmanager
    def reading(self) -> Iterator[Connection]:
        with self._explaining(), self.backend.engine.connect() as connection:
            yield connection

    @contextmanager
    def writing(self) -> Iterator[Connection]:
        """All of it is on disk when the block ends, or none of it."""
        with self._explaining(), self._turn, self.backend.engine.begin() as connection:
            self.backend.lock_for_writing(connection)
            yield connection

    @contextmanager
    def posting(self) -> Iterator[Connection]:
        """As `writing`, and whoever waits for a mention hears of a new one."""
        with self.writing() as connection:
            before = newest_mention_id(connection)
            yield connection
            if has_mentioned := newest_mention_id(connection) != before:
                self.backend.announce_mention(connection)
        if has_mentioned:
            self.on_mention()

    @contextmanager
    def _explaining(self) -> Iterator[None]:
        try:
            yield
        except SQLAlchemyError as error:
            # The driver's first line has the cause. The rest may quote a post.
            detail = str(getattr(error, "orig", error)).strip().partition("\n")[0]
            raise StorageError(
                "Cannot use the database {name}: {detail}.",
                "Check that it can be reached and written to, then try again.",
                name=self.name,
                detail=detail,
            ) from error

    def _migrate(self, connection: Connection) -> None:
        tables = inspect(connection).get_table_names()
        if tables and VERSION_TABLE not in tables:
            raise BadFile(
                "The database {name} belongs to another program.",
                "Choose an empty one. To take over agent-forum 1.0.4's file, run: "
                "agent-forum import FILE",
                name=self.name,
            )
        config = Config(attributes={"connection": connection})
        folder = os.path.join(os.path.dirname(__file__), "migrations")
        config.set_main_option("script_location", folder.replace("%", "%%"))
        known = {script.revision for script in ScriptDirectory.from_config(config).walk_revisions()}
        context = MigrationContext.configure(connection, opts={"version_table": VERSION_TABLE})
        if not known.issuperset(context.get_current_heads()):
            raise BadFile(
                "The database {name} was written by a newer version.",
                "Upgrade this program.",
                name=self.name,
            )
        command.upgrade(config, "head")
